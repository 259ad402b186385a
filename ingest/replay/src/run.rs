//! Advances every task's ideal clock until all have ended.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use poplake_model::cpu::prefetch;
use rustc_hash::FxHashSet;

use crate::AHEAD;
use crate::edge::{Edge, Source};
use crate::graph::Graph;
use crate::network::Network;
use crate::outcome::Replay;
use crate::rules::Rule;
use crate::spill::Array;

impl Graph {
    /// Always ends: a deadlock is broken by dropping a dependence, which the result reports.
    pub fn run(&self, network: Network) -> Replay<'_> {
        let tasks = &self.program.tasks;
        let mut scheduler = Scheduler {
            replay: Replay {
                graph: self,
                network,
                entries: tasks.iter().map(|task| Array::with_capacity(task.calls.len() + 1)).collect(),
                meetings: vec![Meeting::default(); self.collectives.instances.len()],
                dropped: FxHashSet::default(),
                first_deadlock: None,
            },
            cursors: vec![Cursor::default(); tasks.len()],
            watchers: vec![BinaryHeap::new(); tasks.len()],
            runnable: (0..tasks.len() as u32).collect(),
        };
        for task in 0..tasks.len() as u32 {
            scheduler.enter_next(task, 0);
        }
        let mut unfinished = 0;
        loop {
            while let Some(task) = scheduler.runnable.pop_front() {
                scheduler.prefetch_next();
                scheduler.advance(task);
            }
            while tasks
                .get(unfinished)
                .is_some_and(|task| scheduler.replay.entries[unfinished].len() > task.calls.len())
            {
                unfinished += 1;
            }
            if unfinished == tasks.len() {
                return scheduler.replay;
            }
            scheduler.break_deadlock(unfinished as u32);
        }
    }
}

/// The progress of one collective instance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Meeting {
    arrived: u32,
    /// The last to arrive; of several at one instant, the lowest task.
    last: Binding,
    last_bytes: u32,
    waiting: Vec<u32>,
}

/// The call that an edge waits for: when it began, and when that lets the waiter go on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Binding {
    pub task: u32,
    pub call: u32,
    pub entry: i64,
    pub release: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    pub edge: usize,
    arrival: usize,
    /// The earliest exit that the current call's edges so far allow.
    exit: i64,
    completes_receive: bool,
    parked: bool,
}

pub(crate) struct Scheduler<'a> {
    pub replay: Replay<'a>,
    pub cursors: Vec<Cursor>,
    /// Per task, the (call, waiter) pairs parked on it.
    watchers: Vec<BinaryHeap<Reverse<(u32, u32)>>>,
    runnable: VecDeque<u32>,
}

