//! What a shard remembers between records, and how it begins and ends.

use std::ops::Range;

use poplake_flatten::{Flattener, OpenCall, Part};
use poplake_model::tally::TallyPlan;
use poplake_model::{Activity, Batcher, CutCall, Diagnostics, Role, Sink};

use super::details::Pending;
use super::exchanges::Exchanges;
use super::regroup::Regrouper;
use super::signs::Signs;
use crate::anomalies::UNCLOSED_CALL;
use crate::meanings::{Family, Meaning};
use crate::setting::{Setting, StateSource};
use crate::stop::Stop;

pub struct Shard<'a> {
    pub(super) setting: &'a Setting<'a>,
    pub(super) flattener: Flattener<'a>,
    pub(super) regrouper: Option<Regrouper>,
    pub(super) rows: Range<u32>,
    pub(super) threads: Vec<ThreadNotes>,
    /// By thread and [`Family`].
    pub(super) pending: Vec<[Pending; Family::COUNT]>,
    pub(super) exchanges: Option<Exchanges>,
    /// By task: the time of its latest record.
    pub(super) clocks: Vec<i64>,
    pub(super) cut_calls: Vec<CutCall>,
    pub(super) diagnostics: Diagnostics,
    /// Those of the first application.
    pub signs: Signs,
    pub has_records: bool,
}

pub struct ThreadNotes {
    /// Counted inside the shard.
    pub task: u32,
    pub role: Role,
    pub is_first: bool,
    pub has_mpi_event: bool,
    /// Its first record, not counting "not created", and the end of its last.
    pub first_ns: Option<i64>,
    pub last_ns: i64,
    /// What its task runtime last said, and a bit for each library that it is in.
    pub task_activity: Activity,
    pub libraries: u8,
    /// On an idle stream, the type and time of an event that seems to begin something unknown.
    pub unknown_work: Option<(u32, i64)>,
}

pub struct Finished {
    pub part: Part,
    pub threads: Vec<ThreadNotes>,
    pub cut_calls: Vec<CutCall>,
    pub diagnostics: Diagnostics,
}

impl<'a> Shard<'a> {
    pub fn new(setting: &'a Setting<'a>, tasks: Range<usize>, tally: &'a TallyPlan, sink: &'a dyn Sink) -> Self {
        let layout = &setting.layout;
        let tasks = &layout.tasks[tasks];
        let rows = tasks[0].first..tasks[tasks.len() - 1].rows().end;
        let mut threads = Vec::with_capacity(rows.len());
        for (task, members) in (0..).zip(tasks) {
            let notes = |row| ThreadNotes::new(task, layout.threads[row as usize].role, row == members.first);
            threads.extend(members.rows().map(notes));
        }

        let mut out = Batcher::new(sink, &layout.threads).tallying(tally);
        out.dictionary.state_names = setting.labels.states.clone().into_iter().collect();
        let mut flattener = Flattener::new(out);
        flattener.begin_tasks(rows.clone());
        if setting.source == StateSource::GpuCalls {
            let hosts = rows.clone().filter(|row| layout.threads[*row as usize].role == Role::Host);
            hosts.for_each(|row| flattener.set_activity(row, 0, Activity::Useful));
        }

        Self {
            setting,
            flattener,
            regrouper: Regrouper::new(tasks, setting.buffers.waiting_bytes / layout.threads.len()),
            pending: vec![[Pending::NONE; _]; rows.len()],
            exchanges: Exchanges::if_needed(setting.labels),
            rows,
            threads,
            clocks: vec![0; tasks.len()],
            cut_calls: Vec::new(),
            diagnostics: Diagnostics::default(),
            signs: Signs::default(),
            has_records: false,
        }
    }

    /// When its latest record begins.
    pub fn latest_begin_ns(&self) -> i64 {
        self.clocks.iter().copied().max().unwrap_or(0)
    }

    /// Closes what is open, fills every thread up to the trace's end, and writes the remaining rows.
    pub fn finish(mut self, duration_ns: i64) -> Result<Finished, Stop> {
        // A marker's last value holds to the end as a matter of course.
        let meanings = &self.setting.meanings.by_type;
        let lacks_exit = |call: &&OpenCall| meanings.get(&call.site.event_type) != Some(&Meaning::Marker);
        for (row, thread) in self.rows.zip(&mut self.threads) {
            thread.last_ns = thread.last_ns.min(duration_ns);
            self.diagnostics.add(&UNCLOSED_CALL, self.flattener.open_calls(row).filter(lacks_exit).count() as u64);
            self.flattener.end_thread(row, thread.last_ns);
            self.flattener.write_full()?;
        }
        self.flattener.end_tasks(duration_ns)?;
        let part = self.flattener.finish()?;
        Ok(Finished { part, threads: self.threads, cut_calls: self.cut_calls, diagnostics: self.diagnostics })
    }

    #[inline(always)]
    pub(super) fn index_of(&self, row: u32) -> usize {
        (row - self.rows.start) as usize
    }

    #[inline(always)]
    pub(super) fn notes(&mut self, row: u32) -> &mut ThreadNotes {
        let index = self.index_of(row);
        &mut self.threads[index]
    }
}

impl ThreadNotes {
    fn new(task: u32, role: Role, is_first: bool) -> Self {
        Self {
            task,
            role,
            is_first,
            has_mpi_event: false,
            first_ns: None,
            last_ns: 0,
            task_activity: Activity::Idle,
            libraries: 0,
            unknown_work: None,
        }
    }

    #[inline(always)]
    pub fn saw(&mut self, start_ns: i64, end_ns: i64) {
        self.first_ns.get_or_insert(start_ns);
        self.last_ns = self.last_ns.max(end_ns);
    }
}
