//! Advances every task's clock until all have ended.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use poplake_model::cpu::prefetch;
use rustc_hash::FxHashMap;

use super::clocks::{Clocks, Costs, Waited};
use super::deadlock::Repairs;
use crate::link::edge::{Edge, Source};
use crate::link::graph::Graph;
use crate::pace::Pace;
use crate::program::AHEAD;

const TASKS_IN_CACHE: usize = 256;

pub struct Finished<'a> {
    pub clocks: Clocks<'a>,
    pub repairs: Repairs,
}

/// Always ends: a deadlock is broken by dropping a dependence, which the result reports.
pub fn run<'a>(graph: &'a Graph, costs: &impl Costs, pace: Pace) -> Finished<'a> {
    let task_count = graph.program.tasks.len();
    let mut scheduler = Scheduler {
        costs,
        clocks: Clocks::new(graph, pace),
        cursors: vec![Cursor::default(); task_count],
        call_watchers: vec![BinaryHeap::new(); task_count],
        collective_watchers: FxHashMap::default(),
        runnable: graph.program.task_ids().collect(),
    };
    for task in graph.program.task_ids() {
        let entry = scheduler.clocks.timeline.enter_next(task, 0);
        let mut cursor = Cursor::default();
        scheduler.begin_call(task, &mut cursor, 0, entry);
        scheduler.cursors[task as usize] = cursor;
    }
    let mut repairs = Repairs::default();
    scheduler.run_until_all_wait();
    for task in graph.program.task_ids() {
        while !scheduler.clocks.timeline.has_ended(task) {
            scheduler.break_deadlock(task, &mut repairs);
            scheduler.run_until_all_wait();
        }
    }
    Finished { clocks: scheduler.clocks, repairs }
}

/// How far a task has got within its current call.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    edge: usize,
    arrival: usize,
    /// No earlier call is a collective.
    next_arrival_call: u32,
    waited: Waited,
    is_parked: bool,
}

struct Scheduler<'a, 'c, C> {
    costs: &'c C,
    clocks: Clocks<'a>,
    cursors: Vec<Cursor>,
    /// Per task, the (call, waiter) pairs parked on it.
    call_watchers: Vec<BinaryHeap<Reverse<(u32, u32)>>>,
    /// By instance, the tasks parked on it.
    collective_watchers: FxHashMap<u32, Vec<u32>>,
    runnable: VecDeque<u32>,
}

impl<C: Costs> Scheduler<'_, '_, C> {
    fn run_until_all_wait(&mut self) {
        while let Some(task) = self.runnable.pop_front() {
            if self.cursors.len() > TASKS_IN_CACHE {
                self.prefetch_next();
            }
            self.clocks.graph.budget().keep_pace();
            let mut cursor = self.cursors[task as usize];
            self.advance(task, &mut cursor);
            self.cursors[task as usize] = cursor;
            self.wake_watchers(task);
        }
    }

    /// Runs a task until it ends or has to wait.
    #[inline(always)]
    fn advance(&mut self, task: u32, cursor: &mut Cursor) {
        let graph = self.clocks.graph;
        let measured = graph.program.task(task);
        let (calls, edges) = (&measured.calls[..], &graph.edges[task as usize][..]);
        while let Some(&current) = calls.get(cursor.waited.call as usize) {
            let call = cursor.waited.call;
            prefetch(calls, call as usize + AHEAD);
            while let Some(&edge) = edges.get(cursor.edge).filter(|edge| edge.call == call) {
                if self.costs.obeys(graph, task, edge) && !self.pass(task, edge, &mut cursor.waited) {
                    cursor.is_parked = true;
                    return self.park(task, edge);
                }
                cursor.edge += 1;
                prefetch(edges, cursor.edge + AHEAD);
            }
            let exit = self.costs.exit(graph, task, current, cursor.waited);
            let next_ns = calls.get(call as usize + 1).map_or(measured.end_ns, |next| next.entry);
            let timeline = &mut self.clocks.timeline;
            let entry = timeline.enter_after(task, exit, timeline.pace.length_ns(task, current.exit, next_ns, 0));
            prefetch(&timeline.entries[task as usize], call as usize + AHEAD);
            self.begin_call(task, cursor, call + 1, entry);
        }
    }

