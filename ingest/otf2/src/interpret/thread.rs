//! Applies the events of one thread or stream.

use poplake_flatten::{Callee, Detail, OpenCall};
use poplake_model::{Activity, CallKind, Ending, Error, EventKind, MAX_DEPTH, Result, Role};

use super::location::Location;
use super::output::Output;
use super::readings::Meter;
use super::stack::{Frame, Opened, Stack};
use crate::anomalies::{CROSSED_EXIT, RECORDING_OFF, STRAY_EXIT, UNCLOSED_CALL};
use crate::format::events::{Collective, Event, FileAction};
use crate::format::records::WINDOW_BYTES;
use crate::lookahead::Lookahead;
use crate::messages::requests::{Moment, Requests};
use crate::regions::{Place, Region};
use crate::setting::Setting;
use crate::usage::Builtin;

/// Later than any event.
const NO_FLUSH: i64 = i64::MAX;

/// What a thread changes besides itself.
pub struct Surroundings<'a, 'b> {
    pub out: &'b mut Output<'a>,
    pub requests: Requests<'a>,
}

pub struct Thread<'a> {
    setting: &'a Setting<'a>,
    /// Its index among the run's threads, and its task's among the tasks.
    row: u32,
    task: u32,
    is_stream: bool,
    is_first: bool,
    now_ns: i64,
    stack: Stack<'a>,
    meter: Meter<'a>,
    /// Between the records that begin and end a created thread.
    is_alive: bool,
    is_recording: bool,
    /// While the tracer flushes, when it will be done. Otherwise `NO_FLUSH`.
    pub flush_end_ns: i64,
    /// A stream's open copy.
    copy: Option<Callee>,
    lookahead: Option<Box<Lookahead>>,
}

impl<'a> Thread<'a> {
    pub fn new(setting: &'a Setting, row: u32) -> Self {
        let described = &setting.layout.threads[row as usize];
        Self {
            setting,
            row,
            task: described.task - 1,
            is_stream: described.role == Role::Stream,
            is_first: described.thread == 1,
            now_ns: 0,
            stack: Stack::default(),
            meter: Meter::new(&setting.metrics, row),
            is_alive: false,
            is_recording: true,
            flush_end_ns: NO_FLUSH,
            copy: None,
            lookahead: None,
        }
    }

    /// Applies the location's current event.
    #[inline(always)]
    pub fn apply(&mut self, location: &Location, around: &mut Surroundings) -> Result<()> {
        self.now_ns = location.time_ns;
        let event = match location.file.event() {
            Ok(event) => event,
            Err(cause) => return Err(location.file.damage(cause)),
        };
        match event {
            Event::Enter { region } => self.enter(self.setting.regions.get(region), around.out)?,
            Event::Leave { region } => self.leave(self.setting.regions.get(region), around),
            Event::Message(event) => {
                let moment = self.moment();
                around.requests.apply(event, moment);
                // The call around it has set the activity.
                if moment.call_entry_ns.is_some() {
                    return Ok(());
                }
            }
            Event::Collective(collective) => self.describe_collective(collective, around.out),
            Event::CollectiveStarted { .. } => self.start_collective(around.out)?,
            Event::Metric { class, readings } => self
                .meter
                .read(class, readings, self.now_ns, around.out)
                .map_err(|cause| location.file.damage(cause))?,
            Event::File { handle, action } => self.describe_io(handle, action, around.out),
            Event::Fork => self.fork(around.out)?,
            Event::TeamBegin => self.push(Opened::Team)?,
            Event::Join | Event::TeamEnd => self.close(|opened| !matches!(opened, Opened::Region(..)), around),
            Event::ThreadBegin => {
                self.is_alive = true;
                around.out.usage.has_created_threads |= !self.is_first && !self.is_stream;
            }
            Event::ThreadEnd => self.is_alive = false,
            // A stream's buffer is written by a host thread, and the device goes on meanwhile.
            Event::Flush { end_tick } if !self.is_stream => self.begin_flush(location.ns(end_tick), around.out)?,
            Event::Recording { is_on } => {
                around.out.diagnostics.add(&RECORDING_OFF, u64::from(!is_on));
                self.is_recording = is_on;
            }
            Event::Copy { bytes, is_inbound } if self.is_stream => self.begin_copy(bytes, is_inbound, around.out)?,
            Event::CopyDone => self.end_copy(Ending::Exit, around.out),
            Event::CallingContext => return Err(self.refusal(CALLING_CONTEXTS)),
            Event::Flush { .. } | Event::Copy { .. } | Event::CollectiveDone { .. } | Event::Other => {}
        }
        around.out.flattener.set_activity(self.row, self.now_ns, self.activity());
        Ok(())
    }

    pub fn end_flush(&mut self, time_ns: i64, out: &mut Output) {
        if std::mem::replace(&mut self.flush_end_ns, NO_FLUSH) != NO_FLUSH {
            out.flattener.leave(self.row, time_ns, Builtin::Flush.callee(), Ending::Exit);
            out.flattener.set_activity(self.row, time_ns, self.activity());
        }
    }

