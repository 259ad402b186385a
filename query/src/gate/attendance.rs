//! Notices benchmarks that have stopped running.

use chrono::{DateTime, TimeDelta, Utc};
use poplake_lake::Arrival;
use poplake_results::Obstacle;

use super::cases::Case;
use crate::compare::history::Night;
use crate::select::timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attendance {
    Present,
    /// It has missed a night, but never ran on all of them.
    Occasional,
    /// It ran night after night, and then not.
    Absent,
}

/// Compares a history with those of the same machine and branch that once ran beside it.
pub fn attendance(case: &Case, all: &[Case]) -> Attendance {
    let is_companion = |other: &&Case| {
        other.key.machine == case.key.machine && other.key.branch == case.key.branch && other.key != case.key
    };
    let against_each = all.iter().filter(is_companion).map(|companion| attendance_beside(case, companion));
    against_each.max().unwrap_or(Attendance::Present)
}

fn attendance_beside(case: &Case, companion: &Case) -> Attendance {
    let last = case.tonight();
    let newest = companion.tonight();
    let is_other_job = last.job().is_some() && last.job() != newest.job();
    if newest.place() < last.place() || last.coincides_with(newest) && !is_other_job {
        return Attendance::Present;
    }
    // While a commit stands still, only jobs tell nights apart, and only if both benchmarks share theirs.
    let needs_same_job = last.coincides_with(newest);
    let ran_together = |night: &Night| last.coincides_with(night) && (!needs_same_job || night.job() == last.job());
    let earlier = &companion.nights[..companion.nights.len() - 1];
    let Some(together) = earlier.iter().rposition(ran_together) else { return Attendance::Present };
    match (case.nights.iter().nth_back(1), earlier[..together].last()) {
        (Some(own_previous), Some(previous)) if !own_previous.coincides_with(previous) => Attendance::Occasional,
        _ => Attendance::Absent,
    }
}

/// Why a history fails a limit on its age, if it does.
pub fn overdue(case: &Case, attendance: Attendance, max_age: TimeDelta) -> Option<Obstacle> {
    let time = last_sign_of_life(case);
    if Utc::now() - time > max_age {
        return Some(Obstacle::TooOld { time: timestamp(time) });
    }
    (attendance == Attendance::Absent).then(|| Obstacle::MissedNight { time: timestamp(time) })
}

/// A nightly job that finds no new commit is still alive, so for a repeat the time of ingestion counts too.
pub fn last_sign_of_life(case: &Case) -> DateTime<Utc> {
    let tonight = case.tonight();
    let last = &tonight.last().manifest;
    let previous = case.nights.iter().nth_back(1);
    let stands_still = previous.is_some_and(|night| night.commit().is_some() && night.commit() == tonight.commit());
    match last.arrival {
        Arrival::Live(measured) => measured,
        Arrival::Unstated if tonight.runs.len() > 1 || stands_still => last.time.max(last.ingested),
        Arrival::Unstated | Arrival::Backfilled => last.time,
    }
}