    /// Makes the current call wait for the edge's release. Returns false if that is not yet known.
    #[inline(always)]
    fn pass(&self, task: u32, edge: Edge, waited: &mut Waited) -> bool {
        let Some(source) = self.clocks.source(edge) else { return false };
        let Some(release) = self.costs.release(&self.clocks, task, edge, source) else { return false };
        waited.until = waited.until.max(release);
        waited.completes_receive |= edge.completes_receive();
        true
    }

    /// Its entry is published before anything is waited for, which lets two `MPI_Sendrecv`s meet.
    #[inline(always)]
    fn begin_call(&mut self, task: u32, cursor: &mut Cursor, call: u32, entry: i64) {
        cursor.waited = Waited { call, entry, until: entry, completes_receive: false, first_edge: cursor.edge };
        if call >= cursor.next_arrival_call {
            (cursor.arrival, cursor.next_arrival_call) = self.arrive(task, cursor.arrival, call, entry);
        }
    }

    /// Counts the task into the collective at `position` among its own, if this is the call of that one.
    /// Returns the position and the call of the next.
    fn arrive(&mut self, task: u32, mut position: usize, call: u32, entry: i64) -> (usize, u32) {
        let arrivals = &self.clocks.graph.collectives.arrivals[task as usize];
        if let Some(arrival) = arrivals.get(position).filter(|arrival| arrival.call == call) {
            position += 1;
            self.clocks.arrive(task, arrival, entry);
            if self.clocks.is_complete(arrival.instance) {
                for waiter in self.collective_watchers.remove(&arrival.instance).unwrap_or_default() {
                    self.wake(waiter);
                }
            }
        }
        (position, arrivals.get(position).map_or(u32::MAX, |next| next.call))
    }

    /// Wakes those that wait for a call which the task has entered.
    fn wake_watchers(&mut self, task: u32) {
        let reached = self.clocks.timeline.reached(task);
        while let Some(&Reverse((awaited_call, waiter))) = self.call_watchers[task as usize].peek()
            && awaited_call < reached
        {
            self.call_watchers[task as usize].pop();
            self.wake(waiter);
        }
    }

    fn park(&mut self, task: u32, edge: Edge) {
        match edge.source() {
            Source::Send { task: peer, call, .. } | Source::Post { task: peer, call } => {
                self.call_watchers[peer as usize].push(Reverse((call, task)))
            }
            Source::Collective(instance) => self.collective_watchers.entry(instance).or_default().push(task),
        }
    }

    fn wake(&mut self, task: u32) {
        if std::mem::take(&mut self.cursors[task as usize].is_parked) {
            self.runnable.push_back(task);
        }
    }

    fn break_deadlock(&mut self, stuck_task: u32, repairs: &mut Repairs) {
        let freed_task = repairs.drop_an_edge(&self.clocks, stuck_task, |task| self.cursors[task as usize].edge);
        self.cursors[freed_task as usize].edge += 1;
        self.wake(freed_task);
    }

    /// With thousands of tasks, one that has waited has left the cache.
    fn prefetch_next(&self) {
        let graph = self.clocks.graph;
        let entries = &self.clocks.timeline.entries;
        if let Some(later) = self.runnable.get(2).map(|task| *task as usize) {
            prefetch(&graph.program.tasks, later);
            prefetch(&graph.edges, later);
            prefetch(entries, later);
            prefetch(&self.cursors, later);
            prefetch(&self.call_watchers, later);
        }
        if let Some(next) = self.runnable.front().map(|task| *task as usize) {
            for ahead in (0..AHEAD / 2).step_by(3) {
                prefetch(&graph.program.tasks[next].calls, entries[next].len() - 1 + ahead);
                prefetch(&graph.edges[next], self.cursors[next].edge + ahead);
                prefetch(&entries[next], entries[next].len() + ahead);
            }
        }
    }
}
