//! Follows what one PE is doing, and tells the flattener.

use poplake_flatten::{Callee, Counter, Flattener, OpenCall};
use poplake_model::{ABSENT, Activity, Anomaly, CallKind, Diagnostics, Doubt, Ending};

use crate::events::{self, RUNTIME_CALLS};
use crate::record::{Change, Chore, Execution};
use crate::sts::Sts;

const IDLE_IN_ENTRY: Anomaly =
    Anomaly::warning("idle_in_entry", Doubt::All, "idle periods begin inside an entry method, and count as idle");
const UNPAIRED: Anomaly =
    Anomaly::note("unpaired_record", Doubt::Regions, "begin or end records have no partner; the next change ends them");
const TRACING_OFF: Anomaly =
    Anomaly::warning("tracing_off", Doubt::All, "stretches were not traced, and count as time that is not useful");
const COUNTER_FELL: Anomaly =
    Anomaly::warning("counter_fell", Doubt::Counters, "counter readings fall during an entry method and were dropped");

const NO_READINGS: [i64; 2] = [ABSENT; 2];

/// Where a PE's rows and complaints go.
pub struct Output<'a> {
    pub flattener: Flattener<'a>,
    pub diagnostics: &'a mut Diagnostics,
}

pub struct Pe<'a> {
    sts: &'a Sts,
    thread: u32,
    now_ns: i64,
    /// The activity whatever is open, while the PE does not exist or is not traced.
    absence: Option<Activity>,
    has_worked: bool,
    entry: Option<Execution>,
    /// By [`Chore`].
    is_open: [bool; 4],
}

impl<'a> Pe<'a> {
    pub fn new(sts: &'a Sts, thread: u32, out: &mut Output) -> Self {
        let absence = Some(Activity::NotCreated);
        let pe = Self { sts, thread, now_ns: 0, absence, has_worked: false, entry: None, is_open: [false; _] };
        pe.show_activity(out);
        pe
    }

    /// Takes the changes in order of time.
    pub fn apply(&mut self, time_ns: i64, change: Change, line: u64, out: &mut Output) {
        // Under +traceoff nothing records that tracing begins switched off.
        if matches!(change, Change::TracingOn) && !self.has_worked && self.absence.is_none() && time_ns > self.now_ns {
            self.stop_tracing(line, out);
            self.show_activity(out);
        }
        self.now_ns = time_ns;
        self.has_worked |= !matches!(change, Change::BeginComputation);
        // The record that switches tracing off can itself fill the buffer.
        let is_flush = matches!(change, Change::Begin(Chore::Flush) | Change::End(Chore::Flush));
        self.absence = self.absence.filter(|absence| is_flush && *absence == Activity::Untraced);
        if !self.change(change, line, out) {
            out.diagnostics.add_at(&UNPAIRED, line);
        }
        self.show_activity(out);
    }

    /// For the rest of the run the PE is gone or, after a cut, unknown.
    pub fn finish(mut self, cut_off: bool, out: &mut Output) {
        self.close_all(Ending::Open, out);
        self.absence = Some(if cut_off { Activity::Untraced } else { Activity::NotCreated });
        self.show_activity(out);
    }

    /// Returns whether the change fits what is open.
    fn change(&mut self, change: Change, line: u64, out: &mut Output) -> bool {
        match change {
            Change::BeginComputation | Change::TracingOn => true,
            Change::EndComputation => {
                self.close_all(Ending::Open, out);
                true
            }
            Change::TracingOff => {
                self.close_all(Ending::Replaced, out);
                self.stop_tracing(line, out);
                true
            }
            Change::BeginEntry(execution) => {
                let had_chores = self.close_chores(&[Chore::Pack, Chore::Unpack, Chore::Idle], Ending::Replaced, out);
                let had_entry = self.close_entry(NO_READINGS, Ending::Replaced, out);
                self.open_entry(execution, out);
                !had_chores && !had_entry
            }
            Change::EndEntry { counters } => {
                let had_chores = self.close_chores(&[Chore::Pack, Chore::Unpack], Ending::Replaced, out);
                self.close_entry(counters, Ending::Exit, out) && !had_chores
            }
            Change::Begin(Chore::Idle) => {
                if self.entry.is_some() {
                    out.diagnostics.add_at(&IDLE_IN_ENTRY, line);
                }
                let had_chores = self.close_chores(&[Chore::Pack, Chore::Unpack, Chore::Idle], Ending::Replaced, out);
                self.open_chore(Chore::Idle, out);
                !had_chores
            }
            Change::Begin(chore) => {
                let was_open = self.close_chores(&[chore], Ending::Replaced, out);
                self.open_chore(chore, out);
                !was_open
            }
            Change::End(chore) => self.close_chores(&[chore], Ending::Exit, out),
        }
    }

