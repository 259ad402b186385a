//! Finds the main loop in the sequences of calls of a few threads.
//!
//! Each symbol that repeats is tried as a marker. `periods` judges whether what lies between its occurrences is a
//! loop, `edges` cuts that loop into iterations, and `choice` takes one level of the longest.

mod choice;
mod edges;
mod periods;
mod sequence;
#[cfg(test)]
mod tests;

use poplake_model::{Array, CallKind, MemoryBudget};
use poplake_results::structure::NoLoop;
use rustc_hash::FxHashMap;

use crate::callers::{Callers, Lines};
use crate::names::{Name, Names, Purpose};
use crate::span::Span;
use crate::trace::{Call, Marker, Rows, Subject, Trace};
use choice::FEW_ITERATIONS;
pub use edges::Edges;
use periods::Periods;
use sequence::{Sequence, Symbol};

/// A first rank with more calls than this is believed without asking others, which would cost another scan.
const SELF_EVIDENT_MARKS: usize = 100_000;

pub struct Loop {
    pub marker: String,
    pub edges: Edges,
}

/// A collective, as one rank sees it.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub span: Span,
    pub call: Name,
    pub lines: Lines,
}

pub struct Outline {
    pub main_loop: Result<Loop, NoLoop>,
    /// Those of the first rank.
    pub meetings: Array<Meeting>,
}

/// Also shows `on_device` every call of a stream, which spares a scan.
pub fn find<T: Trace>(trace: &mut T, subject: &Subject, on_device: impl FnMut(&Call)) -> Result<Outline, T::Error> {
    let first_threads = subject.first_threads();
    let Some((&first, others)) = first_threads.split_first() else {
        return Ok(Outline { main_loop: Err(NoLoop::NoCalls), meetings: subject.budget.array() });
    };
    let streams = subject.streams();
    let first_task = subject.threads[first as usize].task;
    let own_streams: Vec<u32> =
        streams.iter().copied().filter(|stream| subject.threads[*stream as usize].task == first_task).collect();

    let mut reader = Reader { budget: subject.budget.clone(), ..Reader::default() };
    reader.read(trace, &[&[first], &own_streams[..]].concat(), &streams, on_device)?;
    let busiest_stream = own_streams.into_iter().max_by_key(|stream| reader.sequences[stream].marks.len());
    // A host that only launches kernels runs ahead of them, and its calls all look alike.
    let own = if subject.uses_mpi { [Some(first), busiest_stream] } else { [busiest_stream, Some(first)] };
    let mut found = first_found(own.into_iter().flatten().map(|thread| reader.find(thread, subject, trace.names())));

    if found.is_err() || reader.sequences[&first].marks.len() < SELF_EVIDENT_MARKS {
        let mut witnesses: Vec<u32> = others.first().into_iter().chain(others.last()).copied().collect();
        witnesses.dedup();
        reader.read(trace, &witnesses, &[], |_| {})?;
        found = vote(found, witnesses.iter().map(|thread| reader.find(*thread, subject, trace.names())).collect());
    }
    Ok(Outline { main_loop: found, meetings: subject.budget.collect(meetings(&reader.sequences[&first])) })
}

/// The first loop, or else the first reason that says more than that there are no calls.
fn first_found(attempts: impl Iterator<Item = Result<Loop, NoLoop>>) -> Result<Loop, NoLoop> {
    let mut reason = NoLoop::NoCalls;
    for attempt in attempts {
        match attempt {
            Ok(found) => return Ok(found),
            Err(why) if reason == NoLoop::NoCalls => reason = why,
            Err(_) => {}
        }
    }
    Err(reason)
}

/// The first rank may be a master with a loop of its own, or none. Two others that agree outvote it.
fn vote(first: Result<Loop, NoLoop>, others: Vec<Result<Loop, NoLoop>>) -> Result<Loop, NoLoop> {
    let count = |found: &Result<Loop, NoLoop>| found.as_ref().ok().map(|found| found.edges.iterations());
    let others_agree = matches!(&others[..], [a, b] if count(a).is_some() && count(a) == count(b));
    let is_outvoted = others_agree && count(&first) != count(&others[0]);
    if is_outvoted {
        return first_found(others.into_iter());
    }
    // The word of one other rank is taken only for a long loop, such as a worker's in a task farm.
    let is_credible = |found: &Result<Loop, NoLoop>| count(found).is_some_and(|count| count >= 2 * FEW_ITERATIONS);
    first_found([first].into_iter().chain(others.into_iter().filter(is_credible)))
}

fn meetings(sequence: &Sequence) -> impl Iterator<Item = Meeting> {
    let meeting = |position: usize| {
        let symbol = sequence.symbol_at(position);
        Meeting { span: sequence.marks[position].span, call: symbol.callee.name, lines: symbol.lines }
    };
    (0..sequence.marks.len()).filter(|position| sequence.is_collective_at(*position)).map(meeting)
}

