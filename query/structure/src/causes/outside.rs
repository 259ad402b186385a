//! Time that is no part of the program's steady work: start-up, and stretches with tracing off.

use poplake_results::structure::{Cause, Evidence, Part};

use super::case::Case;
use super::claim::Claim;
use crate::names::Name;
use crate::trace::Doing;

const MOST_PARTS: usize = 3;
/// Of the whole start-up.
const LEAST_PART: f64 = 0.1;

pub fn claims(case: &Case) -> Vec<Claim> {
    let outside = &case.survey.outside;
    let spent = |cause, own_ns| Claim::new(cause, own_ns, Evidence::Spent { own_ns });
    let untraced = spent(Cause::Untraced, case.per_member(outside.untraced_ns) + case.mean_ns(Doing::Untraced));
    vec![start_up(case), untraced, spent(Cause::Tracer, case.per_member(outside.tracer_ns))]
}

fn start_up(case: &Case) -> Claim {
    let [before_ns, after_ns] = case.survey.outside.own_ns.map(|total_ns| case.per_member(total_ns));
    let part = |(&(call, is_before), &total_ns): (&(Name, bool), &i64)| Part {
        call: case.names.owned(call),
        is_before,
        time_ns: case.per_member(total_ns),
    };
    let mut parts: Vec<Part> = case.survey.outside.parts_ns.iter().map(part).collect();
    parts.retain(|part| part.time_ns >= LEAST_PART * (before_ns + after_ns));
    parts.sort_by(|a, b| b.time_ns.total_cmp(&a.time_ns).then_with(|| a.call.cmp(&b.call)));
    parts.truncate(MOST_PARTS);
    Claim::new(Cause::StartUp, before_ns + after_ns, Evidence::OutsideLoop { before_ns, after_ns, parts })
}