    /// The thread's last event closes all that is open.
    pub fn end(&mut self, around: &mut Surroundings) {
        self.end_flush(self.now_ns, around.out);
        self.end_copy(Ending::Open, around.out);
        around.out.diagnostics.add(&UNCLOSED_CALL, self.stack.depth() as u64);
        while self.stack.depth() > 0 {
            self.pop(Ending::Open, around);
        }
        around.out.flattener.set_activity(self.row, self.now_ns, Activity::Idle);
    }

    #[inline(always)]
    fn activity(&self) -> Activity {
        let top = self.stack.top();
        match top {
            _ if self.is_stream && top.is_some_and(Frame::is_in_kernel) => Activity::Useful,
            _ if self.is_stream && self.copy.is_some() => Activity::Transfer,
            _ if self.is_stream => Activity::Idle,
            _ if self.flush_end_ns != NO_FLUSH => Activity::Overhead,
            _ if !self.is_recording => Activity::Untraced,
            Some(top) => top.activity,
            None if self.is_first || self.is_alive => Activity::Useful,
            None => Activity::Idle,
        }
    }

    #[inline(always)]
    fn moment(&self) -> Moment {
        let call_entry_ns = self.stack.top().and_then(|top| top.mpi_entry_ns);
        Moment { thread: self.row, time_ns: self.now_ns, call_entry_ns }
    }

    #[inline(always)]
    fn enter(&mut self, region: &'a Region, out: &mut Output) -> Result<()> {
        let place = if self.is_stream { Place::Stream } else { self.stack.place_on_host(region) };
        self.push(Opened::Region(region, place))?;
        out.usage.count_entry(region, place);
        let callee = region.meaning(place).callee;
        if callee.kind.is_mpi() {
            out.flattener.enter_mpi(self.row, self.now_ns, callee, || region.name.clone());
            return Ok(());
        }
        if callee.event_type == EventKind::ParallelFunction.id() {
            out.flattener.begin_parallel_function(self.row, self.now_ns);
        }
        self.enter_callee(callee, &region.name, out)
    }

    #[inline(always)]
    fn leave(&mut self, region: &Region, around: &mut Surroundings) {
        self.close(|opened| matches!(opened, Opened::Region(open, _) if open.index == region.index), around);
    }

    /// Closes the innermost frame that `is_meant`, and all above it.
    #[inline(always)]
    fn close(&mut self, is_meant: impl Fn(Opened) -> bool, around: &mut Surroundings) {
        let Some(frames_above) = self.stack.frames_above(is_meant) else {
            return around.out.diagnostics.add(&STRAY_EXIT, 1);
        };
        for _ in 0..frames_above {
            around.out.diagnostics.add(&CROSSED_EXIT, 1);
            self.pop(Ending::Replaced, around);
        }
        self.pop(Ending::Exit, around);
    }

    #[inline(always)]
    fn push(&mut self, opened: Opened<'a>) -> Result<()> {
        if self.stack.depth() >= MAX_DEPTH {
            return Err(self.refusal(format!("regions nest deeper than the limit of {MAX_DEPTH}")));
        }
        self.stack.push(opened, self.now_ns);
        Ok(())
    }

    #[inline(always)]
    fn pop(&mut self, ending: Ending, around: &mut Surroundings) {
        let flattener = &mut around.out.flattener;
        match self.stack.pop() {
            Some(Opened::Region(region, place)) => {
                let callee = region.meaning(place).callee;
                if callee.kind.is_mpi() {
                    flattener.leave_mpi(self.row, self.now_ns, ending);
                    return around.requests.end_call(self.row, self.now_ns);
                }
                if callee.event_type == EventKind::ParallelFunction.id() {
                    flattener.end_parallel_function(self.row, self.now_ns);
                }
                flattener.leave(self.row, self.now_ns, callee, ending);
            }
            Some(Opened::Fork) => {
                flattener.join(self.row, self.now_ns);
                flattener.add_event(self.row, self.now_ns, EventKind::Fork.id(), 0);
            }
            Some(Opened::Team) | None => {}
        }
    }

    /// Forks are stored as events, so that `calls` has the regions that were entered, and no more of OpenMP.
    fn fork(&mut self, out: &mut Output) -> Result<()> {
        self.push(Opened::Fork)?;
        let callee = Builtin::Fork.callee();
        out.usage.builtins.insert(Builtin::Fork);
        out.flattener.fork(self.row, self.now_ns);
        out.flattener.add_event(self.row, self.now_ns, callee.event_type, callee.value);
        Ok(())
    }

    fn begin_flush(&mut self, end_ns: i64, out: &mut Output) -> Result<()> {
        if self.flush_end_ns != NO_FLUSH {
            self.flush_end_ns = self.flush_end_ns.max(end_ns);
            return Ok(());
        }
        self.flush_end_ns = end_ns.max(self.now_ns);
        self.enter_builtin(Builtin::Flush, out)
    }