#[derive(Default)]
struct Reader {
    sequences: FxHashMap<u32, Sequence>,
    callers: Callers,
    budget: MemoryBudget,
}

impl Reader {
    /// Makes sequences of the calls of `threads`, and shows `on_device` those of `streams`, which are in order.
    fn read<T: Trace>(
        &mut self,
        trace: &mut T,
        threads: &[u32],
        streams: &[u32],
        mut on_device: impl FnMut(&Call),
    ) -> Result<(), T::Error> {
        let mut fresh: FxHashMap<u32, Sequence> =
            threads.iter().map(|thread| (*thread, Sequence::new(&self.budget))).collect();
        trace.scan_calls(&[threads, streams].concat(), &mut |rows| match rows {
            Rows::Callers(callers) => self.callers.add(callers.iter().filter(|row| fresh.contains_key(&row.thread))),
            Rows::Main(calls) => {
                for calls in calls.chunk_by(|a, b| a.thread == b.thread) {
                    if streams.binary_search(&calls[0].thread).is_ok() {
                        calls.iter().for_each(&mut on_device);
                    }
                    if let Some(sequence) = fresh.get_mut(&calls[0].thread) {
                        calls.iter().for_each(|call| self.mark(sequence, call));
                    }
                }
            }
        })?;
        fresh.values_mut().for_each(Sequence::sort);
        self.sequences.extend(fresh);
        Ok(())
    }

    fn mark(&mut self, sequence: &mut Sequence, call: &Call) {
        // Tasks run in whatever order the scheduler likes.
        if call.is_task || call.kind == CallKind::Flush || call.callee.purpose == Purpose::TracerStart {
            return;
        }
        let lines =
            if call.kind.is_mpi() { self.callers.take(call.thread, call.span.start_ns) } else { Lines::default() };
        sequence.push(Symbol { callee: call.callee, lines, kind: call.kind }, call.span);
    }

    fn find(&self, thread: u32, subject: &Subject, names: &Names) -> Result<Loop, NoLoop> {
        let sequence = &self.sequences[&thread];
        // Any other reason would speak only of the calls that are left.
        let lacks_calls = sequence.is_thinned_out() && !matches!(subject.marker, Some(Marker::Event { .. }));
        self.search(sequence, subject, names).map_err(|reason| if lacks_calls { NoLoop::TooManyCalls } else { reason })
    }

    fn search(&self, sequence: &Sequence, subject: &Subject, names: &Names) -> Result<Loop, NoLoop> {
        let (marker, edges) = match &subject.marker {
            None => {
                let found = choice::main_loop(sequence, subject.extent)?;
                return Ok(Loop { marker: self.describe(found.marker, names), edges: found.edges });
            }
            Some(Marker::Named(name)) => (name, self.edges_at_calls(sequence, name, subject.extent, names)),
            Some(Marker::Event { name, times_ns, reset_ns }) => {
                (name, edges_at_events(times_ns, *reset_ns, subject.extent))
            }
        };
        let edges = edges.ok_or_else(|| NoLoop::MarkerNotFound(marker.clone()))?;
        Ok(Loop { marker: marker.clone(), edges })
    }

    fn edges_at_calls(&self, sequence: &Sequence, marker: &str, extent: Span, names: &Names) -> Option<Edges> {
        let is_named = |symbol: &Symbol| {
            let mut texts = self.callers.texts(symbol.lines, names);
            texts.extend(names.owned(symbol.callee.name));
            texts.push(self.describe(*symbol, names));
            texts.iter().any(|text| text.eq_ignore_ascii_case(marker.trim()))
        };
        let is_marker: Vec<bool> = sequence.symbols().iter().map(is_named).collect();
        let uses = |position: &usize| is_marker[sequence.marks[*position].symbol];
        let mut positions: Vec<usize> = (0..sequence.marks.len()).filter(uses).collect();
        // A line of the source may lead to many calls in a row.
        let run_heads: Vec<usize> = positions.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]).collect();
        if run_heads.len() >= 2 && is_marker.iter().filter(|is_named| **is_named).count() > 1 {
            positions = run_heads;
        }
        (positions.len() >= 2).then(|| Edges::of(&Periods::new(sequence, positions), extent))?
    }

    fn describe(&self, symbol: Symbol, names: &Names) -> String {
        let call = names.text(symbol.callee.name).unwrap_or_default();
        let lines = self.callers.texts(symbol.lines, names);
        if lines.is_empty() { call.to_owned() } else { format!("{call} at {}", lines.join(" < ")) }
    }
}

/// The last iteration ends where the event is reset, or else after the usual time.
fn edges_at_events(times_ns: &[i64], reset_ns: Option<i64>, extent: Span) -> Option<Edges> {
    let last_ns = *times_ns.last()?;
    let end_ns = reset_ns.filter(|reset| *reset > last_ns).unwrap_or(last_ns + edges::typical_ns(times_ns));
    Edges::new([times_ns, &[end_ns]].concat(), end_ns, extent)
}
