//! The replay's input. These arrays are the only memory of an ingest that grows with the trace, hence the packing.

use poplake_model::{ABSENT, Call, Member, Message, Place};
use rustc_hash::FxHashMap;

use crate::rules::Rule;
use crate::spill::Array;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub duration_ns: i64,
    pub tasks: Vec<Task>,
    /// In blocks, each roughly in time order.
    pub transfers: Vec<Array<Transfer>>,
    pub sites: Vec<CallSite>,
    /// Members count from 0.
    pub communicators: FxHashMap<i64, Vec<u32>>,
    /// The trace was cut out of a longer one, so members may have seen different numbers of collectives.
    pub is_cut: bool,
}

/// The MPI calls of a task's first thread, in order.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub calls: Array<MpiCall>,
    pub collectives: Array<Collective>,
    /// Added to each call's `site`, so that tasks read by different workers need no renumbering.
    pub first_site: u32,
    /// The trace begins inside a call, which is free.
    pub cut_call: Option<(i64, i64)>,
    pub end_ns: i64,
    /// The last call has no exit.
    pub ends_in_call: bool,
}

impl Task {
    #[inline(always)]
    pub fn push(&mut self, call: &Call, rule: Rule) {
        if rule.is_collective() {
            let known = |bytes: i64| if bytes == ABSENT { 0 } else { saturate(bytes) };
            self.collectives.push(Collective {
                call: self.calls.len() as u32,
                communicator: call.communicator,
                bytes: known(call.bytes).max(known(call.received_bytes)),
                is_root: call.is_root,
            });
        }
        self.calls.push(MpiCall { entry: call.start_ns, exit: call.end_ns, site: call.site });
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct MpiCall {
    pub entry: i64,
    pub exit: i64,
    pub site: u32,
}

#[derive(Clone, Debug)]
pub struct CallSite {
    pub value: u32,
    pub rule: Rule,
    pub place: Place,
}

impl CallSite {
    pub fn new(value: u64, is_file_io: bool, place: Place) -> Self {
        let value = u32::try_from(value).unwrap_or(0);
        Self { value, rule: if is_file_io { Rule::FileIo } else { Rule::of(value) }, place }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    pub call: u32,
    pub communicator: i64,
    /// The larger of the bytes sent and received.
    pub bytes: u32,
    pub is_root: bool,
}

/// A message between the first threads of two tasks, which count from 0.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct Transfer {
    pub sender: u32,
    pub receiver: u32,
    pub send_ns: i64,
    pub post_ns: i64,
    pub receive_ns: i64,
    pub bytes: u32,
}

impl Transfer {
    /// `None` for the false record that Extrae writes for a receive from `MPI_PROC_NULL`.
    pub fn new(sender: u32, receiver: u32, message: &Message) -> Option<Self> {
        let Message { send_ns, post_ns, receive_ns, bytes, tag, .. } = *message;
        let is_false = bytes == 0 && tag == i64::from(u32::MAX);
        (!is_false).then(|| Self { sender, receiver, send_ns, post_ns, receive_ns, bytes: saturate(bytes) })
    }
}

/// Extrae wraps sizes to signed 32 bits, so a negative one is 2 GiB or more.
fn saturate(bytes: i64) -> u32 {
    i32::try_from(bytes).map_or_else(|_| u32::try_from(bytes).unwrap_or(u32::MAX), |bytes| bytes as u32)
}

impl Program {
    /// Takes the first application's communicators; call it once the tasks are in place.
    pub fn add_communicators(&mut self, members: &[Member]) {
        let known = 1..=self.tasks.len() as u32;
        for member in members.iter().filter(|member| member.app == 1 && known.contains(&member.task)) {
            self.communicators.entry(member.communicator).or_default().push(member.task - 1);
        }
        self.communicators.values_mut().for_each(|members| members.sort_unstable());
    }

    pub(crate) fn site(&self, task: u32, call: u32) -> &CallSite {
        &self.sites[self.site_index(task, call) as usize]
    }

    pub(crate) fn site_index(&self, task: u32, call: u32) -> u32 {
        self.tasks[task as usize].first_site + self.call(task, call).site
    }

    pub(crate) fn call(&self, task: u32, call: u32) -> MpiCall {
        self.tasks[task as usize].calls[call as usize]
    }

    pub(crate) fn rule(&self, task: u32, call: u32) -> Rule {
        self.site(task, call).rule
    }
}