    fn show_activity(&self, out: &mut Output) {
        let is_open = |chore: Chore| self.is_open[chore as usize];
        let activity = match self.absence {
            _ if is_open(Chore::Flush) => Activity::Io,
            _ if is_open(Chore::Pack) || is_open(Chore::Unpack) => Activity::DataCopy,
            Some(absence) => absence,
            None if is_open(Chore::Idle) => Activity::Idle,
            None if self.entry.is_some() => Activity::Useful,
            None => Activity::Overhead,
        };
        out.flattener.set_activity(self.thread, self.now_ns, activity);
    }

    fn stop_tracing(&mut self, line: u64, out: &mut Output) {
        self.absence = Some(Activity::Untraced);
        out.diagnostics.add_at(&TRACING_OFF, line);
    }

    fn open_entry(&mut self, execution: Execution, out: &mut Output) {
        out.flattener.restart_counters(self.thread, self.now_ns);
        self.enter(entry_callee(&execution), &self.sts.entries[&execution.entry].name, out);
        self.entry = Some(execution);
    }

    /// Like `close_chores`, returns whether anything was open.
    fn close_entry(&mut self, readings: [i64; 2], ending: Ending, out: &mut Output) -> bool {
        let Some(execution) = self.entry.take() else { return false };
        for counter in [Counter::Instructions, Counter::Cycles] {
            match (execution.counters[counter as usize], readings[counter as usize]) {
                (ABSENT, _) | (_, ABSENT) => {}
                (before, after) if after < before => out.diagnostics.add(&COUNTER_FELL, 1),
                (before, after) => _ = out.flattener.read_counter(self.thread, self.now_ns, counter, after - before),
            }
        }
        out.flattener.end_burst(self.thread, self.now_ns);
        out.flattener.leave(self.thread, self.now_ns, entry_callee(&execution), ending)
    }

    fn open_chore(&mut self, chore: Chore, out: &mut Output) {
        self.is_open[chore as usize] = true;
        if let Some(callee) = chore_callee(chore) {
            self.enter(callee, RUNTIME_CALLS[chore as usize], out);
        }
    }

    fn close_chores(&mut self, chores: &[Chore], ending: Ending, out: &mut Output) -> bool {
        let was_any_open = chores.iter().any(|chore| self.is_open[*chore as usize]);
        for &chore in chores {
            let was_open = std::mem::take(&mut self.is_open[chore as usize]);
            if let Some(callee) = chore_callee(chore).filter(|_| was_open) {
                let is_it = |call: &OpenCall| call.site.value == callee.value;
                out.flattener.leave_where(self.thread, self.now_ns, callee.kind, ending, is_it);
            }
        }
        was_any_open
    }

    fn close_all(&mut self, ending: Ending, out: &mut Output) {
        self.close_chores(&[Chore::Flush, Chore::Pack, Chore::Unpack, Chore::Idle], ending, out);
        self.close_entry(NO_READINGS, ending, out);
    }

    fn enter(&self, callee: Callee, name: &str, out: &mut Output) {
        let entered = out.flattener.enter(self.thread, self.now_ns, callee, || name.to_owned());
        entered.expect("a PE has at most one entry method and three chores open");
    }
}

fn entry_callee(execution: &Execution) -> Callee {
    Callee { event_type: events::ENTRY, value: events::value_of(execution.entry), kind: CallKind::Region }
}

/// Idling is no call.
fn chore_callee(chore: Chore) -> Option<Callee> {
    let kind = match chore {
        Chore::Flush => CallKind::Flush,
        Chore::Pack | Chore::Unpack => CallKind::Runtime,
        Chore::Idle => return None,
    };
    Some(Callee { event_type: events::RUNTIME, value: events::value_of(chore as u32), kind })
}
