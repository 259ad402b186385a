//! Turns one PE's changes, in order of time, into intervals and calls.

use poplake_model::{
    ABSENT, Anomaly, Batcher, Call, CallKind, Context, Diagnostics, Dictionary, Doubt, Ending, Interval, Name, Region,
    Site, state,
};
use rustc_hash::FxHashMap;

use crate::events::{self, RUNTIME_CALLS};
use crate::record::{Activity, Change};
use crate::sts::Sts;

/// An entry method with more pieces than this has its counters shared among the last ones only.
const MAX_HELD_PIECES: usize = 4096;

const IDLE_IN_ENTRY: Anomaly =
    Anomaly::warning("idle_in_entry", Doubt::All, "idle periods begin inside an entry method, and count as idle");
const UNPAIRED: Anomaly =
    Anomaly::note("unpaired_record", Doubt::Regions, "begin or end records have no partner; the next change ends them");
const TRACING_OFF: Anomaly =
    Anomaly::warning("tracing_off", Doubt::All, "stretches were not traced, and count as time that is not useful");
const COUNTER_FELL: Anomaly =
    Anomaly::warning("counter_fell", Doubt::Counters, "counter readings fall during an entry method and were dropped");

/// The dictionary's numbers for the names that a timeline uses.
pub struct Names {
    entries: FxHashMap<u32, (Name, Region)>,
    runtime: [Name; 3],
}

impl Names {
    pub fn new(sts: &Sts, dictionary: &mut Dictionary) -> Self {
        let runtime = RUNTIME_CALLS.map(|name| dictionary.name(name));
        let entries = sts.entries.iter().map(|(&id, entry)| {
            let name = dictionary.name(&entry.name);
            (id, (name, dictionary.enter(Region::default(), name)))
        });
        Self { entries: entries.collect(), runtime }
    }
}

/// Where a timeline's rows and complaints go.
pub struct Output<'a> {
    pub batcher: Batcher<'a>,
    pub diagnostics: &'a mut Diagnostics,
}

pub struct Timeline<'a> {
    names: &'a Names,
    thread: u32,
    now_ns: i64,
    /// The state whatever is open, while the PE does not exist or is not traced.
    absence: Option<u32>,
    has_worked: bool,
    entry: Option<OpenEntry>,
    /// Flush, pack and unpack, of which the first that is open decides the state.
    runtime: [Option<OpenCall>; 3],
    idle: bool,
    /// Intervals that may still grow, or wait for the counters at the entry method's end.
    held: Vec<Piece>,
    sequence: i64,
}

struct OpenCall {
    site: Site,
    start_ns: i64,
    sequence: i64,
}

struct OpenEntry {
    call: OpenCall,
    counters: [i64; 2],
}

struct Piece {
    context: Context,
    start_ns: i64,
    end_ns: i64,
}

impl<'a> Timeline<'a> {
    pub fn new(names: &'a Names, thread: u32) -> Self {
        Self {
            names,
            thread,
            now_ns: 0,
            absence: Some(state::NOT_CREATED),
            has_worked: false,
            entry: None,
            runtime: [None, None, None],
            idle: false,
            held: Vec::new(),
            sequence: 0,
        }
    }

    pub fn apply(&mut self, time_ns: i64, change: Change, line: u64, out: &mut Output) {
        // Under +traceoff nothing records that tracing begins switched off.
        if matches!(change, Change::TracingOn) && !self.has_worked && self.absence.is_none() && time_ns > self.now_ns {
            self.absence = Some(state::TRACING_DISABLED);
            out.diagnostics.add_at(&TRACING_OFF, line);
        }
        self.advance(time_ns, out);
        let was_absent = self.absence.take();
        self.has_worked |= !matches!(change, Change::BeginComputation);
        let mut paired = true;
        match change {
            Change::BeginComputation | Change::TracingOn => {}
            Change::EndComputation => self.close_all(Ending::Open, out),
            Change::TracingOff => {
                self.close_all(Ending::Replaced, out);
                self.absence = Some(state::TRACING_DISABLED);
                out.diagnostics.add_at(&TRACING_OFF, line);
            }
            Change::BeginEntry(execution) => {
                let was_copying = self.close_copies(out);
                let was_idle = std::mem::take(&mut self.idle);
                let was_in_entry = self.close_entry([ABSENT; 2], Ending::Replaced, out);
                paired = !(was_copying || was_idle || was_in_entry);
                let (name, region) = self.names.entries[&execution.entry];
                let value = events::value_of(execution.entry);
                let site = Site {
                    event_type: events::ENTRY,
                    value,
                    name,
                    kind: CallKind::Region,
                    region,
                    ending: Ending::Exit,
                };
                self.entry = Some(OpenEntry { call: self.open(site), counters: execution.counters });
            }
            Change::EndEntry { counters } => {
                let was_copying = self.close_copies(out);
                let was_in_entry = self.close_entry(counters, Ending::Exit, out);
                paired = was_in_entry && !was_copying;
            }
            Change::Begin(Activity::Idle) => {
                if self.entry.is_some() {
                    out.diagnostics.add_at(&IDLE_IN_ENTRY, line);
                }
                let was_copying = self.close_copies(out);
                let was_idle = std::mem::replace(&mut self.idle, true);
                paired = !(was_copying || was_idle);
            }
            Change::End(Activity::Idle) => paired = std::mem::take(&mut self.idle),
            Change::Begin(activity) => {
                paired = !self.close_runtime(activity, Ending::Replaced, out);
                let site = Site {
                    event_type: events::RUNTIME,
                    value: events::value_of(activity as u32),
                    name: self.names.runtime[activity as usize],
                    kind: if activity == Activity::Flush { CallKind::Flush } else { CallKind::Runtime },
                    region: self.region(),
                    ending: Ending::Exit,
                };
                self.runtime[activity as usize] = Some(self.open(site));
            }
            Change::End(activity) => paired = self.close_runtime(activity, Ending::Exit, out),
        }
        // The record that switches tracing off can itself fill the buffer.
        if matches!(change, Change::End(Activity::Flush) | Change::Begin(Activity::Flush)) {
            self.absence = was_absent.filter(|&state| state == state::TRACING_DISABLED);
        }
        if !paired {
            out.diagnostics.add_at(&UNPAIRED, line);
        }
    }

