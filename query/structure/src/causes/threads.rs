//! What the threads of each rank lose: serial code, imbalance in parallel regions, and the runtime's overhead.

use std::collections::BTreeMap;

use poplake_results::structure::{Cause, Evidence, ParallelRegion};

use super::balance;
use super::case::Case;
use super::claim::{Claim, settle};
use crate::statistics::largest;
use crate::survey::team::Kind;
use crate::survey::{Around, TaskSums, Totals};
use crate::trace::Thread;

const MOST_LISTED: usize = 200;

#[derive(Default)]
pub struct Inner {
    /// By first thread, with what they cost that rank.
    pub claims: BTreeMap<u32, Vec<Claim>>,
    /// What noise, files and the tracer add to the parallel regions of the mean rank.
    pub intruded_ns: f64,
    pub slowed_ns: f64,
}

pub fn inner(case: &Case) -> Inner {
    let mut inner = Inner::default();
    if !case.plan.subject.has_parallel_functions || case.has_devices() {
        return inner;
    }
    for (first, threads, task) in tasks(case) {
        let mut claims = Vec::from_iter(serial_code(case, first, threads));
        let mut slowed_ns = 0.0;
        for (function, kind) in task.iter().flat_map(|task| &task.kinds) {
            let around = task.and_then(|task| task.around.get(function)).copied().unwrap_or_default();
            let call = case.survey.functions[*function];
            let of_threads = imbalance(kind, threads, &mut slowed_ns);
            claims.extend(of_threads.into_iter().map(|claim| Claim { call, is_inside_task: true, ..claim }));
            claims.push(Claim { call, ..overhead(kind, around) });
            inner.intruded_ns += case.per_member(kind.slowest_ns - kind.busiest_ns);
        }
        // Nested regions and tasks count some time twice, but no rank can lose more than its threads do not work.
        let useful_ns: i64 =
            case.survey.totals[first as usize..][..threads].iter().map(|totals| totals.work.time_ns).sum();
        settle(
            &mut claims,
            &mut (case.plan.window.length_ns() as f64 - (useful_ns as f64 - slowed_ns) / threads as f64),
        );
        inner.slowed_ns += slowed_ns;
        inner.claims.insert(first, claims);
    }
    inner
}

/// The table of parallel regions.
pub fn parallel_regions(case: &Case) -> Vec<ParallelRegion> {
    let mut sums: BTreeMap<u32, (ParallelRegion, i64)> = BTreeMap::new();
    for (_, threads, task) in tasks(case) {
        for (function, kind) in task.iter().flat_map(|task| &task.kinds) {
            let around = task.and_then(|task| task.around.get(function)).copied().unwrap_or_default();
            let useful_ns = balance::total_ns(kind) as i64 / threads as i64;
            let (region, ranks) = sums.entry(*function).or_default();
            *ranks += 1;
            region.instances += kind.steps;
            region.time_ns += around.inside_ns.max(kind.slowest_ns);
            region.useful_ns += useful_ns;
            region.imbalance_ns += kind.slowest_ns - useful_ns;
            region.overhead_ns += overhead_ns(kind, around);
            region.serial_before_ns += around.serial_before_ns;
        }
    }
    let mean = |(function, (sum, ranks)): (u32, (ParallelRegion, i64))| ParallelRegion {
        function: function_name(case, function),
        instances: sum.instances / ranks,
        time_ns: sum.time_ns / ranks,
        useful_ns: sum.useful_ns / ranks,
        imbalance_ns: sum.imbalance_ns / ranks,
        overhead_ns: sum.overhead_ns / ranks,
        serial_before_ns: sum.serial_before_ns / ranks,
    };
    let mut regions: Vec<ParallelRegion> = sums.into_iter().map(mean).collect();
    regions.sort_by(|a, b| (b.time_ns, &a.function).cmp(&(a.time_ns, &b.function)));
    regions.truncate(MOST_LISTED);
    regions
}

fn function_name(case: &Case, function: u32) -> String {
    let (name, lines) = case.survey.functions[function];
    let parts = case.names.owned(name).into_iter().chain(case.survey.callers.texts(lines, case.names));
    parts.collect::<Vec<_>>().join(" at ")
}

/// Each task's first thread, its number of host threads, and its parallel regions.
fn tasks<'a>(case: &Case<'a>) -> impl Iterator<Item = (u32, usize, Option<&'a TaskSums>)> {
    let (all, survey) = (&case.plan.subject.threads, case.survey);
    case.plan.subject.first_threads().into_iter().map(move |first| {
        let task = all[first as usize].task;
        let own = all[first as usize..].iter().take_while(|thread| thread.task == task);
        (first, own.filter(|thread| Thread::is_host(thread)).count(), survey.tasks.get(&task))
    })
}

fn serial_code(case: &Case, first: u32, threads: usize) -> Option<Claim> {
    let serial = (0..case.phases.list.len()).filter(|phase| case.phases.list[*phase].site.function.is_none());
    let Totals { serial_ns, serial_noise_ns, .. } = case.survey.totals[first as usize];
    let evidence = Evidence::Serial { serial_ns: serial_ns as f64, threads: threads as u32 };
    let gain_ns = (serial_ns - serial_noise_ns) as f64 * (1.0 - 1.0 / threads as f64);
    let claim = Claim::new(Cause::SerialCode, gain_ns, evidence);
    let phase = largest(serial, |phase| case.phases.list[*phase].work.time_ns as f64);
    (threads > 1).then_some(Claim { phase, threads: vec![first], is_inside_task: true, ..claim })
}

fn imbalance(kind: &Kind, threads: usize, slowed_ns: &mut f64) -> Vec<Claim> {
    if let Some(serial) = balance::serial(kind, threads) {
        return vec![serial];
    }
    let moving = balance::moving(kind, threads);
    let lasting = balance::lasting(&kind.loads, threads, &|_, load| load.work.ns_per_instruction());
    let lasting = lasting.less(moving.hidden_ns);
    *slowed_ns += lasting.slowed_ns();
    [lasting.speed, lasting.work].into_iter().chain((!moving.is_jitter).then_some(moving.claim)).collect()
}

fn overhead_ns(kind: &Kind, around: Around) -> i64 {
    (around.inside_ns - kind.slowest_ns).max(0)
}

fn overhead(kind: &Kind, around: Around) -> Claim {
    let gain_ns = overhead_ns(kind, around) as f64;
    let evidence = Evidence::Overhead { instances: kind.steps, each_ns: gain_ns / kind.steps.max(1) as f64 };
    Claim::new(Cause::ThreadingOverhead, gain_ns, evidence)
}
