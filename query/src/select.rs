//! Choosing runs, and linking simulations to the runs that they replay.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::str::FromStr;

use chrono::{DateTime, Utc};
use poplake_lake::Entry;
use poplake_results::RunSummary;

use crate::{Error, Result};

pub(crate) const PARTIAL: &str = "partial: the input was cut off";
/// What a condition may ask of any run, beside its labels.
const FACT_KEYS: [&str; 5] = ["model", "ranks", "threads", "devices", "format"];
const NEAREST_KEYS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// Names or ids.
    pub runs: Vec<String>,
    pub conditions: Vec<Condition>,
    pub last: Option<usize>,
    pub since: Option<DateTime<Utc>>,
}

/// `K=V` or `K!=V`, on a label or on a fact of the run.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub key: String,
    value: String,
    is_negated: bool,
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected KEY=VALUE or KEY!=VALUE";
        let (left, value) = text.split_once('=').ok_or(EXPECTED)?;
        let left = left.trim();
        let key = left.trim_end_matches('!').trim();
        if key.is_empty() {
            return Err(EXPECTED.to_owned());
        }
        Ok(Self { key: key.to_owned(), value: value.trim().to_owned(), is_negated: left.ends_with('!') })
    }
}

impl Condition {
    pub fn holds(&self, entry: &Entry) -> bool {
        let facts = &entry.manifest.facts;
        // A stored label may have spaces around its key or value.
        let label = entry.manifest.labels.iter().find(|(key, _)| key.trim() == self.key);
        let found: Option<Cow<str>> = match (label, self.key.as_str()) {
            (Some((_, value)), _) => Some(value.trim().into()),
            (None, "model") => return facts.model().eq_ignore_ascii_case(&self.value) != self.is_negated,
            (None, "ranks") => Some(facts.ranks.to_string().into()),
            (None, "threads") => Some(facts.threads.to_string().into()),
            (None, "devices") => Some(facts.devices.to_string().into()),
            (None, "format") => Some(facts.format.as_str().into()),
            (None, _) => None,
        };
        (found.as_deref() == Some(&self.value)) != self.is_negated
    }

    /// Fails if no run has this key. Such a condition is most likely mistyped, and with `!=` it matches every run.
    pub fn check_key(&self, runs: &[Entry]) -> Result<(), UnknownKey> {
        let labels = runs.iter().flat_map(|entry| entry.manifest.labels.keys());
        let known: BTreeSet<&str> = labels.map(|key| key.trim()).chain(FACT_KEYS).collect();
        if runs.is_empty() || known.contains(self.key.as_str()) {
            return Ok(());
        }
        let mut nearest: Vec<String> = known.into_iter().map(str::to_owned).collect();
        nearest.sort_by_key(|key| strsim::damerau_levenshtein(&key.to_lowercase(), &self.key.to_lowercase()));
        nearest.truncate(NEAREST_KEYS);
        Err(UnknownKey { key: self.key.clone(), nearest })
    }
}

/// A condition's key that no run has.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no run has the key {key:?}; the nearest are {}", nearest.join(", "))]
pub struct UnknownKey {
    pub key: String,
    pub nearest: Vec<String>,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.conditions.is_empty() && self.last.is_none() && self.since.is_none()
    }

    /// The matching runs, in history order. A name that no run has is an error.
    pub fn pick<'a>(&self, runs: impl IntoIterator<Item = &'a Entry>) -> Result<Vec<&'a Entry>> {
        let mut picked: Vec<&Entry> = runs.into_iter().collect();
        if let Some(missing) = self.runs.iter().find(|wanted| !picked.iter().any(|entry| answers_to(entry, wanted))) {
            return Err(no_such_run(missing));
        }
        picked.retain(|entry| {
            (self.runs.is_empty() || self.runs.iter().any(|wanted| answers_to(entry, wanted)))
                && self.conditions.iter().all(|condition| condition.holds(entry))
                && self.since.is_none_or(|since| entry.manifest.time >= since)
        });
        Ok(picked.split_off(self.last.map_or(0, |last| picked.len().saturating_sub(last))))
    }

    /// The same without linked simulations, unless they are asked for by name. It is an error if none is left.
    pub fn measured(&self, runs: &[Entry]) -> Result<Vec<Entry>> {
        let picked =
            self.pick(runs.iter().filter(|entry| entry.manifest.replay_of.is_none() || !self.runs.is_empty()))?;
        if picked.is_empty() {
            return Err(Error::Unusable(
                if runs.is_empty() { "the lake holds no runs" } else { "no run matches the selection" }.to_owned(),
            ));
        }
        Ok(picked.into_iter().cloned().collect())
    }
}

