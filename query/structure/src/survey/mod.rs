//! One pass over all intervals, which takes every sum that phases and causes need.
//!
//! Threads may come in any order, so each has a `Lane` with what it has not yet handed over to the `Survey`.
//! Ranges of tasks are surveyed side by side, and their sums are merged.

pub mod catalog;
pub mod devices;
pub mod intrusions;
mod lane;
mod merge;
mod noise;
mod outside;
pub mod per_iteration;
mod pictures;
mod plan;
mod standstill;
pub mod steps;
mod sums;
pub mod team;

use std::ops::Range;
use std::panic::resume_unwind;

use catalog::Catalog;
use devices::Devices;
use lane::Lane;
pub use plan::Plan;
pub use sums::{Around, Survey, TaskSums, Totals};

use crate::trace::{Rows, Trace};

pub fn survey<'a, T: Trace>(trace: &mut T, plan: &Plan<'a>, devices: Devices) -> Result<Survey<'a>, T::Error> {
    // Devices are shared between tasks.
    let in_parts = if devices.each.is_empty() { survey_in_parts(trace, plan)? } else { None };
    let mut survey = match in_parts {
        Some(survey) => survey,
        None => {
            let mut survey = Survey::new(plan, 0..plan.subject.threads.len() as u32, Catalog::default(), devices);
            follow(trace, plan, &mut survey, |_| true)?;
            survey
        }
    };
    survey.kinds = survey.team.take_kinds();
    trace.scan_waits(plan.window, &mut |waits| waits.iter().for_each(|wait| survey.add_wait(wait, plan.window)))?;
    Ok(survey)
}

/// `None` if the trace has no parts, or if they would race for the last room in the catalog.
fn survey_in_parts<'a, T: Trace>(trace: &mut T, plan: &Plan<'a>) -> Result<Option<Survey<'a>>, T::Error> {
    let catalog = Catalog::default();
    let survey_part = |threads: Range<u32>, mut part: T| {
        let mut survey = Survey::new(plan, threads, catalog.sharing_room(), Devices::default());
        follow(&mut part, plan, &mut survey, |survey| survey.catalog.has_room())?;
        Ok((survey, part))
    };
    // The scans block, which rayon's threads must not.
    let parts: Vec<_> = std::thread::scope(|scope| {
        let begin = |(threads, part)| scope.spawn(|| survey_part(threads, part));
        let begun = Vec::from_iter(trace.parts(plan.scanned()).into_iter().map(begin));
        begun.into_iter().map(|part| part.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    });
    let mut whole = Survey::new(plan, 0..0, catalog, Devices::default());
    for part in parts {
        let (survey, part) = part?;
        if whole.absorb(survey, &trace.names_mut().absorb(part.names())).is_none() {
            return Ok(None);
        }
    }
    Ok((!whole.threads.is_empty()).then_some(whole))
}

/// Takes the intervals of the survey's threads, for as long as it `is_of_use`.
fn follow<T: Trace>(
    trace: &mut T,
    plan: &Plan,
    survey: &mut Survey,
    is_of_use: fn(&Survey) -> bool,
) -> Result<(), T::Error> {
    let mut lanes: Vec<Lane> = survey.threads.clone().map(|thread| Lane::new(plan, thread)).collect();
    trace.follow_intervals(plan.scanned(), &mut |rows, _| {
        match rows {
            Rows::Callers(callers) => survey.callers.add(callers),
            Rows::Main(intervals) => {
                for own in intervals.chunk_by(|a, b| a.thread == b.thread) {
                    lanes[own[0].thread as usize].extend(own, survey);
                }
            }
        }
        is_of_use(survey)
    })?;
    survey.totals = lanes.into_iter().map(|lane| lane.finish(survey)).collect();
    survey.close_tasks();
    Ok(())
}
