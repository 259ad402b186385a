//! Phases that one rank runs while the others have nothing to do.

use super::balance::NOTHING;
use crate::phases::Phases;
use crate::span::Span;
use crate::statistics::{largest, median};
use crate::survey::{Plan, Survey};
use crate::trace::{Doing, Rows, Trace};

/// Each suspect costs a small scan, so it has to take this fraction of the time.
const LEAST_SHARE: f64 = 0.02;

pub struct Solo {
    pub phase: usize,
    pub thread: u32,
    pub time_ns: i64,
    /// One of its bursts.
    pub sample: Span,
}

pub fn find<T: Trace>(trace: &mut T, plan: &Plan, survey: &Survey, phases: &Phases) -> Result<Vec<Solo>, T::Error> {
    let mut solos = Vec::new();
    for suspect in (0..phases.list.len()).filter_map(|phase| suspect(plan, survey, phases, phase)) {
        if is_alone(trace, plan, &suspect)? {
            solos.push(suspect);
        }
    }
    Ok(solos)
}

fn suspect(plan: &Plan, survey: &Survey, phases: &Phases, phase: usize) -> Option<Solo> {
    let others = plan.members.len().checked_sub(1).filter(|others| *others > 0)?;
    let of_members = plan.members.iter().filter_map(|member| phases.cells[phase].get_key_value(member));
    let cells = Vec::from_iter(of_members);
    let &(&thread, cell) = largest(&cells, |(_, cell)| cell.work.time_ns as f64)?;
    let time_ns = cell.work.time_ns - cell.excess_ns;
    let others_ns = cells.iter().map(|(_, cell)| cell.work.time_ns).sum::<i64>() - cell.work.time_ns;
    let is_own = others_ns as f64 / (others as f64) < NOTHING * time_ns as f64;
    let is_large = time_ns as f64 >= LEAST_SHARE * plan.window.length_ns() as f64;
    // Ranks that take turns have even totals. That is a chain of dependences.
    let useful_ns = |member: &u32| survey.totals[*member as usize].work.time_ns;
    let usual_ns = median(plan.members.iter().filter(|member| **member != thread).map(useful_ns));
    let stands_out = (useful_ns(&thread) - usual_ns).abs() > time_ns / 4;
    (is_own && is_large && stands_out).then_some(Solo { phase, thread, time_ns, sample: cell.latest })
}

/// The others may still be finishing when a solo begins, so they are allowed a little more.
fn is_alone<T: Trace>(trace: &mut T, plan: &Plan, solo: &Solo) -> Result<bool, T::Error> {
    let mut others_ns = 0;
    trace.scan_intervals(solo.sample, &mut |rows| {
        let Rows::Main(intervals) = rows else { return };
        let useful = intervals.iter().filter(|row| row.doing == Doing::Useful && row.thread != solo.thread);
        let of_members = useful.filter(|row| plan.members.binary_search(&row.thread).is_ok());
        others_ns += of_members.map(|row| row.span.overlap_ns(solo.sample)).sum::<i64>();
    })?;
    let mean_ns = others_ns as f64 / (plan.members.len() - 1) as f64;
    Ok(mean_ns < 2.0 * NOTHING * solo.sample.length_ns() as f64)
}