    fn begin_copy(&mut self, bytes: u64, is_inbound: bool, out: &mut Output) -> Result<()> {
        self.end_copy(Ending::Replaced, out);
        let copy = Builtin::Copy { is_inbound, is_hip: self.setting.regions.has_hip };
        self.enter_builtin(copy, out)?;
        self.copy = Some(copy.callee());
        if let Some(call) = out.flattener.innermost_call(self.row, CallKind::Transfer) {
            set_size(call, Detail::Bytes, bytes);
        }
        Ok(())
    }

    fn end_copy(&mut self, ending: Ending, out: &mut Output) {
        if let Some(callee) = self.copy.take() {
            out.flattener.leave(self.row, self.now_ns, callee, ending);
        }
    }

    fn enter_builtin(&self, builtin: Builtin, out: &mut Output) -> Result<()> {
        out.usage.builtins.insert(builtin);
        self.enter_callee(builtin.callee(), builtin.name(), out)
    }

    fn enter_callee(&self, callee: Callee, name: &str, out: &mut Output) -> Result<()> {
        out.flattener.enter(self.row, self.now_ns, callee, || name.to_owned()).map_err(|cause| self.refusal(cause))
    }

    fn describe_collective(&self, collective: Collective, out: &mut Output) {
        let Some(call) = out.flattener.mpi_call(self.row) else { return };
        // MPI may run collectives of its own inside a file call.
        if !collective.moves_data() || call.site.kind != CallKind::Mpi {
            return;
        }
        let communicators = &self.setting.communicators;
        let is_root = collective.root == Collective::CALLER_IS_ROOT
            || communicators.task(collective.communicator, collective.root, self.task) == Some(self.task);
        call.details.set(Detail::Communicator, communicators.stored_id(collective.communicator, self.task));
        call.details.set(Detail::IsRoot, is_root.into());
        set_size(call, Detail::Bytes, collective.sent_bytes);
        set_size(call, Detail::ReceivedBytes, collective.received_bytes);
    }

    fn start_collective(&mut self, out: &mut Output) -> Result<()> {
        if self.lookahead.is_none() {
            let location = Location::open(self.setting, self.location_id(), WINDOW_BYTES)?;
            self.lookahead = location.map(|location| Box::new(Lookahead::new(location.file)));
        }
        if let Some(lookahead) = &mut self.lookahead
            && let Some(collective) = lookahead.next_collective()?
        {
            self.describe_collective(collective, out);
        }
        Ok(())
    }

    /// The record describes the call on top of the stack, if that is an I/O call.
    fn describe_io(&mut self, handle: u32, action: FileAction, out: &mut Output) {
        let Some(Frame { opened: Opened::Region(region, place), io, .. }) = self.stack.top_mut() else { return };
        let file = self.setting.archive.definitions.file_of(handle);
        let file_id = file.map(|name| out.flattener.file_id(name.to_owned()));
        let call = match region.meaning(*place).callee.kind {
            CallKind::MpiIo => out.flattener.mpi_call(self.row),
            CallKind::PosixIo => out.flattener.innermost_call(self.row, CallKind::PosixIo),
            _ => None,
        };
        let Some(call) = call else { return };
        match file_id {
            Some(file_id) => call.details.set(Detail::File, file_id),
            None => call.details.set(Detail::IsFile, 0),
        }
        // MPI's offsets are not recorded, so its files have no position to follow.
        if call.site.kind == CallKind::PosixIo {
            call.details.set(Detail::Descriptor, handle.into());
        }
        match action {
            FileAction::OpenOrClose => {}
            FileAction::Seek { position } => set_size(call, Detail::Offset, position),
            FileAction::Request { bytes } => add_bytes(call, &mut io.requested_bytes, bytes),
            FileAction::Done { bytes } => add_bytes(call, &mut io.done_bytes, bytes),
        }
    }

    fn location_id(&self) -> u64 {
        self.setting.layout.locations[self.row as usize]
    }

    #[cold]
    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(&self.setting.archive.events_path(self.location_id()), cause)
    }
}

const CALLING_CONTEXTS: &str = "the events are calling contexts from stack unwinding or sampling, which poplake does \
    not read; record the run with SCOREP_ENABLE_UNWINDING=false";

/// A size that is undefined, or is a failed call's -1, is left unset.
fn set_size(call: &mut OpenCall, detail: Detail, size: u64) {
    if let Ok(size) = i64::try_from(size) {
        call.details.set(detail, size);
    }
}

/// What was done comes after what was asked for, and so replaces it.
fn add_bytes(call: &mut OpenCall, sum: &mut i64, bytes: u64) {
    if let Ok(bytes) = i64::try_from(bytes) {
        *sum = sum.saturating_add(bytes);
        call.details.set(Detail::Bytes, *sum);
    }
}
