//! Each iteration's figures, and those that stand out.

use poplake_model::Array;
use poplake_results::structure::{Iteration, MainLoop, Remark};

use crate::main_loop::Loop;
use crate::statistics::median;
use crate::survey::Plan;
use crate::survey::per_iteration::IterationSums;

const MOST_SHOWN: usize = 500;
/// An iteration stands out if it is longer than its neighbours by this fraction, and by several times their spread.
const MARKEDLY: f64 = 0.2;
const SPREADS: f64 = 6.0;
const NEIGHBOURS: usize = 32;
const LEAST_DRIFT: f64 = 0.1;
/// Drift must show from each of this many parts of the loop to the next.
const PARTS: usize = 4;
const LEAST_PART_OF_DRIFT: f64 = 0.1;

/// Those inside the plan's window.
pub fn rows(found: &Loop, sums: &[IterationSums], plan: &Plan) -> Array<Iteration> {
    let (threads, window) = (plan.subject.units, plan.window);
    let row = |((iteration, edges), sums): ((u32, &[i64]), &IterationSums)| {
        let (length_ns, max_ns) = ((edges[1] - edges[0]) as f64, sums.max_ns as f64);
        let mean_ns = (sums.max_ns > 0).then(|| sums.work.time_ns as f64 / f64::from(threads.max(1)));
        Iteration {
            iteration,
            start_ns: edges[0],
            end_ns: edges[1],
            useful_total_ns: sums.work.time_ns,
            useful_max_ns: sums.max_ns,
            parallel_efficiency: mean_ns.map(|mean_ns| mean_ns / length_ns),
            load_balance: mean_ns.map(|mean_ns| mean_ns / max_ns),
            communication_efficiency: mean_ns.map(|_| max_ns / length_ns),
            ipc: sums.work.ipc(),
            remark: None,
        }
    };
    let mut rows = plan.subject.budget.collect((1..).zip(found.edges.times_ns.windows(2)).zip(sums).map(row));
    remark_on(&mut rows);
    rows.retain(|row| window.start_ns <= row.start_ns && row.end_ns <= window.end_ns);
    rows
}

pub fn summary(found: &Loop, rows: &[Iteration]) -> Option<MainLoop> {
    let count = |remark| rows.iter().filter(|row| row.remark == Some(remark)).count();
    let longest = |group: &[Iteration]| group.iter().max_by_key(|row| row.length_ns()).cloned();
    Some(MainLoop {
        marker: found.marker.clone(),
        iterations: rows.len() as u32,
        start_ns: rows.first()?.start_ns,
        end_ns: rows.last()?.end_ns,
        typical_ns: typical_ns(rows),
        warm_up: count(Remark::WarmUp) as u32,
        drift: drift(&rows[count(Remark::WarmUp)..]),
        outliers: count(Remark::Outlier) as u32,
        shown: rows.chunks(rows.len().div_ceil(MOST_SHOWN)).filter_map(longest).collect(),
    })
}

fn typical_ns(rows: &[Iteration]) -> i64 {
    median(rows.iter().map(Iteration::length_ns))
}

fn remark_on(rows: &mut [Iteration]) {
    let group_size = rows.len().div_ceil(rows.len().div_ceil(NEIGHBOURS).max(1)).max(1);
    for group in rows.chunks_mut(group_size).filter(|group| group.len() > 2) {
        let usual_ns = typical_ns(group);
        let spread_ns = median(group.iter().map(|row| (row.length_ns() - usual_ns).abs()));
        let limit_ns = usual_ns as f64 + (MARKEDLY * usual_ns as f64).max(SPREADS * spread_ns as f64);
        let long = group.iter_mut().filter(|row| row.length_ns() as f64 > limit_ns);
        long.for_each(|row| row.remark = Some(Remark::Outlier));
    }
    rows.iter_mut().take_while(|row| row.remark.is_some()).for_each(|row| row.remark = Some(Remark::WarmUp));
}

fn drift(rows: &[Iteration]) -> Option<f64> {
    let part_size = Some(rows.len() / PARTS).filter(|size| *size >= 2)?;
    let parts: Vec<i64> = rows.chunks_exact(part_size).map(typical_ns).collect();
    let change = *parts.last()? as f64 / parts[0] as f64 - 1.0;
    let has_its_part = |pair: &[i64]| (pair[1] - pair[0]) as f64 / parts[0] as f64 / change >= LEAST_PART_OF_DRIFT;
    let is_steady = parts.windows(2).all(has_its_part);
    (is_steady && change.abs() >= LEAST_DRIFT).then_some(change)
}