/// The one run with this name or id.
pub fn one<'a>(runs: &'a [Entry], wanted: &str) -> Result<&'a Entry> {
    match runs.iter().filter(|entry| answers_to(entry, wanted)).collect::<Vec<_>>().as_slice() {
        [] => Err(no_such_run(wanted)),
        [only] => Ok(only),
        several => {
            let ids: Vec<_> = several.iter().map(|entry| entry.manifest.run_id.as_str()).collect();
            Err(Error::Usage(format!(
                "{} runs are named {wanted:?}; give one of their ids: {}",
                ids.len(),
                ids.join(", ")
            )))
        }
    }
}

pub fn answers_to(entry: &Entry, wanted: &str) -> bool {
    entry.manifest.run_id == wanted || entry.manifest.name == wanted
}

fn no_such_run(wanted: &str) -> Error {
    Error::Unusable(format!("the lake holds no run with the name or id {wanted:?}; `poplake runs` lists them"))
}

/// Links each simulation `X.sim` that the user has not linked to the run `X` of its shape ingested nearest to it.
/// Doing this on every read makes the order of ingestion irrelevant.
pub fn link_replays(runs: &mut [Entry]) {
    if runs.iter().all(|entry| !entry.manifest.facts.is_simulated()) {
        return;
    }
    let mut by_name: HashMap<&str, Vec<&Entry>> = HashMap::new();
    runs.iter()
        .filter(|entry| !entry.manifest.facts.is_simulated())
        .for_each(|entry| by_name.entry(&entry.manifest.name).or_default().push(entry));
    let link = |entry: &Entry| {
        let manifest = Some(&entry.manifest).filter(|manifest| manifest.facts.is_simulated())?;
        let chosen = manifest.replay_of.clone().filter(|id| runs.iter().any(|other| other.manifest.run_id == *id));
        chosen.or_else(|| {
            let stems =
                std::iter::successors(Some(manifest.name.as_str()), |name| Some(name.rsplit_once(['.', '_', '-'])?.0));
            let namesakes = stems.filter_map(|stem| by_name.get(stem)).next()?;
            let alike = namesakes.iter().filter(|other| other.manifest.facts.ranks == manifest.facts.ranks);
            alike
                .min_by_key(|other| (other.manifest.ingested - manifest.ingested).abs())
                .map(|other| other.manifest.run_id.clone())
        })
    };
    let links: Vec<_> = runs.iter().map(link).collect();
    runs.iter_mut().zip(links).for_each(|(entry, link)| entry.manifest.replay_of = link);
}

/// Such as `4`, `4x2` or `4x1+4 GPUs`.
pub fn configuration(entry: &Entry) -> String {
    let facts = &entry.manifest.facts;
    let hosts = if facts.is_hybrid() || facts.ranks > 1 && facts.threads > 1 {
        format!("{}x{}", facts.ranks, facts.threads)
    } else {
        facts.host_threads.to_string()
    };
    match facts.devices {
        0 => hosts,
        1 => format!("{hosts}+1 GPU"),
        devices => format!("{hosts}+{devices} GPUs"),
    }
}

pub fn summary(entry: &Entry) -> RunSummary {
    let (manifest, facts) = (&entry.manifest, &entry.manifest.facts);
    RunSummary {
        run_id: manifest.run_id.clone(),
        name: manifest.name.clone(),
        source: manifest.source.clone(),
        format: facts.format.clone(),
        model: facts.model(),
        ranks: facts.ranks,
        threads: facts.threads,
        host_threads: facts.host_threads,
        streams: facts.streams,
        devices: facts.devices,
        nodes: facts.nodes,
        processes: facts.processes(),
        configuration: configuration(entry),
        time: timestamp(manifest.time),
        labels: manifest.labels.clone(),
        burst_mode: facts.burst_mode,
        partial: facts.partial,
    }
}

pub fn timestamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// A stored metric's value.
pub fn value(entry: &Entry, metric: &str) -> Option<f64> {
    *entry.manifest.results.metrics.get(metric)?
}

/// Why a stored metric is missing or in doubt.
pub fn note<'a>(entry: &'a Entry, metric: &str) -> Option<&'a str> {
    let stored = entry.manifest.results.notes.get(metric).map(String::as_str);
    stored.or(entry.manifest.facts.partial.then_some(PARTIAL))
}
