//! Loads a run's profiles, metric by metric.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_model::input::{self, Fingerprint};
use poplake_model::{Error, Footprint, ReadOptions, Result};

use super::files::{Files, Id};
use super::profile::Profile;

/// Wall clocks, all in microseconds, the most trusted first. Any name that ends in `_TIMERS` is a further one.
const WALL_CLOCKS: [&str; 9] = [
    "TIME",
    "GET_TIME_OF_DAY",
    "CLOCK_GET_TIME",
    "LINUX_TIMERS",
    "TAU_MPI_WTIME",
    "BGQ_TIMERS",
    "P_WALL_CLOCK_TIME",
    "PAPI_TIME",
    "TAUGPU_TIME",
];

pub struct Metric {
    pub name: String,
    pub profiles: BTreeMap<Id, Profile>,
}

/// The metrics of one run, and the hash of their files.
pub struct Loaded {
    pub metrics: Vec<Metric>,
    pub content_hash: String,
}

impl Metric {
    /// TAU's versions and tools spell a name in either case, and with spaces or underscores.
    pub fn is_named(&self, name: &str) -> bool {
        self.plain_name() == name
    }

    /// `None` if it is no wall clock; a lower number is more trusted.
    pub fn rank_as_clock(&self) -> Option<usize> {
        let name = self.plain_name();
        let listed = WALL_CLOCKS.iter().position(|clock| *clock == name);
        listed.or(name.ends_with("_TIMERS").then_some(WALL_CLOCKS.len()))
    }

    fn plain_name(&self) -> String {
        self.name.trim().to_ascii_uppercase().replace([' ', '-'], "_")
    }
}

impl Loaded {
    pub fn read(files_by_metric: &[Files], options: &ReadOptions) -> Result<Self> {
        check_room(files_by_metric, options)?;
        let mut fingerprint = Fingerprint::default();
        let mut metrics = Vec::new();
        for files in files_by_metric.iter().filter(|files| !files.is_empty()) {
            metrics.push(read_metric(files, options, &mut fingerprint)?);
        }
        Ok(Self { metrics, content_hash: fingerprint.finish() })
    }

    pub fn profiles(&self) -> impl Iterator<Item = (&Id, &Profile)> {
        self.metrics.iter().flat_map(|metric| &metric.profiles)
    }
}

/// Takes all profiles to be like the last, since the first also has the run's metadata.
fn check_room(files_by_metric: &[Files], options: &ReadOptions) -> Result<()> {
    let paths = || files_by_metric.iter().flat_map(Files::values);
    let Some(last) = paths().next_back().filter(|_| options.memory_limit.is_some()) else { return Ok(()) };
    let (text, count) = (input::read_text(last)?, paths().count());
    let footprint = Footprint::of_names(count * text.lines().count(), count * text.len());
    options.check_room(last.parent().unwrap_or(last), footprint)
}

fn read_metric(files: &Files, options: &ReadOptions, fingerprint: &mut Fingerprint) -> Result<Metric> {
    let mut metric = Metric { name: String::new(), profiles: BTreeMap::new() };
    for (&id, path) in files {
        options.check_interrupt()?;
        let text = input::read_text(path)?;
        fingerprint.add(format!("{}.{}.{}\n", id.node, id.context, id.thread).as_bytes());
        fingerprint.add(text.as_bytes());
        let profile = Profile::parse(path, &text, options.allow_partial)?;
        if metric.profiles.is_empty() {
            metric.name.clone_from(&profile.metric);
        }
        check_metric(path, &profile, &metric)?;
        metric.profiles.insert(id, profile);
    }
    Ok(metric)
}

fn check_metric(path: &Path, profile: &Profile, metric: &Metric) -> Result<()> {
    if profile.metric == metric.name {
        return Ok(());
    }
    Err(Error::input(path, format!("it measures {}, but the files beside it measure {}", profile.metric, metric.name)))
}
