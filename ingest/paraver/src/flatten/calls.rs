//! Pairs entries with exits.

use poplake_model::{ABSENT, Call, CallKind, Ending, IoCall, MAX_DEPTH, MpiOperation, Region, Role, Site};

use super::threads::OpenCall;
use super::{Shard, Stop};
use crate::anomalies::{STRAY_EXIT, UNCLOSED_CALL};
use crate::meanings::slot;
use crate::names::call_name;
use crate::parse::Record;

impl Shard<'_> {
    /// The five MPI types are one step function. Like the next two, returns whether `calls` holds the event.
    #[inline(never)]
    pub(super) fn mpi_event(&mut self, index: usize, record: &Record, is_io: bool) -> bool {
        let Record { time, value, code, .. } = *record;
        let thread = &mut self.threads[index];
        thread.advance(time, &mut self.out);
        let (task, is_first_event) = (thread.task, !std::mem::replace(&mut thread.has_mpi_event, true));
        let was_open = thread.mpi.is_some();
        let is_exit = value == 0 && thread.mpi.as_ref().is_some_and(|call| call.site.event_type == code);
        if let Some(call) = thread.mpi {
            thread.mpi = None;
            self.close_mpi(index, &call, time, if is_exit { Ending::Exit } else { Ending::Replaced });
        } else if value == 0 {
            self.diagnostics.add(&STRAY_EXIT, 1);
            if is_first_event && index == self.tasks[task].threads.start {
                self.tasks[task].cut_call_end_ns = Some(time);
            }
        }
        if value != 0 {
            let is_io = is_io || MpiOperation::from_id(value).is_some_and(MpiOperation::is_file_io);
            let call = self.open(index, record, if is_io { CallKind::MpiIo } else { CallKind::Mpi });
            self.threads[index].mpi = Some(call);
        }
        self.threads[index].refresh_call();
        if self.threads[index].role != Role::Stream {
            let task = &mut self.tasks[task];
            task.threads_in_mpi = task.threads_in_mpi + u32::from(value != 0) - u32::from(was_open);
            let first = &mut self.threads[task.threads.start];
            if first.timeline.context.task_in_mpi != (task.threads_in_mpi > 0) {
                first.advance(time, &mut self.out);
                first.timeline.context.task_in_mpi = task.threads_in_mpi > 0;
            }
        }
        value != 0 || is_exit
    }

    /// With `on_entry`, an entry ends the open call of its type in that way; without, it nests inside.
    pub(super) fn call_event(
        &mut self,
        index: usize,
        record: &Record,
        kind: CallKind,
        on_entry: Option<Ending>,
    ) -> Result<bool, Stop> {
        self.threads[index].advance(record.time, &mut self.out);
        let ending = if record.value == 0 { Some(Ending::Exit) } else { on_entry };
        let closed = ending.is_some_and(|ending| self.leave(index, record, kind, ending));
        if record.value != 0 {
            self.enter(index, record, kind)?;
        } else if !closed {
            self.diagnostics.add(&STRAY_EXIT, 1);
        }
        self.refresh(index, kind, record);
        Ok(closed || record.value != 0)
    }

    /// A value without a name only ends the previous one: it is a payload, not a phase.
    pub(super) fn marker_event(&mut self, index: usize, record: &Record) -> Result<bool, Stop> {
        if record.value != 0 && self.setting.labels.value(record.code, record.value).is_some() {
            return self.call_event(index, record, CallKind::Region, Some(Ending::Replaced));
        }
        self.threads[index].advance(record.time, &mut self.out);
        let closed = self.leave(
            index,
            record,
            CallKind::Region,
            if record.value == 0 { Ending::Exit } else { Ending::Replaced },
        );
        self.refresh(index, CallKind::Region, record);
        Ok(closed && record.value == 0)
    }

    /// Records the calls that are open at the thread's end. The context keeps them, as Paraver does.
    pub(super) fn abandon_calls(&mut self, index: usize) {
        let thread = &mut self.threads[index];
        let end = thread.end_ns;
        let regions = thread.regions.drain(..).map(|(call, _)| call);
        let open: Vec<OpenCall> = thread.mpi.take().into_iter().chain(thread.calls.drain(..)).chain(regions).collect();
        thread.timeline.context.region = Region::default();
        let is_marker = |call: &OpenCall| {
            self.setting.meanings.by_type.get(&call.site.event_type) == Some(&crate::meanings::Meaning::Marker)
        };
        self.diagnostics.add(&UNCLOSED_CALL, open.iter().filter(|call| !is_marker(call)).count() as u64);
        for call in &open {
            if call.site.kind.is_mpi() {
                self.close_mpi(index, call, end.max(call.start_ns), Ending::Open);
            } else {
                self.close(index, call, end.max(call.start_ns), Ending::Open);
            }
        }
    }

    fn enter(&mut self, index: usize, record: &Record, kind: CallKind) -> Result<(), Stop> {
        let call = self.open(index, record, kind);
        let thread = &mut self.threads[index];
        if thread.calls.len() + thread.regions.len() >= MAX_DEPTH {
            let name = &self.setting.layout.threads[thread.row as usize].name;
            let (code, time) = (record.code, record.time);
            return Err(Stop::Refused(format!(
                "events of type {code} on {name} nest deeper than the limit of {MAX_DEPTH} at {time} ns"
            )));
        }
        if kind == CallKind::Region {
            thread.regions.push((call, Region::default()));
            thread.refresh_regions(thread.regions.len() - 1, &mut self.out.dictionary);
        } else {
            thread.calls.push(call);
        }
        Ok(())
    }

    /// Ends the innermost open call of the record's type, if there is one.
    fn leave(&mut self, index: usize, record: &Record, kind: CallKind, ending: Ending) -> bool {
        let thread = &mut self.threads[index];
        let call = if kind == CallKind::Region {
            thread.regions.iter().rposition(|(call, _)| call.site.event_type == record.code).map(|position| {
                let (call, _) = thread.regions.remove(position);
                thread.refresh_regions(position, &mut self.out.dictionary);
                call
            })
        } else {
            thread
                .calls
                .iter()
                .rposition(|call| call.site.event_type == record.code)
                .map(|position| thread.calls.remove(position))
        };
        call.map(|call| self.close(index, &call, record.time, ending)).is_some()
    }

    fn refresh(&mut self, index: usize, kind: CallKind, record: &Record) {
        let thread = &mut self.threads[index];
        match kind {
            CallKind::Region => {
                let task = thread.task;
                return if index == self.tasks[task].threads.start {
                    self.share_region(task, record.time)
                };
            }
            CallKind::PosixIo => thread.timeline.context.in_posix_io = record.value != 0,
            CallKind::Flush => thread.timeline.context.flushing = record.value == 1,
            _ => {}
        }
        thread.refresh_call();
    }

    #[inline(always)]
    fn open(&mut self, index: usize, record: &Record, kind: CallKind) -> OpenCall {
        let Record { time, value, code: event_type, .. } = *record;
        let thread = &mut self.threads[index];
        let (region, dictionary) = (thread.timeline.context.region, &mut self.out.dictionary);
        let site_id = self.sites.get(&(event_type, value, region)).copied().unwrap_or_else(|| {
            let name = dictionary.name(&call_name(self.setting.labels, kind, event_type, value));
            let id = dictionary.sites.intern(&Site { event_type, value, name, kind, region, ending: Ending::Exit });
            *self.sites.entry((event_type, value, region)).or_insert(id)
        });
        let attributes = match kind {
            CallKind::Mpi | CallKind::MpiIo => thread.mpi_attributes.take(time),
            CallKind::PosixIo => thread.io_attributes.take(time),
            _ => [ABSENT; slot::COUNT],
        };
        thread.entries += 1;
        OpenCall { site: dictionary.sites[site_id], site_id, start_ns: time, sequence: thread.entries, attributes }
    }

    #[inline(always)]
    fn close_mpi(&mut self, index: usize, open: &OpenCall, end_ns: i64, ending: Ending) {
        self.close(index, open, end_ns, ending);
        let thread = &self.threads[index];
        if thread.role == Role::Ignored {
            return;
        }
        let (task, signs) = (&mut self.tasks[thread.task], &mut self.signs);
        signs.mpi_calls += 1;
        match open.site.mpi_operation() {
            Some(MpiOperation::Init) => signs.mpi_init_ns = signs.mpi_init_ns.max(Some(end_ns)),
            Some(MpiOperation::Finalize) => {
                signs.mpi_finalize_ns = Some(signs.mpi_finalize_ns.unwrap_or(i64::MAX).min(open.start_ns))
            }
            _ => {}
        }
        if index != task.threads.start {
            signs.worker_mpi_calls += 1;
        }
    }

    #[inline(always)]
    fn close(&mut self, index: usize, open: &OpenCall, end_ns: i64, ending: Ending) -> Call {
        let thread = &mut self.threads[index];
        let site = if ending == Ending::Exit {
            open.site_id
        } else {
            self.out.dictionary.sites.intern(&Site { ending, ..open.site })
        };
        let attribute = |slot: u8| open.attributes[usize::from(slot)];
        let is_mpi = open.site.kind == CallKind::Mpi;
        let of_mpi = |slot: u8| if is_mpi { attribute(slot) } else { ABSENT };
        let call = Call {
            bytes: attribute(slot::BYTES),
            received_bytes: of_mpi(slot::RECEIVED),
            communicator: of_mpi(slot::COMMUNICATOR),
            is_root: of_mpi(slot::ROOT) == 1,
            ..Call::new(thread.row, site, open.start_ns, end_ns, open.sequence)
        };
        self.out.calls.push(call);
        match open.site.kind {
            CallKind::GpuApi => thread.gpu_call_ns += end_ns - open.start_ns,
            CallKind::MpiIo | CallKind::PosixIo => self.describe_io(index, *open, end_ns, ending),
            _ => {}
        }
        call
    }

    #[inline(never)]
    fn describe_io(&mut self, index: usize, open: OpenCall, end_ns: i64, ending: Ending) {
        let thread = &self.threads[index];
        let name = self.out.dictionary.text(open.site.name).unwrap_or_default();
        let row = &self.setting.layout.threads[thread.row as usize];
        let described = self.tasks[thread.task].files.describe(row, name, &open, end_ns, ending, self.setting.labels);
        let inside_mpi_io = thread.mpi.is_some_and(|call| call.site.kind == CallKind::MpiIo);
        self.out.io_calls.push(IoCall { inside_mpi_io, ..described });
    }
}
