//! Lines up the collective calls of a trace that was cut out of a longer one.

use crate::program::{CallSite, Collective, Program};
use crate::rules::Flow;

/// How many leading calls of each member have lost their partners to the cut.
///
/// Members line up at the first instance in which all overlap in real time. Only a call that always
/// synchronises is sure to overlap, so those are tried first.
pub fn orphans(program: &Program, members: &[u32], calls: &[&[Collective]]) -> Option<Vec<usize>> {
    let synchronises = |site: &CallSite| site.operation.map(Flow::of) == Some(Flow::AllToAll);
    let positions = first_overlap(program, members, calls, synchronises)
        .or_else(|| first_overlap(program, members, calls, |_| true))?;
    let shared = positions.iter().copied().min()?;
    Some(positions.into_iter().map(|position| position - shared).collect())
}

/// For each member, the position of its call in the first set of calls that count and that all overlap.
fn first_overlap(
    program: &Program,
    members: &[u32],
    calls: &[&[Collective]],
    counts: fn(&CallSite) -> bool,
) -> Option<Vec<usize>> {
    let mut positions = vec![0; members.len()];
    let mut latest_entry = i64::MIN;
    loop {
        let entry_before = latest_entry;
        for ((&task, calls), position) in members.iter().zip(calls).zip(&mut positions) {
            let is_candidate = |collective: &Collective| {
                counts(program.site(task, collective.call)) && program.call(task, collective.call).exit >= latest_entry
            };
            *position += calls[*position..].iter().position(is_candidate)?;
            latest_entry = latest_entry.max(program.call(task, calls[*position].call).entry);
        }
        if latest_entry == entry_before {
            return Some(positions);
        }
    }
}
