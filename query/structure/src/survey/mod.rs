//! One pass over all intervals, which takes every sum that phases and causes need.
//!
//! Threads may come in any order, so each has a `Lane` with what it has not yet handed over to the `Survey`.

pub mod catalog;
pub mod devices;
pub mod intrusions;
mod lane;
mod noise;
mod outside;
pub mod per_iteration;
mod pictures;
mod plan;
mod standstill;
pub mod steps;
mod sums;
pub mod team;

use crate::span::Span;
use crate::trace::{Rows, Trace};
use devices::Devices;
use lane::Lane;
pub use plan::Plan;
pub use sums::{Around, Survey, TaskSums, Totals};

pub fn survey<'a, T: Trace>(trace: &mut T, plan: &Plan<'a>, devices: Devices) -> Result<Survey<'a>, T::Error> {
    let mut survey = Survey::new(plan, devices);
    let mut lanes: Vec<Lane> = (0..plan.subject.threads.len() as u32).map(|thread| Lane::new(plan, thread)).collect();
    trace.scan_intervals(plan.subject.window.unwrap_or(Span::ALL), &mut |rows| match rows {
        Rows::Callers(callers) => survey.callers.add(callers),
        Rows::Main(intervals) => {
            intervals.iter().for_each(|interval| lanes[interval.thread as usize].push(interval, &mut survey));
        }
    })?;
    lanes.into_iter().for_each(|lane| lane.finish(&mut survey));
    survey.close_teams();
    trace.scan_waits(plan.window, &mut |waits| waits.iter().for_each(|wait| survey.add_wait(wait, plan.window)))?;
    Ok(survey)
}
