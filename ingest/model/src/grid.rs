//! How time is cut for the report: all threads into a few windows, and some also into finer bins.

const MAX_LANES: usize = 64;
const BINS: usize = 512;
const WINDOWS: usize = 32;
/// Runs of very many threads get fewer windows, to keep their roll-up small.
const WINDOW_ROWS: usize = 65_536;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// The bins' edges, from the first instant to the last.
    pub edges: Vec<i64>,
    pub bins_per_window: usize,
    /// The sorted (task, thread) pairs that are cut into bins. The others are cut into windows only.
    pub lanes: Vec<(u32, u32)>,
}

impl Grid {
    /// Takes the (task, thread) pairs of the hosts and streams, sorted.
    pub fn for_report(from_ns: i64, to_ns: i64, threads: &[(u32, u32)]) -> Self {
        let bins = 1 << BINS.min((to_ns - from_ns).max(1) as usize).ilog2();
        let bins_per_window = bins >> (WINDOW_ROWS / threads.len().max(1)).clamp(1, WINDOWS).min(bins).ilog2();
        // An odd step does not fall in with the threads of a task.
        let lanes = threads.iter().copied().step_by(threads.len().div_ceil(MAX_LANES) | 1).collect();
        Self { bins_per_window, lanes, ..Self::even(from_ns, to_ns, bins) }
    }

    pub fn even(from_ns: i64, to_ns: i64, windows: usize) -> Self {
        let edge = |index| from_ns + (i128::from(to_ns - from_ns) * index as i128 / windows as i128) as i64;
        Self::of_windows((0..=windows).map(edge).collect())
    }

    pub fn of_windows(edges: Vec<i64>) -> Self {
        Self { edges, bins_per_window: 1, lanes: Vec::new() }
    }

    /// How many bins make one piece of a thread.
    pub fn step(&self, thread: (u32, u32)) -> usize {
        if self.lanes.binary_search(&thread).is_ok() { 1 } else { self.bins_per_window }
    }
}

/// A piece's share of an amount: the difference of one rounded running total, so that all pieces sum to it exactly.
pub fn share(amount: i64, (start, end): (i64, i64), piece: (i64, i64)) -> i64 {
    let due = |time: i64| (i128::from(amount) * i128::from(time - start) / i128::from(end - start)) as i64;
    due(piece.1) - due(piece.0)
}
