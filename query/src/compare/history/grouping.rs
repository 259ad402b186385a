//! Sorts runs into benchmarks, and those into the histories of their branches.

use std::collections::{BTreeMap, BTreeSet};

use poplake_lake::Entry;
use poplake_results::HistoryKey;

use super::decks::{BUILT_IN_KEYS, telling_key, trait_of};
use super::night::{Night, counts};
use crate::select::{Condition, configuration};
use crate::{Error, Result};

#[derive(Default)]
pub struct Grouped<'a> {
    /// By a key without a branch, the runs of all branches in time order.
    benchmarks: BTreeMap<HistoryKey, Vec<&'a Entry>>,
    /// The labels that set histories apart although nobody asked for it.
    pub set_apart_by: BTreeSet<&'a str>,
}

/// Fails on a label that no run has, which would set nothing apart.
pub fn check_labels(by: &[String], runs: &[Entry]) -> Result<()> {
    for key in by.iter().filter(|key| !BUILT_IN_KEYS.contains(&key.as_str())) {
        Condition::equal(key, "").check_key(runs).map_err(|unknown| Error::Usage(format!("--by: {unknown}")))?;
    }
    Ok(())
}

/// The runs must be in time order. Those that do not count are left out.
pub fn group<'a>(runs: impl IntoIterator<Item = &'a Entry>, by: &[String]) -> Grouped<'a> {
    group_together(runs, by, &[])
}

/// Each benchmark's nights on all branches. The labels in `kept_together` never set benchmarks apart.
pub fn benchmarks<'a>(runs: &[&'a Entry], by: &[String], kept_together: &[&str]) -> Vec<(HistoryKey, Vec<Night<'a>>)> {
    let grouped = group_together(runs.iter().copied(), by, kept_together);
    grouped.benchmarks.into_iter().map(|(key, runs)| (key, Night::all(runs))).collect()
}

fn group_together<'a>(runs: impl IntoIterator<Item = &'a Entry>, by: &[String], kept_together: &[&str]) -> Grouped<'a> {
    let mut benchmarks: BTreeMap<HistoryKey, Vec<&Entry>> = BTreeMap::new();
    for entry in runs.into_iter().filter(|entry| counts(entry)) {
        let key = by.iter().fold(benchmark_key(entry), |key, label| narrowed(key, entry, label));
        benchmarks.entry(key).or_default().push(entry);
    }
    let mut grouped = Grouped::default();
    for (key, runs) in benchmarks {
        grouped.add(key, runs, kept_together);
    }
    grouped
}

impl<'a> Grouped<'a> {
    fn add(&mut self, key: HistoryKey, runs: Vec<&'a Entry>, kept_together: &[&str]) {
        let Some(label) = telling_key(&runs).filter(|label| !kept_together.contains(label)) else {
            self.benchmarks.entry(key).or_default().extend(runs);
            return;
        };
        self.set_apart_by.insert(label);
        let mut decks: BTreeMap<HistoryKey, Vec<&Entry>> = BTreeMap::new();
        for entry in runs {
            decks.entry(narrowed(key.clone(), entry, label)).or_default().push(entry);
        }
        for (key, runs) in decks {
            self.add(key, runs, kept_together);
        }
    }

    /// The histories of those runs that `keeps`.
    pub fn histories(&self, keeps: impl Fn(&Entry) -> bool) -> BTreeMap<HistoryKey, Vec<Night<'a>>> {
        let mut histories = BTreeMap::new();
        for (key, runs) in &self.benchmarks {
            let mut branches: BTreeMap<Option<&str>, Vec<&Entry>> = BTreeMap::new();
            for entry in runs.iter().filter(|entry| keeps(entry)) {
                branches.entry(entry.label("branch")).or_default().push(entry);
            }
            for (branch, runs) in branches {
                histories.insert(HistoryKey { branch: branch.map(str::to_owned), ..key.clone() }, Night::all(runs));
            }
        }
        histories
    }
}

fn benchmark_key(entry: &Entry) -> HistoryKey {
    HistoryKey {
        app: entry.label("app").map(str::to_owned),
        machine: entry.label("machine").map(str::to_owned),
        configuration: format!("{} {}", entry.manifest.facts.model(), configuration(entry)),
        branch: None,
    }
}

fn narrowed(mut key: HistoryKey, entry: &Entry, label: &str) -> HistoryKey {
    if let Some(value) = trait_of(entry, label) {
        key.configuration += &format!(" {label}={value}");
    }
    key
}
