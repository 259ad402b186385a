//! How BasicAnalysis names a trace's size and programming model.

use super::trace::{Shape, Trace};

pub const UNNAMED_RUNTIME: &str = "Threads";

/// The columns' names. One that is repeated gets its position.
pub fn labels(shapes: &[&Shape], is_hybrid: bool) -> Vec<String> {
    let names: Vec<String> =
        shapes.iter().map(|shape| if is_hybrid { long_name(shape) } else { shape.processes.to_string() }).collect();
    let label = |(position, name): (usize, &String)| {
        let is_repeated = names.iter().filter(|other| *other == name).count() > 1;
        if is_repeated { format!("{name} [{position}]") } else { name.clone() }
    };
    (1..).zip(&names).map(label).collect()
}

/// `64 (8x8)`, or `48 (8x5) [8D]` with devices.
fn long_name(shape: &Shape) -> String {
    let Shape { processes, ranks, devices, .. } = *shape;
    if shape.streams == 0 {
        format!("{processes} ({ranks}x{})", per_rank(shape.host_threads, ranks))
    } else {
        format!("{processes} ({ranks}x{}) [{devices}D]", per_rank(shape.streams, ranks))
    }
}

fn per_rank(count: u32, ranks: u32) -> String {
    if count.checked_rem(ranks) == Some(0) { (count / ranks).to_string() } else { "var".to_owned() }
}

/// `64(8x8)`: ranks, and the first one's threads and streams.
pub fn compact_name(shape: &Shape) -> String {
    let streams_per_rank = shape.streams.div_ceil(shape.ranks.max(1));
    format!("{}({}x{})", shape.processes, shape.ranks, shape.threads.saturating_add(streams_per_rank))
}

/// The X of a hybrid run's MPI+X.
pub fn inner_runtime(shape: &Shape) -> String {
    match shape.runtimes.as_slice() {
        [] | [_] => UNNAMED_RUNTIME.to_owned(),
        [_mpi, inner @ ..] => inner.join("+"),
    }
}

/// The text of `traces_metadata.txt`.
pub fn metadata(traces: &[Trace]) -> String {
    let line = |(position, Trace { path, size_bytes, shape, .. }): (usize, &Trace)| {
        let name = compact_name(shape);
        let per_node = shape.host_threads.div_ceil(shape.nodes.max(1));
        let size = size_bytes.map_or("unknown size".to_owned(), size);
        format!("[{position}] {path}, {name} processes, {per_node} tasks per node, {size}, {} mode\n", shape.mode)
    };
    (1..).zip(traces).map(line).collect()
}

fn size(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024).min(4);
    let unit = ["B", "KB", "MB", "GB", "TB"][power as usize];
    format!("{:.1}{unit}", bytes as f64 / 1024f64.powf(power.into()))
}
