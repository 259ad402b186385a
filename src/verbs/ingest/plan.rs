//! What one call of `ingest` gives to each of its runs, worked out before any is read.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use poplake_query::select;

use super::labels;
use crate::{Date, IngestOptions, Lake, Result};

#[derive(Clone)]
pub struct Plan {
    pub lake: Lake,
    pub options: IngestOptions,
    pub labels: BTreeMap<String, String>,
    /// The place in a history that the options or the commit give.
    pub time: Option<DateTime<Utc>>,
    /// The id of the run that simulations replay.
    pub replay_of: Option<String>,
}

impl Plan {
    pub async fn new(lake: &Lake, options: &IngestOptions) -> Result<Self> {
        let mut labels = if options.auto_labels { labels::from_environment() } else { BTreeMap::new() };
        labels.extend(options.label.iter().map(|label| (label.key.clone(), label.value.clone())));
        let time = match options.time {
            Some(Date(time)) => Some(time),
            None => labels.get("commit").and_then(|commit| labels::commit_time(commit)),
        };
        let replay_of = match &options.replay_of {
            Some(wanted) => Some(select::one(&lake.catalog().await?, wanted)?.manifest.run_id.clone()),
            None => None,
        };
        Ok(Self { lake: lake.clone(), options: options.clone(), labels, time, replay_of })
    }
}
