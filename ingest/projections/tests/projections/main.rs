mod damage;
mod logs;
mod samples;
#[path = "../../../profiles/tests/profiles/support.rs"]
mod support;

use std::path::Path;

use poplake_model::input::ReadOptions;
use poplake_model::{Activity, MemorySink, Reader, Result, Run, Stored, StoredInterval};
use poplake_projections::Projections;

struct Read {
    run: Run,
    rows: Stored,
}

fn read(path: &Path) -> Read {
    try_read(path, &ReadOptions::default()).unwrap()
}

fn error(path: &Path) -> String {
    try_read(path, &ReadOptions::default()).err().expect("it was accepted").to_string()
}

/// Also checks that each thread's intervals tile the run.
fn try_read(path: &Path, options: &ReadOptions) -> Result<Read> {
    let sink = MemorySink::default();
    let run = Projections.read(path, options, &sink)?.remove(0);
    let rows = sink.into_rows();
    let mut ends = vec![0; run.threads.len()];
    for StoredInterval { row, .. } in &rows.intervals {
        assert!(row.start_ns == ends[row.thread as usize] && row.end_ns > row.start_ns, "{row:?}");
        ends[row.thread as usize] = row.end_ns;
    }
    assert_eq!(ends, vec![run.facts.duration_ns; ends.len()]);
    Ok(Read { run, rows })
}

impl Read {
    fn span_us(&self) -> i64 {
        self.run.facts.duration_ns / 1000
    }

    fn us(&self, include: impl Fn(&StoredInterval) -> bool) -> i64 {
        self.rows.intervals.iter().filter(|interval| include(interval)).map(StoredInterval::ns).sum::<i64>() / 1000
    }

    /// For each thread.
    fn state_us(&self, state: Activity) -> Vec<i64> {
        let threads = 0..self.run.threads.len() as u32;
        threads.map(|thread| self.us(|it| it.row.thread == thread && it.context.is(state))).collect()
    }

    fn calls_us(&self, name: &str) -> Vec<i64> {
        let calls = self.rows.calls.iter().filter(|call| call.name == name);
        calls.map(|call| (call.row.end_ns - call.row.start_ns) / 1000).collect()
    }
}
