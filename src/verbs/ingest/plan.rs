//! What one call of `ingest` gives to each of its runs, worked out before any is read.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use poplake_lake::Arrival;
use poplake_query::measure::LOOP_MARKER;
use poplake_query::select;

use super::labels;
use crate::{Date, IngestOptions, Lake, Result};

#[derive(Clone)]
pub struct Plan {
    pub lake: Lake,
    pub options: IngestOptions,
    pub labels: BTreeMap<String, String>,
    pub given: BTreeMap<String, f64>,
    pub arrival: Arrival,
    /// The place in a history that the options or the commit give.
    pub time: Option<DateTime<Utc>>,
    /// The id of the run that simulations replay.
    pub replay_of: Option<String>,
}

impl Plan {
    pub async fn new(lake: &Lake, options: &IngestOptions) -> Result<Self> {
        let mut labels = BTreeMap::new();
        if options.auto_labels {
            labels = labels::from_environment(options.base_branch.as_deref()).labels;
        }
        labels.extend(options.loop_marker.clone().map(|marker| (LOOP_MARKER.to_owned(), marker)));
        labels.extend(options.label.iter().map(|label| (label.key.clone(), label.value.clone())));
        let time = match options.time {
            Some(Date(time)) => Some(time),
            None => labels.get("commit").and_then(|commit| labels::commit_time(commit)),
        };
        let replay_of = match &options.replay_of {
            Some(wanted) => Some(select::one(&lake.catalog().await?, wanted)?.manifest.run_id.clone()),
            None => None,
        };
        let given = options.value.iter().map(|given| (given.metric.clone(), given.value)).collect();
        let is_live = options.auto_labels && options.time.is_none();
        let arrival = if is_live { Arrival::Live(Utc::now()) } else { Arrival::Unstated };
        Ok(Self { lake: lake.clone(), options: options.clone(), labels, given, time, arrival, replay_of })
    }
}