    /// Fills the rest of the run, in which the PE is gone or, after a cut, unknown.
    pub fn finish(mut self, duration_ns: i64, cut_off: bool, out: &mut Output) {
        self.close_all(Ending::Open, out);
        self.absence = Some(if cut_off { state::TRACING_DISABLED } else { state::NOT_CREATED });
        self.advance(duration_ns, out);
        self.release([ABSENT; 2], out);
    }

    fn region(&self) -> Region {
        self.entry.as_ref().map_or_else(Region::default, |entry| entry.call.site.region)
    }

    fn context(&self) -> Context {
        let plain = |state| Context { state, region: self.region(), ..Context::default() };
        if let Some(OpenCall { site, .. }) = self.runtime.iter().flatten().next() {
            let flushing = site.kind == CallKind::Flush;
            let state = if flushing { state::IO } else { state::DATA_COPY };
            return Context { call: site.name, call_kind: site.kind, flushing, ..plain(state) };
        }
        plain(match self.absence {
            Some(state) => state,
            None if self.idle => state::IDLE,
            None if self.entry.is_some() => state::RUNNING,
            None => state::OVERHEAD,
        })
    }

    fn advance(&mut self, time_ns: i64, out: &mut Output) {
        if time_ns <= self.now_ns {
            return;
        }
        let context = self.context();
        match self.held.last_mut() {
            Some(last) if last.context == context => last.end_ns = time_ns,
            _ => {
                if self.held.len() >= MAX_HELD_PIECES {
                    self.release([ABSENT; 2], out);
                }
                self.held.push(Piece { context, start_ns: self.now_ns, end_ns: time_ns });
            }
        }
        self.now_ns = time_ns;
    }

    /// Writes the held intervals, sharing `counts` among the useful ones by their length.
    /// Each useful one is a whole burst: it ends only where the state or the execution does.
    fn release(&mut self, mut counts: [i64; 2], out: &mut Output) {
        let useful = |piece: &&Piece| piece.context.state == state::RUNNING;
        let mut useful_ns: i64 = self.held.iter().filter(useful).map(|piece| piece.end_ns - piece.start_ns).sum();
        let is_shared = self.held.len() > 1;
        for Piece { mut context, start_ns, end_ns } in self.held.drain(..) {
            let mut counters = [ABSENT; 2];
            if context.state == state::RUNNING {
                for (counter, left) in counts.iter_mut().enumerate().filter(|(_, left)| **left != ABSENT) {
                    let share = i128::from(*left) * i128::from(end_ns - start_ns) / i128::from(useful_ns);
                    counters[counter] = share as i64;
                    *left -= counters[counter];
                    context.prorated |= u8::from(is_shared) << counter;
                }
                useful_ns -= end_ns - start_ns;
            }
            let context = out.batcher.dictionary.contexts.intern(&context);
            out.batcher.intervals.push(Interval { counters, ..Interval::new(self.thread, context, start_ns, end_ns) });
        }
    }

    fn open(&mut self, site: Site) -> OpenCall {
        self.sequence += 1;
        OpenCall { site, start_ns: self.now_ns, sequence: self.sequence }
    }

    fn close(&self, call: OpenCall, ending: Ending, out: &mut Output) {
        let site = out.batcher.dictionary.sites.intern(&Site { ending, ..call.site });
        out.batcher.calls.push(Call::new(self.thread, site, call.start_ns, self.now_ns, call.sequence));
    }

    /// Like the other `close_` methods, returns whether anything was open.
    fn close_entry(&mut self, readings: [i64; 2], ending: Ending, out: &mut Output) -> bool {
        let Some(OpenEntry { call, counters }) = self.entry.take() else {
            self.release([ABSENT; 2], out);
            return false;
        };
        let counts = [0, 1].map(|counter| match (counters[counter], readings[counter]) {
            (ABSENT, _) | (_, ABSENT) => ABSENT,
            (before, after) if after >= before => after - before,
            _ => {
                out.diagnostics.add(&COUNTER_FELL, 1);
                ABSENT
            }
        });
        self.release(counts, out);
        self.close(call, ending, out);
        true
    }

    fn close_runtime(&mut self, activity: Activity, ending: Ending, out: &mut Output) -> bool {
        self.runtime[activity as usize].take().map(|call| self.close(call, ending, out)).is_some()
    }

    fn close_copies(&mut self, out: &mut Output) -> bool {
        let was_packing = self.close_runtime(Activity::Pack, Ending::Replaced, out);
        let was_unpacking = self.close_runtime(Activity::Unpack, Ending::Replaced, out);
        was_packing || was_unpacking
    }

    fn close_all(&mut self, ending: Ending, out: &mut Output) {
        for activity in [Activity::Flush, Activity::Pack, Activity::Unpack] {
            self.close_runtime(activity, ending, out);
        }
        self.close_entry([ABSENT; 2], ending, out);
        self.idle = false;
    }
}