impl Scheduler<'_> {
    /// With thousands of tasks, one that has waited has left the cache.
    fn prefetch_next(&self) {
        let (graph, entries) = (self.replay.graph, &self.replay.entries);
        if let Some(later) = self.runnable.get(2).map(|task| *task as usize) {
            prefetch(&graph.program.tasks, later);
            prefetch(&graph.edges, later);
            prefetch(entries, later);
            prefetch(&self.cursors, later);
            prefetch(&self.watchers, later);
        }
        if let Some(next) = self.runnable.front().map(|task| *task as usize) {
            for ahead in (0..AHEAD / 2).step_by(3) {
                prefetch(&graph.program.tasks[next].calls, entries[next].len() - 1 + ahead);
                prefetch(&graph.edges[next], self.cursors[next].edge + ahead);
                prefetch(&entries[next], entries[next].len() + ahead);
            }
        }
    }

    /// Runs a task until it ends or has to wait.
    fn advance(&mut self, task: u32) {
        let graph = self.replay.graph;
        let (calls, edges) = (&graph.program.tasks[task as usize].calls, &graph.edges[task as usize]);
        loop {
            let call = self.replay.entries[task as usize].len() as u32 - 1;
            if call as usize == calls.len() {
                return;
            }
            prefetch(calls, call as usize + AHEAD);
            prefetch(&self.replay.entries[task as usize], call as usize + AHEAD);
            while let Some(&edge) = edges.get(self.cursors[task as usize].edge).filter(|edge| edge.call == call) {
                let Some(binding) = self.replay.binding(task, edge) else {
                    return self.park(task, edge);
                };
                let cursor = &mut self.cursors[task as usize];
                cursor.exit = cursor.exit.max(binding.release);
                cursor.completes_receive |= edge.completes_receive();
                cursor.edge += 1;
                prefetch(edges, cursor.edge + AHEAD);
            }
            let cursor = self.cursors[task as usize];
            self.enter_next(task, cursor.exit.max(self.replay.unhindered_exit(task, call, cursor.completes_receive)));
        }
    }

    /// Publishes the next call's entry, or the task's end, before anything is waited for. That lets two
    /// `MPI_Sendrecv`s meet.
    #[inline(always)]
    fn enter_next(&mut self, task: u32, previous_exit: i64) {
        let call = self.replay.entries[task as usize].len() as u32;
        let entry = previous_exit.saturating_add(self.replay.gap_before(task, call));
        self.replay.entries[task as usize].push(entry);
        let cursor = &mut self.cursors[task as usize];
        (cursor.exit, cursor.completes_receive) = (entry, false);

        let collectives = &self.replay.graph.collectives;
        if let Some(arrival) = collectives.arrivals[task as usize].get(cursor.arrival).filter(|next| next.call == call)
        {
            cursor.arrival += 1;
            let meeting = &mut self.replay.meetings[arrival.instance as usize];
            if meeting.arrived == 0 || (entry, Reverse(task)) > (meeting.last.entry, Reverse(meeting.last.task)) {
                (meeting.last, meeting.last_bytes) = (Binding { task, call, entry, release: entry }, arrival.bytes);
            }
            meeting.arrived += 1;
            let instance = &collectives.instances[arrival.instance as usize];
            let members = collectives.groups[instance.group as usize].len();
            if meeting.arrived as usize == members {
                let bytes = instance.root_bytes.unwrap_or(meeting.last_bytes);
                let cost = self.replay.network.collective_ns(instance.value, members, bytes);
                meeting.last.release = meeting.last.entry.saturating_add(cost);
                std::mem::take(&mut meeting.waiting).into_iter().for_each(|waiter| self.wake(waiter));
            }
        }
        while let Some(&Reverse((_, waiter))) = self.watchers[task as usize].peek().filter(|next| next.0.0 <= call) {
            self.watchers[task as usize].pop();
            self.wake(waiter);
        }
    }

    fn park(&mut self, task: u32, edge: Edge) {
        self.cursors[task as usize].parked = true;
        match edge.source() {
            Source::Send { task: peer, call, .. } | Source::Post { task: peer, call } => {
                self.watchers[peer as usize].push(Reverse((call, task)))
            }
            Source::Collective(instance) => self.replay.meetings[instance as usize].waiting.push(task),
        }
    }

    pub fn wake(&mut self, task: u32) {
        if std::mem::take(&mut self.cursors[task as usize].parked) {
            self.runnable.push_back(task);
        }
    }
}

impl Replay<'_> {
    /// `None` while the source has not begun.
    #[inline(always)]
    pub(crate) fn binding(&self, waiter: u32, edge: Edge) -> Option<Binding> {
        let (graph, network) = (self.graph, &self.network);
        let entry = |task: u32, call: u32| self.entries[task as usize].get(call as usize).copied();
        // A blocking receive pays the latency before it posts.
        let posted = |task, call| {
            let latency = if graph.program.rule(task, call) == Rule::Receive { network.latency_ns } else { 0 };
            entry(task, call).map(|entry| entry.saturating_add(latency))
        };
        Some(match edge.source() {
            Source::Send { task, call, post, bytes } => {
                let entry = entry(task, call)?;
                let mut start = entry.saturating_add(network.latency_ns);
                if graph.is_large(bytes) && post <= edge.call {
                    start = start.max(posted(waiter, post)?);
                }
                Binding { task, call, entry, release: start.saturating_add(network.flight_ns(bytes.into())) }
            }
            Source::Post { task, call } => {
                Binding { task, call, entry: entry(task, call)?, release: posted(task, call)? }
            }
            Source::Collective(index) => {
                let meeting = &self.meetings[index as usize];
                let group = graph.collectives.instances[index as usize].group;
                let is_complete = meeting.arrived as usize == graph.collectives.groups[group as usize].len();
                is_complete.then_some(meeting.last)?
            }
        })
    }

    /// When a call would end if it waited for nobody.
    #[inline]
    pub(crate) fn unhindered_exit(&self, task: u32, call: u32, completes_receive: bool) -> i64 {
        let program = &self.graph.program;
        let cost = match program.rule(task, call) {
            Rule::FileIo => program.call(task, call).exit - program.call(task, call).entry,
            rule => self.network.own_cost_ns(rule, completes_receive),
        };
        self.entries[task as usize][call as usize].saturating_add(cost)
    }

    /// The time from the previous call's exit to this call's entry, or to the task's end.
    pub(crate) fn gap_before(&self, task: u32, call: u32) -> i64 {
        let task = &self.graph.program.tasks[task as usize];
        let cut_ns = || task.cut_call.map_or(0, |(start, end)| end - start);
        let from = call.checked_sub(1).map_or_else(cut_ns, |previous| task.calls[previous as usize].exit);
        let to = task.calls.get(call as usize).map_or(task.end_ns, |call| call.entry);
        self.network.compute_ns((to - from).max(0))
    }
}
