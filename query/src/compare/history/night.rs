//! A night: the runs of one benchmark and commit that were measured together, and so are repeats of each other.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, TimeDelta, Utc};
use poplake_lake::{Arrival, Entry};
use poplake_results::Acceptance;

/// These labels differ from night to night as a matter of course.
pub const PER_RUN_LABELS: [&str; 4] = ["commit", "job", "merge_base", "merge_base_time"];
/// Runs further apart than this belong to different nights.
const LONGEST_NIGHT: TimeDelta = TimeDelta::hours(8);

/// Cut-off traces, excluded runs and simulations say nothing about the code.
pub fn counts(entry: &Entry) -> bool {
    !entry.manifest.facts.partial && !entry.excluded && entry.manifest.replay_of.is_none()
}

/// What orders a history. A job's run takes its turn even if its commit is old, as after a revert or a rebase.
pub fn place(entry: &Entry) -> DateTime<Utc> {
    match entry.manifest.arrival {
        Arrival::Live(measured) => measured,
        Arrival::Unstated | Arrival::Backfilled => entry.manifest.time,
    }
}

#[derive(Clone, Debug)]
pub struct Night<'a> {
    /// Never empty.
    pub runs: Vec<&'a Entry>,
}

impl<'a> Night<'a> {
    /// The nights of one history's runs, oldest first.
    pub(super) fn all(mut runs: Vec<&'a Entry>) -> Vec<Self> {
        runs.sort_by_key(|entry| place(entry));
        let mut nights: Vec<Self> = Vec::new();
        let mut latest_of_commit: HashMap<&str, usize> = HashMap::new();
        for entry in runs {
            let commit = entry.label("commit");
            let latest = commit.and_then(|commit| latest_of_commit.get(commit).copied());
            match latest.filter(|index| nights[*index].has_room_for(entry)) {
                Some(index) => nights[index].runs.push(entry),
                None => {
                    latest_of_commit.extend(commit.map(|commit| (commit, nights.len())));
                    nights.push(Self { runs: vec![entry] });
                }
            }
        }
        nights
    }

    /// A run's time may be its commit's, so every other clock is asked too.
    fn has_room_for(&self, entry: &Entry) -> bool {
        let first = self.first();
        let recorded = first.manifest.facts.recorded.zip(entry.manifest.facts.recorded);
        let clocks = [(place(first), place(entry)), (first.manifest.ingested, entry.manifest.ingested)];
        let is_close = clocks.into_iter().chain(recorded).all(|(a, b)| (a - b).abs() < LONGEST_NIGHT);
        is_close && first.label("job") == entry.label("job")
    }

    /// One night for each `ingest --auto-labels`, where no job says that several belong together.
    pub fn split_by_command(&self) -> impl Iterator<Item = Self> {
        let has_job = self.job().is_some();
        let commands = self.runs.chunk_by(move |a, b| has_job || a.manifest.arrival == b.manifest.arrival);
        commands.map(|runs| Self { runs: runs.to_vec() })
    }

    pub fn first(&self) -> &'a Entry {
        self.runs[0]
    }

    pub fn last(&self) -> &'a Entry {
        self.runs[self.runs.len() - 1]
    }

    pub fn commit(&self) -> Option<&'a str> {
        self.first().label("commit")
    }

    pub fn job(&self) -> Option<&'a str> {
        self.first().label("job")
    }

    pub fn place(&self) -> DateTime<Utc> {
        place(self.first())
    }

    /// Whether a night of another history is the same night.
    pub fn coincides_with(&self, other: &Night) -> bool {
        self.commit() == other.commit() && (self.place() - other.place()).abs() < LONGEST_NIGHT
    }

    /// Those that name a metric or give a reason, each once.
    pub fn acceptances(&self) -> Vec<Acceptance> {
        let stored = self.runs.iter().flat_map(|entry| &entry.acceptances);
        let distinct: BTreeSet<_> = stored.map(|acceptance| (&acceptance.metric, &acceptance.reason)).collect();
        let owned = |(metric, reason): (&Option<String>, &Option<String>)| Acceptance {
            metric: metric.clone(),
            reason: reason.clone(),
        };
        distinct.into_iter().map(owned).collect()
    }

    pub fn is_accepted(&self) -> bool {
        self.runs.iter().any(|entry| entry.accepted)
    }

    /// What makes this night the new normal of a metric, if anything does.
    pub fn acceptance_of(&self, metric: &str) -> Option<Acceptance> {
        let covers = |acceptance: &Acceptance| acceptance.metric.as_ref().is_none_or(|accepted| accepted == metric);
        self.acceptances().into_iter().rfind(covers).or(self.is_accepted().then(Acceptance::default))
    }

    /// The labels that differ from an earlier night's, as `compiler: gcc12 -> gcc13`.
    pub fn label_changes(&self, earlier: &Night) -> Vec<String> {
        let before = earlier.first();
        let after = self.first();
        let keys: BTreeSet<&String> = before.manifest.labels.keys().chain(after.manifest.labels.keys()).collect();
        let is_news = |key: &&String| *key != "branch" && !PER_RUN_LABELS.contains(&key.as_str());
        let changed = keys.into_iter().filter(is_news).filter(|key| before.label(key) != after.label(key));
        let shown = |entry: &'_ Entry, key: &str| entry.label(key).unwrap_or("(none)").to_owned();
        changed.map(|key| format!("{key}: {} -> {}", shown(before, key), shown(after, key))).collect()
    }
}
