//! What a thread does, in traces whose state records do not tell.

use poplake_model::{Activity, CallKind, MpiOperation, Role};

use super::state::Shard;
use crate::meanings::Meaning;
use crate::record::Record;
use crate::setting::StateSource;
use crate::task_runtime::Signal;

impl Shard<'_> {
    /// Brings the thread's activity in line with an event that has been applied.
    #[inline(never)]
    pub(super) fn derive_activity(&mut self, record: &Record, meaning: Option<Meaning>) {
        let row = record.row();
        let activity = match (self.setting.source, self.notes(row).role) {
            (StateSource::GpuCalls, Role::Stream) => {
                let activity = self.stream_activity(row);
                self.watch_for_unknown_work(record, meaning, activity);
                activity
            }
            (StateSource::GpuCalls, Role::Host) => self.host_activity(row),
            (StateSource::Tasks, Role::Host) => {
                self.take_signal(record);
                self.task_activity(row)
            }
            _ => return,
        };
        self.flattener.set_activity(row, record.time, activity);
    }

    fn stream_activity(&self, row: u32) -> Activity {
        if self.is_in(row, CallKind::Kernel) {
            Activity::Useful
        } else if self.is_in(row, CallKind::Transfer) {
            Activity::Transfer
        } else {
            Activity::Idle
        }
    }

    fn host_activity(&mut self, row: u32) -> Activity {
        match self.flattener.mpi_call(row).map(|call| call.site.mpi_operation()) {
            Some(operation) if operation.is_some_and(MpiOperation::is_collective) => Activity::Collective,
            Some(_) => Activity::Other,
            None if self.is_in(row, CallKind::GpuApi) => Activity::Other,
            None => Activity::Useful,
        }
    }

    fn task_activity(&mut self, row: u32) -> Activity {
        if let Some(call) = self.flattener.mpi_call(row) {
            return Activity::of_mpi(call.site.mpi_operation());
        }
        let thread = self.notes(row);
        if thread.libraries == 0 { thread.task_activity } else { Activity::Other }
    }

    fn take_signal(&mut self, record: &Record) {
        let runtime = self.setting.task_runtime.as_ref();
        let Some(signal) = runtime.and_then(|runtime| runtime.signals.get(&record.code)) else { return };
        let index = self.index_of(record.row());
        let thread = &mut self.threads[index];
        match (signal, record.value) {
            (Signal::State(_) | Signal::Task, 0) => thread.task_activity = Activity::Idle,
            (Signal::State(known), value) => thread.task_activity = *known.get(&value).unwrap_or(&Activity::Overhead),
            (Signal::Task, _) => thread.task_activity = Activity::Useful,
            (Signal::Library { bit, user_code }, value) if value == 0 || user_code.contains(&value) => {
                thread.libraries &= !bit
            }
            (Signal::Library { bit, .. }, _) => thread.libraries |= bit,
            (Signal::Cpu, 0) => {}
            (Signal::Cpu, cpu) => _ = self.signs.cpus.insert(cpu),
        }
        self.signs.runs_tasks |= thread.task_activity == Activity::Useful;
    }

    /// An event of an unknown type that opens and closes while its stream seems idle is probably work.
    fn watch_for_unknown_work(&mut self, record: &Record, meaning: Option<Meaning>, activity: Activity) {
        let index = self.index_of(record.row());
        let open = &mut self.threads[index].unknown_work;
        match *open {
            _ if activity != Activity::Idle => *open = None,
            None if meaning.is_none() && record.value != 0 => *open = Some((record.code, record.time)),
            Some((event_type, start_ns)) if event_type == record.code && record.value == 0 => {
                self.signs.unknown_stream_ns += record.time - start_ns;
                self.signs.unknown_stream_type = self.signs.unknown_stream_type.max(Some(event_type));
                *open = None;
            }
            _ => {}
        }
    }

    fn is_in(&self, row: u32, kind: CallKind) -> bool {
        self.flattener.open_calls(row).any(|call| call.site.kind == kind)
    }
}
