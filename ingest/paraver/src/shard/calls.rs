//! Events that enter and leave calls and regions. Each function returns whether `calls` holds the event.

use poplake_flatten::{Callee, Detail, OpenCall};
use poplake_model::{CallKind, CutCall, Ending, MpiOperation, Role};

use super::state::Shard;
use crate::anomalies::STRAY_EXIT;
use crate::meanings::Family;
use crate::names::{call_name, file_name};
use crate::record::{Kind, Record};
use crate::setting::StateSource;
use crate::stop::Stop;

/// Extrae's kinds of descriptor that are no file: socket, pipe and terminal.
const NOT_FILES: std::ops::RangeInclusive<u64> = 2..=4;

impl Shard<'_> {
    /// The five MPI types are one step function: any event of them ends the open call.
    #[inline(never)]
    pub(super) fn mpi_event(&mut self, record: &Record, is_io: bool) -> bool {
        let index = self.index_of(record.row());
        if !self.threads[index].has_mpi_event {
            self.first_mpi_event(record);
        }
        if record.event_value() == 0 {
            return self.mpi_exit(record);
        }
        let is_io = is_io || MpiOperation::from_id(record.value).is_some_and(MpiOperation::is_file_io);
        let callee = callee(record, if is_io { CallKind::MpiIo } else { CallKind::Mpi });
        let labels = self.setting.labels;
        let call = self.flattener.enter_mpi(record.row(), record.time, callee, || call_name(labels, callee));
        self.pending[index][Family::Mpi as usize].hand_to(call);
        true
    }

    /// A new value replaces the old one. In a converted GPU trace every entry has its exit, and they may overlap.
    pub(super) fn step_event(&mut self, record: &Record, kind: CallKind) -> Result<bool, Stop> {
        if record.event_value() == 0 || self.setting.source == StateSource::GpuCalls {
            return self.stack_event(record, kind);
        }
        let callee = callee(record, kind);
        self.flattener.replace(record.row(), record.time, callee, || call_name(self.setting.labels, callee))?;
        self.hand_details(record.row(), kind);
        Ok(true)
    }

    /// A new value nests inside the old one.
    pub(super) fn stack_event(&mut self, record: &Record, kind: CallKind) -> Result<bool, Stop> {
        if record.event_value() == 0 {
            return Ok(self.exit(record, kind));
        }
        let callee = callee(record, kind);
        self.flattener.enter(record.row(), record.time, callee, || call_name(self.setting.labels, callee))?;
        self.hand_details(record.row(), kind);
        Ok(true)
    }

    /// A value without a name only ends the previous one: it is a payload, not a phase.
    pub(super) fn marker_event(&mut self, record: &Record) -> Result<bool, Stop> {
        let labels = self.setting.labels;
        let callee = callee(record, CallKind::Region);
        if record.value == 0 {
            return Ok(self.flattener.leave(record.row(), record.time, callee, Ending::Exit));
        }
        if labels.value(record.code, record.value).is_none() {
            self.flattener.leave(record.row(), record.time, callee, Ending::Replaced);
            return Ok(false);
        }
        self.flattener.replace(record.row(), record.time, callee, || call_name(labels, callee))?;
        Ok(true)
    }

    pub(super) fn fork_event(&mut self, record: &Record) -> Result<bool, Stop> {
        match record.value {
            0 => self.flattener.join(record.row(), record.time),
            _ => self.flattener.fork(record.row(), record.time),
        }
        self.stack_event(record, CallKind::Openmp)
    }

    pub(super) fn parallel_function_event(&mut self, record: &Record) -> Result<bool, Stop> {
        match record.value {
            0 => self.flattener.end_parallel_function(record.row(), record.time),
            _ => self.flattener.begin_parallel_function(record.row(), record.time),
        }
        self.stack_event(record, CallKind::Openmp)
    }

    pub(super) fn detail_event(&mut self, record: &Record, family: Family, detail: Detail) {
        let value = match detail {
            Detail::File => self.flattener.file_id(file_name(self.setting.labels, record.value)),
            Detail::IsFile => (!NOT_FILES.contains(&record.value)).into(),
            // A copy's size goes back to zero at its exit.
            Detail::Bytes if family == Family::Copy && record.value == 0 => return,
            _ => record.value as i64,
        };
        let index = self.index_of(record.row());
        let open = match family {
            Family::Mpi => self.flattener.mpi_call(record.row()),
            Family::Posix => self.flattener.innermost_call(record.row(), CallKind::PosixIo),
            Family::Copy => self.flattener.innermost_call(record.row(), CallKind::Transfer),
        };
        self.pending[index][family as usize].offer(open, record.time, detail, value);
    }

    fn hand_details(&mut self, row: u32, kind: CallKind) {
        let family = match kind {
            CallKind::PosixIo => Family::Posix,
            CallKind::Transfer => Family::Copy,
            _ => return,
        };
        let index = self.index_of(row);
        if let Some(call) = self.flattener.innermost_call(row, kind) {
            self.pending[index][family as usize].hand_to(call);
        }
    }

    #[cold]
    fn first_mpi_event(&mut self, record: &Record) {
        self.notes(record.row()).has_mpi_event = true;
        let thread = &self.setting.layout.threads[record.row() as usize];
        self.signs.has_mpi |= thread.role != Role::Ignored;
        if record.value == 0 && (thread.app, thread.thread) == (1, 1) {
            self.cut_calls.push(CutCall { task: thread.task, end_ns: record.time });
        }
    }

    #[inline(always)]
    fn mpi_exit(&mut self, record: &Record) -> bool {
        let ending = match self.flattener.mpi_call(record.row()) {
            Some(call) if ends(record, call) => Ending::Exit,
            // The next call has begun in the same instant, and has ended the one that this exit is for.
            Some(_) if record.kind() == Kind::PairedExit => return false,
            Some(_) => Ending::Replaced,
            None => {
                self.diagnostics.add(&STRAY_EXIT, 1);
                Ending::Replaced
            }
        };
        if let Some((exchanges, call)) = self.exchanges.as_mut().zip(self.flattener.mpi_call(record.row())) {
            exchanges.complete(record.row(), call, record.time);
        }
        self.flattener.leave_mpi(record.row(), record.time, ending);
        ending == Ending::Exit
    }

    fn exit(&mut self, record: &Record, kind: CallKind) -> bool {
        let closed =
            self.flattener.leave_where(record.row(), record.time, kind, Ending::Exit, |call| ends(record, call));
        if !closed {
            self.diagnostics.add(&STRAY_EXIT, 1);
        }
        closed
    }
}

#[inline(always)]
fn callee(record: &Record, kind: CallKind) -> Callee {
    Callee { event_type: record.code, value: record.value, kind }
}

#[inline(always)]
fn ends(exit: &Record, call: &OpenCall) -> bool {
    let is_its_partner = || exit.value == Record::entry_key(call.start_ns, call.site.value);
    call.site.event_type == exit.code && (exit.kind() != Kind::PairedExit || is_its_partner())
}
