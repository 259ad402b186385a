//! A stored run, as the library's users see it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use poplake_lake::Entry;

/// A run as it stood in the lake when a verb returned it.
#[derive(Clone, Debug)]
pub struct Run(pub(crate) Entry);

impl Run {
    pub fn id(&self) -> &str {
        &self.0.manifest.run_id
    }

    /// Names need not be unique.
    pub fn name(&self) -> &str {
        &self.0.manifest.name
    }

    /// Its place in a history.
    pub fn time(&self) -> DateTime<Utc> {
        self.0.manifest.time
    }

    pub fn labels(&self) -> &BTreeMap<String, String> {
        &self.0.manifest.labels
    }

    /// Whether it has a timeline to query: it is a trace, and its intervals were not dropped.
    pub fn has_intervals(&self) -> bool {
        poplake_query::select::has_table(&self.0, poplake_lake::schema::INTERVALS.name)
    }

    /// A stored metric of the whole run. [`Lake::study`](crate::Lake::study) also has those that compare runs, and
    /// the reason for a missing value.
    pub fn metric(&self, name: &str) -> Option<f64> {
        poplake_query::select::value(&self.0, name)
    }
}
