//! Picks the row groups that a scan needs, and merges the callers into it.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};
use std::sync::mpsc::Receiver;

use poplake_lake::schema::{CALLS, INTERVALS, OTHER_EVENTS, REPLAY_STEPS};
use poplake_lake::{Entry, Error, Lake, Result, StoredGroup};
use poplake_model::EventLabel;
use tokio::runtime::Handle;

use super::columns::{Spans, by_thread};
use super::in_order::InOrder;
use super::rows;
use super::scan::Scan;
use super::split::split;
use crate::names::Names;
use crate::source_lines::SourceLines;
use crate::span::Span;
use crate::trace::{Call, Caller, Interval, Rows, Thread, Trace, Wait};

/// A part with fewer row groups is not worth a thread.
const LEAST_GROUPS_PER_PART: usize = 4;

/// Its scans block, so they must not run on the async runtime's own threads.
pub struct StoredTrace {
    runtime: Handle,
    threads: Vec<Thread>,
    names: Names,
    lines: SourceLines,
    intervals: Vec<StoredGroup>,
    calls: Vec<StoredGroup>,
    /// Those of the other events that may hold callers.
    callers: Vec<StoredGroup>,
    waits: Vec<StoredGroup>,
    /// Brings the waits of a replay that is still under way.
    pub coming_waits: Option<Receiver<Vec<StoredGroup>>>,
    /// How many [parts](Trace::parts) it may have.
    pub most_parts: usize,
}

impl StoredTrace {
    /// Only the rows of `threads`, which are in order, will be read.
    pub async fn open(lake: &Lake, entry: &Entry, threads: Vec<Thread>, labels: &[EventLabel]) -> Result<Self> {
        let mut names = Names::default();
        let lines = SourceLines::new(labels, &mut names);
        let mut callers =
            if lines.types().is_empty() { Vec::new() } else { lake.row_groups(entry, &OTHER_EVENTS).await? };
        callers.retain(|group| has_any(group.range("event_type"), lines.types()));
        let intervals = lake.row_groups(entry, &INTERVALS).await?;
        let calls = lake.row_groups(entry, &CALLS).await?;
        let waits = lake.row_groups(entry, &REPLAY_STEPS).await?;
        let runtime = Handle::current();
        Ok(Self { runtime, threads, names, lines, intervals, calls, callers, waits, coming_waits: None, most_parts: 1 })
    }

    /// Cuts these tasks into at most `count` ranges that share few row groups.
    pub fn split(&self, tasks: &RangeInclusive<u32>, count: usize) -> Vec<RangeInclusive<u32>> {
        split(tasks, &Vec::from_iter(self.intervals.iter().map(|group| group.range("task"))), count)
    }

    /// A trace of its own with the intervals of some tasks of the first application.
    pub fn intervals_of(&self, tasks: &RangeInclusive<u32>) -> Self {
        let own = |groups: &[StoredGroup]| groups.iter().filter(|group| group.may_have_tasks(tasks)).cloned().collect();
        let threads = self.threads.iter().filter(|thread| thread.app == 1 && tasks.contains(&thread.task));
        Self {
            runtime: self.runtime.clone(),
            threads: threads.cloned().collect(),
            names: self.names.clone(),
            lines: self.lines.clone(),
            intervals: own(&self.intervals),
            calls: Vec::new(),
            callers: own(&self.callers),
            waits: Vec::new(),
            coming_waits: None,
            most_parts: 1,
        }
    }

    pub fn threads(&self) -> &[Thread] {
        &self.threads
    }
}

impl Trace for StoredTrace {
    type Error = Error;

    fn scan_calls(&mut self, threads: &[u32], visit: &mut dyn FnMut(Rows<Call>)) -> Result<()> {
        let mut wanted = threads.to_vec();
        wanted.sort_unstable();
        let tasks: Vec<u32> = wanted.iter().map(|thread| self.threads[*thread as usize].task).collect();
        let has_task = |group: &&StoredGroup| has_any(group.range("task"), &tasks);
        let groups = Vec::from_iter(self.calls.iter().filter(has_task).cloned());
        let mut callers = CallerFeed::new(&self.runtime, self.callers.iter().filter(has_task));
        for (group, batches) in groups.iter().zip(Scan::new(&self.runtime, groups.clone(), rows::call_columns)) {
            callers.advance(group, &self.threads, &self.lines, |rows| visit(Rows::Callers(&rows)))?;
            for batch in batches? {
                let batch = batch?;
                let mut stretches = by_thread(&batch, &self.threads);
                stretches.retain(|(thread, _)| wanted.binary_search(thread).is_ok());
                if !stretches.is_empty() {
                    visit(Rows::Main(&rows::calls(&batch, &stretches, &mut self.names)));
                }
            }
        }
        Ok(())
    }

