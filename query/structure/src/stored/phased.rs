//! The bursts of a stretch with their phases, for which no more of the run is read than gives them their sites.

use std::sync::Arc;

use arrow::array::{ArrayRef, DictionaryArray, Int32Array, Int64Array, RecordBatch, StringArray};
use poplake_lake::Result;
use poplake_results::structure::{Iteration, Structure};

use super::StoredTrace;
use crate::labels::label_bursts;
use crate::span::Span;
use crate::trace::Thread;

/// Gives batches with `task`, `thread`, `start_ns`, `end_ns` and `phase`. It blocks.
pub fn follow_phases(
    mut trace: StoredTrace,
    structure: &Structure,
    stretch: Span,
    visit: &mut dyn FnMut(&RecordBatch),
) -> Result<()> {
    let threads = trace.threads().to_vec();
    let phases = structure.phases.iter().map(|phase| &phase.name);
    let phases: ArrayRef = Arc::new(StringArray::from_iter_values(phases));
    label_bursts(&mut trace, &threads, structure, with_context(stretch, structure), &mut |bursts| {
        let mut columns = Columns::default();
        for burst in bursts.iter().filter(|burst| burst.span.distance_ns(stretch) == 0) {
            if let Some(phase) = burst.phase {
                columns.push(&threads[burst.thread as usize], burst.span, phase);
            }
        }
        visit(&columns.into_batch(&phases));
        true
    })
}

/// A burst's site is named after the calls on either side of it. In a loop, those are at most an iteration away.
fn with_context(stretch: Span, structure: &Structure) -> Span {
    let bins = structure.burst_lengths.iter().flat_map(|lengths| &lengths.bins);
    let burst_ns = bins.map(|bin| bin.max_ns).max().unwrap_or(0);
    let iterations = structure.main_loop.iter().flat_map(|main_loop| &main_loop.shown);
    let iteration_ns = iterations.map(Iteration::length_ns).max();
    let margin_ns = iteration_ns.map_or(burst_ns.saturating_mul(2), |iteration_ns| iteration_ns.max(burst_ns));
    Span::new(stretch.start_ns.saturating_sub(margin_ns).max(0), stretch.end_ns.saturating_add(margin_ns))
}

#[derive(Default)]
struct Columns {
    tasks: Vec<i32>,
    threads: Vec<i32>,
    starts_ns: Vec<i64>,
    ends_ns: Vec<i64>,
    phases: Vec<i32>,
}

impl Columns {
    fn push(&mut self, thread: &Thread, span: Span, phase: u32) {
        self.tasks.push(thread.task as i32);
        self.threads.push(thread.thread as i32);
        self.starts_ns.push(span.start_ns);
        self.ends_ns.push(span.end_ns);
        self.phases.push(phase as i32);
    }

    fn into_batch(self, phase_names: &ArrayRef) -> RecordBatch {
        let columns: [(&str, ArrayRef); 5] = [
            ("task", Arc::new(Int32Array::from(self.tasks))),
            ("thread", Arc::new(Int32Array::from(self.threads))),
            ("start_ns", Arc::new(Int64Array::from(self.starts_ns))),
            ("end_ns", Arc::new(Int64Array::from(self.ends_ns))),
            ("phase", Arc::new(DictionaryArray::new(Int32Array::from(self.phases), Arc::clone(phase_names)))),
        ];
        RecordBatch::try_from_iter(columns).expect("the columns grow together")
    }
}
