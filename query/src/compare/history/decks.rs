//! Notices runs that cannot be repeats of each other, such as two input decks under one `app` label.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use poplake_detect::median;
use poplake_lake::Entry;
use poplake_results::{HistoryKey, Notice};

use super::night::{Night, PER_RUN_LABELS};
use crate::select::value;

/// What tells runs apart beside their labels.
pub const BUILT_IN_KEYS: [&str; 2] = ["name", "source"];
/// Two decks are lastingly unlike if their runtimes are in this ratio at most of the commits that have both.
const LASTING_RATIO: f64 = 1.15;
const LASTING_SHARE: f64 = 0.8;
const LEAST_COMMITS: usize = 3;
/// Only the first commits are asked, so that a later regression of one deck cannot join the two again.
const MOST_COMMITS: usize = 10;
/// One night's repeats differ by less than these ratios.
const REPEAT_RATIOS: [(&str, f64); 2] = [("useful_instructions", 1.1), ("runtime_ns", 1.25)];

/// A label, or else one of the built-in keys.
pub fn trait_of<'a>(entry: &'a Entry, key: &str) -> Option<&'a str> {
    entry.label(key).or(match key {
        "name" => Some(&entry.manifest.name),
        "source" => Some(&entry.manifest.source),
        _ => None,
    })
}

/// The label, if any, whose values stand for lastingly unlike runs. The runs are oldest first.
pub fn telling_key<'a>(runs: &[&'a Entry]) -> Option<&'a str> {
    let commits = commits_with_several_runs(runs);
    let candidates = keys(commits.iter().flatten().copied());
    candidates.into_iter().find(|key| is_lastingly_unlike(&commits, key))
}

/// A warning, if the runs of a night are too far apart.
pub fn unlike_repeats(key: &HistoryKey, night: &Night) -> Option<Notice> {
    let first = night.first();
    let differs = |key: &&str| night.runs.iter().any(|entry| trait_of(entry, key) != trait_of(first, key));
    let label = keys(night.runs.iter().copied()).into_iter().find(differs);
    // Runs that nothing tells apart may well differ in time: the machine may have changed between them.
    let metrics = if label.is_some() { &REPEAT_RATIOS[..] } else { &REPEAT_RATIOS[..1] };
    metrics.iter().find_map(|&(metric, most)| {
        let values = || night.runs.iter().filter_map(|entry| value(entry, metric));
        let ratio = values().reduce(f64::max)? / values().reduce(f64::min)?;
        let label = label.map(str::to_owned);
        (ratio >= most && ratio.is_finite()).then(|| Notice::UnlikeRepeats { key: key.clone(), metric, ratio, label })
    })
}

/// Labels come first, since they are the better name for a deck.
fn keys<'a>(runs: impl Iterator<Item = &'a Entry>) -> Vec<&'a str> {
    let labels: BTreeSet<&str> = runs.flat_map(|entry| entry.manifest.labels.keys()).map(String::as_str).collect();
    let lasting = labels.into_iter().filter(|key| *key != "branch" && !PER_RUN_LABELS.contains(key));
    lasting.chain(BUILT_IN_KEYS).collect()
}

fn commits_with_several_runs<'a>(runs: &[&'a Entry]) -> Vec<Vec<&'a Entry>> {
    let mut commits: Vec<Vec<&Entry>> = Vec::new();
    let mut index_of = HashMap::new();
    for &entry in runs {
        // Without a commit, a day stands in for one.
        let commit = entry.label("commit").ok_or_else(|| entry.manifest.time.date_naive());
        let index = *index_of.entry(commit).or_insert(commits.len());
        commits.resize_with(commits.len().max(index + 1), Vec::new);
        commits[index].push(entry);
    }
    commits.retain(|runs| runs.len() > 1);
    commits
}

fn is_lastingly_unlike(commits: &[Vec<&Entry>], key: &str) -> bool {
    let all = commits.iter().map(|runs| runtimes_by(runs, key));
    let mixed: Vec<_> = all.filter(|runtimes| runtimes.len() > 1).take(MOST_COMMITS).collect();
    let Some(first) = mixed.first() else { return false };
    let mut decks: Vec<&str> = first.keys().copied().collect();
    decks.sort_by(|a, b| first[a].total_cmp(&first[b]));
    let fastest = decks[0];
    let slowest = decks[decks.len() - 1];
    let ratios: Vec<f64> =
        mixed.iter().filter_map(|runtimes| Some(runtimes.get(slowest)? / runtimes.get(fastest)?)).collect();
    let unlike = ratios.iter().filter(|ratio| **ratio >= LASTING_RATIO).count();
    unlike >= LEAST_COMMITS && unlike as f64 >= LASTING_SHARE * ratios.len() as f64
}

/// The median runtime for each value of a key.
fn runtimes_by<'a>(runs: &[&'a Entry], key: &str) -> BTreeMap<&'a str, f64> {
    let mut runtimes: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for entry in runs {
        if let Some((deck, runtime)) = trait_of(entry, key).zip(value(entry, "runtime_ns")) {
            runtimes.entry(deck).or_default().push(runtime);
        }
    }
    runtimes.into_iter().map(|(deck, runtimes)| (deck, median(&runtimes))).collect()
}