    fn follow_intervals(&mut self, span: Span, visit: &mut dyn FnMut(Rows<Interval>, &Names) -> bool) -> Result<()> {
        let groups = Vec::from_iter(self.intervals.iter().filter(|group| touches(group, span)).cloned());
        let is_not_past = |group: &&StoredGroup| *group.range("time_ns").end() >= span.start_ns;
        let mut callers = CallerFeed::new(&self.runtime, self.callers.iter().filter(is_not_past));
        let mut in_order = InOrder::new(self.threads.len(), span);
        for (group, batches) in groups.iter().zip(Scan::new(&self.runtime, groups.clone(), rows::interval_columns)) {
            callers.advance(group, &self.threads, &self.lines, |rows| _ = visit(Rows::Callers(&rows), &self.names))?;
            for batch in batches? {
                let batch = batch?;
                let stretches = Spans::new(&batch).trimmed(by_thread(&batch, &self.threads), span);
                if stretches.is_empty() {
                    continue;
                }
                let stored = rows::intervals(group, &batch, &stretches, &mut self.names);
                let intervals = in_order.arrange(stored, stretches.iter().map(|(_, rows)| rows.len()));
                if !visit(Rows::Main(&intervals), &self.names) {
                    return Ok(());
                }
            }
        }
        visit(Rows::Main(&in_order.finish()), &self.names);
        Ok(())
    }

    fn scan_waits(&mut self, span: Span, visit: &mut dyn FnMut(&[Wait])) -> Result<()> {
        // If none come, the replay has failed, and nobody asks for the result.
        self.waits.extend(self.coming_waits.take().and_then(|coming| coming.recv().ok()).into_iter().flatten());
        let groups = self.waits.iter().filter(|group| touches(group, span)).cloned();
        for batches in Scan::new(&self.runtime, groups, rows::wait_columns) {
            for batch in batches? {
                visit(&rows::waits(&batch?, &mut self.names));
            }
        }
        Ok(())
    }

    fn names(&self) -> &Names {
        &self.names
    }

    fn names_mut(&mut self) -> &mut Names {
        &mut self.names
    }

    fn parts(&self, span: Span) -> Vec<(Range<u32>, Self)> {
        let groups = self.intervals.iter().filter(|group| touches(group, span)).count();
        let count = self.most_parts.min(groups / LEAST_GROUPS_PER_PART);
        let Some((first, last)) = self.threads.first().zip(self.threads.last()) else { return Vec::new() };
        let threads_before = |task: u32| self.threads.partition_point(|thread| thread.task < task) as u32;
        let part = |tasks: &RangeInclusive<u32>| {
            (threads_before(*tasks.start())..threads_before(tasks.end() + 1), self.intervals_of(tasks))
        };
        let ranges = self.split(&(first.task..=last.task), count);
        if ranges.len() > 1 { ranges.iter().map(part).collect() } else { Vec::new() }
    }
}

/// Reads callers no sooner than they are needed, so that few wait for their calls.
struct CallerFeed {
    scan: Scan,
    /// For each row group to come, the earliest time in it or in any later one.
    earliest_ns: VecDeque<i64>,
}

impl CallerFeed {
    fn new<'a>(runtime: &Handle, groups: impl Iterator<Item = &'a StoredGroup>) -> Self {
        let groups: Vec<StoredGroup> = groups.cloned().collect();
        let mut earliest_ns = VecDeque::new();
        for group in groups.iter().rev() {
            let later_ns = earliest_ns.front().copied().unwrap_or(i64::MAX);
            earliest_ns.push_front(later_ns.min(*group.range("time_ns").start()));
        }
        Self { scan: Scan::new(runtime, groups, rows::caller_columns), earliest_ns }
    }

    /// Gives the callers of all that begins in `group`.
    fn advance(
        &mut self,
        group: &StoredGroup,
        threads: &[Thread],
        lines: &SourceLines,
        mut visit: impl FnMut(Vec<Caller>),
    ) -> Result<()> {
        let needed_ns = *group.range("start_ns").end();
        while self.earliest_ns.pop_front_if(|earliest_ns| *earliest_ns <= needed_ns).is_some() {
            for batch in self.scan.next().transpose()?.into_iter().flatten() {
                let batch = batch?;
                visit(rows::callers(&batch, &by_thread(&batch, threads), lines));
            }
        }
        Ok(())
    }
}

fn touches(group: &StoredGroup, span: Span) -> bool {
    *group.range("start_ns").start() <= span.end_ns && *group.range("end_ns").end() >= span.start_ns
}

/// `values` are in order.
fn has_any(range: RangeInclusive<i64>, values: &[u32]) -> bool {
    let first_in_reach = values.partition_point(|value| i64::from(*value) < *range.start());
    values.get(first_in_reach).is_some_and(|value| range.contains(&i64::from(*value)))
}
