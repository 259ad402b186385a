//! How BasicAnalysis names a trace's size and programming model.

use poplake_model::Facts;
use poplake_summaries::RawRun;
use poplake_summaries::mode;

use super::trace::Trace;

pub const UNNAMED_RUNTIME: &str = "Threads";

/// The columns' names. One that is repeated gets its position.
pub fn labels<'a>(facts: impl Iterator<Item = &'a Facts>, is_hybrid: bool) -> Vec<String> {
    let shapes: Vec<_> = facts.map(|facts| shape(facts, is_hybrid)).collect();
    let label = |(number, shape): (usize, &String)| match shapes.iter().filter(|other| *other == shape).count() {
        1 => shape.clone(),
        _ => format!("{shape} [{number}]"),
    };
    (1..).zip(&shapes).map(label).collect()
}

/// `8`, `64 (8x8)` or `48 (8x5) [8D]`.
fn shape(facts: &Facts, is_hybrid: bool) -> String {
    let (processes, ranks) = (facts.processes(), facts.ranks);
    let per_rank = |count: u32| match count.checked_rem(ranks) {
        Some(0) => (count / ranks).to_string(),
        _ => "var".to_owned(),
    };
    match (is_hybrid, facts.streams) {
        (false, _) => processes.to_string(),
        (true, 0) => format!("{processes} ({ranks}x{})", per_rank(facts.host_threads)),
        (true, streams) => format!("{processes} ({ranks}x{}) [{}D]", per_rank(streams), facts.devices),
    }
}

/// `64(8x8)`: ranks, and the first one's threads and streams.
pub fn compact_shape(facts: &Facts) -> String {
    let rows = facts.threads.saturating_add(facts.streams.div_ceil(facts.ranks.max(1)));
    format!("{}({}x{rows})", facts.processes(), facts.ranks)
}

/// The X of a hybrid run's MPI+X.
pub fn inner_runtime(facts: &Facts) -> String {
    match facts.runtimes.as_slice() {
        [] | [_] => UNNAMED_RUNTIME.to_owned(),
        [_mpi, inner @ ..] => inner.join("+"),
    }
}

/// The text of `traces_metadata.txt`.
pub fn metadata(traces: &[Trace]) -> String {
    let line = |(number, RawRun { trace, facts, .. }): (usize, &RawRun)| {
        let size = std::fs::metadata(trace).map_or("unknown size".to_owned(), |metadata| size(metadata.len()));
        let (shape, per_node) = (compact_shape(facts), facts.host_threads.div_ceil(facts.nodes.max(1)));
        format!("[{number}] {trace}, {shape} processes, {per_node} tasks per node, {size}, {} mode\n", mode(facts))
    };
    (1..).zip(traces.iter().map(|trace| &trace.raw)).map(line).collect()
}

fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    format!("{:.1}{}", bytes as f64 / 1024f64.powf(power.into()), ["B", "KB", "MB", "GB", "TB"][power as usize])
}
