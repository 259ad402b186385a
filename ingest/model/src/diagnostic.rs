use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The share of a run's time below which misjudging it changes no conclusion.
const SMALL_PERCENT: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing, and normal for the format.
    Note,
    /// Printed at ingest, and fatal under `--strict`.
    Warning,
}

/// The metrics that an anomaly puts in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    All,
    Counters,
    Replay,
    Openmp,
    Devices,
    Io,
    Regions,
    None,
}

/// A kind of damage. Each reader declares its own as constants.
#[derive(Clone, Copy, Debug)]
pub struct Anomaly {
    pub kind: &'static str,
    pub severity: Severity,
    pub doubt: Doubt,
    /// Reads well after a count, as in "states end before they begin and were dropped".
    pub message: &'static str,
}

/// For formats of several or small files.
pub const CUT_OFF: Anomaly =
    Anomaly::warning("cut_off", Doubt::All, "files are cut off and were read as far as they go");

impl Anomaly {
    pub const fn warning(kind: &'static str, doubt: Doubt, message: &'static str) -> Self {
        Self { kind, severity: Severity::Warning, doubt, message }
    }

    pub const fn note(kind: &'static str, doubt: Doubt, message: &'static str) -> Self {
        Self { kind, severity: Severity::Note, doubt, message }
    }
}

/// One row of the `diagnostics` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub kind: String,
    pub severity: Severity,
    pub affects: Doubt,
    pub count: u64,
    pub first_line: Option<u64>,
    /// A whole sentence, which includes the count where it matters.
    pub message: String,
}

/// Counts anomalies by kind.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(BTreeMap<&'static str, Count>);

#[derive(Clone, Debug)]
struct Count {
    anomaly: Anomaly,
    count: u64,
    first_line: Option<u64>,
    message: Option<String>,
}

impl Diagnostics {
    #[cold]
    pub fn add(&mut self, anomaly: &Anomaly, count: u64) {
        self.record(Count { anomaly: *anomaly, count, first_line: None, message: None });
    }

    #[cold]
    pub fn add_at(&mut self, anomaly: &Anomaly, line: u64) {
        self.record(Count { anomaly: *anomaly, count: 1, first_line: Some(line), message: None });
    }

    /// Counts an anomaly whose whole message the caller words; the first wording is kept.
    pub fn describe(&mut self, anomaly: &Anomaly, count: u64, message: String) {
        self.record(Count { anomaly: *anomaly, count, first_line: None, message: Some(message) });
    }

    /// Counts, in ns, thread time that is not what it seems. The anomaly's message reads well after
    /// "12 % of the threads' time". A small share is only a note.
    pub fn add_time(&mut self, anomaly: &Anomaly, ns: i64, all_threads_ns: i64) {
        let percent = 100.0 * ns as f64 / all_threads_ns.max(1) as f64;
        let is_small = percent < SMALL_PERCENT;
        let anomaly = if is_small { Anomaly::note(anomaly.kind, Doubt::None, anomaly.message) } else { *anomaly };
        let share = if percent < 1.0 { "under 1".to_owned() } else { format!("{percent:.0}") };
        self.describe(&anomaly, ns.max(0) as u64, format!("{share} % of the threads' time {}", anomaly.message));
    }

    /// Adds the counts of a part of the input that begins after `lines_before` lines.
    pub fn merge(&mut self, part: Self, lines_before: u64) {
        for mut counted in part.0.into_values() {
            counted.first_line = counted.first_line.map(|line| line + lines_before);
            self.record(counted);
        }
    }

    pub fn count(&self, anomaly: &Anomaly) -> u64 {
        self.0.get(anomaly.kind).map_or(0, |counted| counted.count)
    }

    pub fn into_rows(self) -> Vec<Diagnostic> {
        let row = |Count { anomaly, count, first_line, message }| Diagnostic {
            kind: anomaly.kind.to_owned(),
            severity: anomaly.severity,
            affects: anomaly.doubt,
            count,
            first_line,
            message: message.unwrap_or_else(|| format!("{count} {}", anomaly.message)),
        };
        self.0.into_values().map(row).collect()
    }

    fn record(&mut self, new: Count) {
        match self.0.get_mut(new.anomaly.kind) {
            Some(old) => {
                old.count = old.count.saturating_add(new.count);
                old.first_line = old.first_line.into_iter().chain(new.first_line).min();
            }
            None if new.count > 0 => drop(self.0.insert(new.anomaly.kind, new)),
            None => {}
        }
    }
}
