//! Pairs entries with exits. MPI calls replace each other; all other calls and regions nest, or overlap.

use poplake_model::{Batcher, CallKind, Ending, MAX_DEPTH, Region, Role, Site};

use crate::call::{Callee, Details, OpenCall};
use crate::files::io_row;
use crate::flattener::Flattener;
use crate::thread::Seat;

#[derive(Debug, thiserror::Error)]
#[error("events of type {event_type} on {thread} nest deeper than the limit of {MAX_DEPTH} at {time_ns} ns")]
pub struct TooDeep {
    event_type: u32,
    thread: String,
    time_ns: i64,
}

impl Flattener<'_> {
    /// Begins an MPI call, in place of any that is open. `name` is asked only for a new callee.
    #[inline(always)]
    pub fn enter_mpi(
        &mut self,
        thread: u32,
        time_ns: i64,
        callee: Callee,
        name: impl FnOnce() -> String,
    ) -> &mut OpenCall {
        let index = self.advance(thread, time_ns);
        if !self.close_mpi(index, time_ns, Ending::Replaced) {
            self.count_in_mpi(index, time_ns, 1);
        }
        let call = self.open(index, time_ns, callee, name);
        let state = &mut self.threads[index];
        state.timeline.context.call = call.site.name;
        state.timeline.context.call_kind = call.site.kind;
        state.mpi.insert(call)
    }

    /// Returns whether an MPI call was open.
    #[inline(always)]
    pub fn leave_mpi(&mut self, thread: u32, time_ns: i64, ending: Ending) -> bool {
        let index = self.advance(thread, time_ns);
        let was_open = self.close_mpi(index, time_ns, ending);
        if was_open {
            self.threads[index].refresh_call();
            self.count_in_mpi(index, time_ns, -1);
        }
        was_open
    }

    /// Begins a user region, or a call other than MPI's. `name` is asked only for a new callee.
    pub fn enter(
        &mut self,
        thread: u32,
        time_ns: i64,
        callee: Callee,
        name: impl FnOnce() -> String,
    ) -> Result<(), TooDeep> {
        let index = self.advance(thread, time_ns);
        if self.threads[index].calls.len() + self.threads[index].regions.len() >= MAX_DEPTH {
            let thread = self.out.threads()[thread as usize].name.clone();
            return Err(TooDeep { event_type: callee.event_type, thread, time_ns });
        }
        let call = self.open(index, time_ns, callee, name);
        let state = &mut self.threads[index];
        if callee.kind == CallKind::Region {
            state.push_region(call, &mut self.out.dictionary);
            self.share_region(index, time_ns);
        } else {
            state.calls.push(call);
            state.refresh_call_of(callee.kind);
        }
        Ok(())
    }

    /// As `enter`, in place of the innermost open call or region of the callee's type.
    pub fn replace(
        &mut self,
        thread: u32,
        time_ns: i64,
        callee: Callee,
        name: impl FnOnce() -> String,
    ) -> Result<(), TooDeep> {
        let index = self.advance(thread, time_ns);
        if let Some(call) = self.take(index, callee.kind, |call| call.site.event_type == callee.event_type) {
            self.close(index, &call, time_ns, Ending::Replaced);
        }
        self.enter(thread, time_ns, callee, name)
    }

    /// Ends the innermost open call or region of the callee's kind and type, whatever its value.
    /// Returns whether there was one.
    pub fn leave(&mut self, thread: u32, time_ns: i64, callee: Callee, ending: Ending) -> bool {
        self.leave_where(thread, time_ns, callee.kind, ending, |call| call.site.event_type == callee.event_type)
    }

    /// Ends the innermost open call or region of a kind that `is_meant`, for those that overlap without nesting.
    pub fn leave_where(
        &mut self,
        thread: u32,
        time_ns: i64,
        kind: CallKind,
        ending: Ending,
        is_meant: impl Fn(&OpenCall) -> bool,
    ) -> bool {
        let index = self.advance(thread, time_ns);
        let Some(call) = self.take(index, kind, is_meant) else { return false };
        if kind == CallKind::Region {
            self.share_region(index, time_ns);
        }
        self.close(index, &call, time_ns, ending);
        true
    }

    /// Stores what is open at a thread's last record as never ended. Its later intervals keep the call, as Paraver
    /// shows it, but not the regions.
    pub fn end_thread(&mut self, thread: u32, time_ns: i64) {
        let index = self.advance(thread, time_ns);
        if let Some(call) = self.threads[index].mpi {
            self.close_mpi(index, time_ns.max(call.start_ns), Ending::Open);
        }
        let state = &mut self.threads[index];
        state.timeline.context.region = Region::default();
        let regions = std::mem::take(&mut state.regions).into_iter().map(|region| region.call);
        for call in std::mem::take(&mut state.calls).into_iter().chain(regions) {
            self.close(index, &call, time_ns.max(call.start_ns), Ending::Open);
        }
    }

    /// The open MPI call, whose details may still be set.
    #[inline(always)]
    pub fn mpi_call(&mut self, thread: u32) -> Option<&mut OpenCall> {
        let index = self.index_of(thread);
        self.threads[index].mpi.as_mut()
    }

    /// The innermost open call of a kind other than MPI and regions, whose details may still be set.
    #[inline]
    pub fn innermost_call(&mut self, thread: u32, kind: CallKind) -> Option<&mut OpenCall> {
        let index = self.index_of(thread);
        self.threads[index].calls.iter_mut().rfind(|call| call.site.kind == kind)
    }

    /// All that is open on a thread, regions included.
    pub fn open_calls(&self, thread: u32) -> impl Iterator<Item = &OpenCall> {
        let state = &self.threads[self.index_of(thread)];
        state.mpi.iter().chain(&state.calls).chain(state.regions.iter().map(|region| &region.call))
    }

    /// The value of [`crate::Detail::File`] for a file's name.
    pub fn file_id(&mut self, name: String) -> i64 {
        self.file_names.intern(&name).into()
    }

    #[inline(always)]
    fn open(&mut self, index: usize, start_ns: i64, callee: Callee, name: impl FnOnce() -> String) -> OpenCall {
        let region = self.threads[index].timeline.context.region;
        let key = (callee.event_type, callee.value, region);
        let hint = callee.event_type ^ (callee.value as u32) << 4 ^ region.number() << 16;
        let is_meant = |site: &Site| (site.event_type, site.value, site.region) == key && site.ending == Ending::Exit;
        let site_id = self.out.dictionary.sites.find_hinted(hint, is_meant).unwrap_or_else(|| {
            let id = self.sites.get(&key).copied().unwrap_or_else(|| self.add_site(callee, region, &name()));
            self.out.dictionary.sites.remember(hint, id);
            id
        });
        let state = &mut self.threads[index];
        state.entries += 1;
        let site = self.out.dictionary.sites[site_id];
        OpenCall { site, site_id, start_ns, sequence: state.entries, details: Details::NONE }
    }

    fn take(&mut self, index: usize, kind: CallKind, is_meant: impl Fn(&OpenCall) -> bool) -> Option<OpenCall> {
        let state = &mut self.threads[index];
        if kind == CallKind::Region {
            let position = state.regions.iter().rposition(|region| is_meant(&region.call))?;
            return Some(state.remove_region(position, &mut self.out.dictionary));
        }
        let position = state.calls.iter().rposition(is_meant)?;
        let call = state.calls.remove(position);
        state.refresh_call_of(kind);
        Some(call)
    }

    #[cold]
    fn add_site(&mut self, Callee { event_type, value, kind }: Callee, region: Region, name: &str) -> u32 {
        let dictionary = &mut self.out.dictionary;
        let name = dictionary.name(name);
        let id = dictionary.sites.intern(&Site { event_type, value, name, kind, region, ending: Ending::Exit });
        self.sites.insert((event_type, value, region), id);
        id
    }

    /// Returns whether a call was open.
    #[inline(always)]
    fn close_mpi(&mut self, index: usize, end_ns: i64, ending: Ending) -> bool {
        let thread = self.thread_of(index);
        let state = &mut self.threads[index];
        let Some(call) = &state.mpi else { return false };
        store(call, thread, end_ns, ending, &mut self.out);
        if state.role != Role::Ignored {
            self.signs.add_mpi_call(call, end_ns, state.seat != Seat::Worker);
        }
        if call.site.kind == CallKind::Mpi {
            state.mpi = None;
        } else if let Some(call) = state.mpi.take() {
            self.add_io_call(index, call, end_ns, ending);
        }
        true
    }

    #[inline(always)]
    fn close(&mut self, index: usize, call: &OpenCall, end_ns: i64, ending: Ending) {
        store(call, self.thread_of(index), end_ns, ending, &mut self.out);
        match call.site.kind {
            CallKind::GpuApi => self.threads[index].gpu_call_ns += end_ns - call.start_ns,
            CallKind::MpiIo | CallKind::PosixIo => self.add_io_call(index, *call, end_ns, ending),
            _ => {}
        }
    }

    #[inline(never)]
    fn add_io_call(&mut self, index: usize, call: OpenCall, end_ns: i64, ending: Ending) {
        let thread = &self.out.threads()[self.thread_of(index) as usize];
        let name = self.out.dictionary.text(call.site.name).unwrap_or_default();
        let mut row = io_row(thread, name, &call, end_ns, ending);
        let state = &self.threads[index];
        row.inside_mpi_io = state.mpi.is_some_and(|outer| outer.site.kind == CallKind::MpiIo);
        self.tasks[state.task].files.follow(&mut row, &call.details, &self.file_names);
        self.out.io_calls.push(row);
    }

    /// Keeps `task_in_mpi` true on the first thread while any host thread is in MPI.
    #[inline(always)]
    fn count_in_mpi(&mut self, index: usize, time_ns: i64, change: i32) {
        let state = &mut self.threads[index];
        if state.role == Role::Stream {
            return;
        }
        if state.seat == Seat::Alone {
            state.timeline.context.task_in_mpi = change > 0;
            return;
        }
        let task = &mut self.tasks[state.task];
        task.threads_in_mpi = task.threads_in_mpi.wrapping_add_signed(change);
        let first = &mut self.threads[task.threads.start];
        if first.timeline.context.task_in_mpi != (task.threads_in_mpi > 0) {
            first.advance(time_ns, &mut self.out);
            first.timeline.context.task_in_mpi = task.threads_in_mpi > 0;
        }
    }
}

#[inline(always)]
fn store(call: &OpenCall, thread: u32, end_ns: i64, ending: Ending, out: &mut Batcher) {
    let site_id = match ending {
        Ending::Exit => call.site_id,
        _ => out.dictionary.sites.intern(&Site { ending, ..call.site }),
    };
    out.calls.push(call.row(thread, site_id, end_ns));
}
