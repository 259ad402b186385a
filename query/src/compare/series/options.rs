//! How the runs of a series are compared.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scaling {
    #[default]
    Auto,
    Strong,
    Weak,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SeriesOptions {
    pub scaling: Scaling,
    /// The id of the run that the others of its series are compared with; by default, the first complete one.
    pub reference: Option<String>,
    /// Keep the runs in the order given. A workload implies it.
    pub keep_order: bool,
    /// Work per run, in the order given: for the whole run, for its hosts and for its devices.
    pub workloads: [Vec<f64>; 3],
}

impl SeriesOptions {
    pub(super) fn has_workload(&self) -> bool {
        self.workloads.iter().any(|given| !given.is_empty())
    }
}
