//! What every view of a history says of a point.

use poplake_results::{Acceptance, HistoryPoint};

use crate::naming::short_time;

pub fn at(values: &[Option<f64>], point: usize) -> Option<f64> {
    values.get(point).copied().flatten()
}

/// The nights of one commit share its time, so they are told apart by when they were measured.
pub fn date(point: &HistoryPoint) -> String {
    short_time(point.measured.as_ref().unwrap_or(&point.time))
}

/// Such as `accepted` or `accepted for ipc: new solver`.
pub fn acceptances(point: &HistoryPoint) -> Vec<String> {
    let is_bare = point.accepted && point.acceptances.iter().all(|acceptance| acceptance.metric.is_some());
    let bare = is_bare.then(Acceptance::default);
    bare.iter().chain(&point.acceptances).map(acceptance_words).collect()
}

fn acceptance_words(Acceptance { metric, reason }: &Acceptance) -> String {
    let metric = metric.as_ref().map(|metric| format!(" for {metric}")).unwrap_or_default();
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("accepted{metric}{reason}")
}
