//! Builds the replay's input from a run's rows, whether a reader is producing them or the lake holds them.

use poplake_model::{
    ABSENT, Anomaly, Array, Call, CallKind, Dictionary, Doubt, Ending, Interner, Member, MemoryBudget, Message, Place,
    Role, Run, Thread,
};
use rustc_hash::FxHashMap;

use crate::link::graph::Graph;
use crate::program::{CallSite, Collective, MpiCall, Program, Sizes, Task, Transfer};
use crate::rules::Rule;

pub(crate) const NULL_MESSAGE: Anomaly = Anomaly::note(
    "proc_null_message",
    Doubt::None,
    "message records stand for receives from MPI_PROC_NULL and were not replayed",
);

const MAX_CALLS: usize = 1 << 30;
const TRANSFERS_PER_BLOCK: usize = 32_768;

/// The run has more calls or messages than can be numbered.
#[derive(Debug, thiserror::Error)]
#[error("the trace has more than {MAX_CALLS} MPI calls or messages")]
pub struct TooLarge;

/// Keeps the MPI calls and messages of each task's first thread, in the first application.
#[derive(Debug)]
pub struct ProgramBuilder {
    budget: MemoryBudget,
    tasks: Vec<Task>,
    /// Per task, in call order.
    collectives: Vec<Array<Collective>>,
    /// In blocks, each roughly in time order.
    transfers: Vec<Array<Transfer>>,
    sites: Interner<CallSite>,
    pub(crate) null_messages: u64,
    pub(crate) has_calls_on_workers: bool,
}

/// What is needed of a reader's site for each of its calls.
#[derive(Clone, Copy)]
struct KnownSite {
    id: u32,
    is_collective: bool,
    stays_open: bool,
}

impl ProgramBuilder {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self {
            budget: budget.clone(),
            tasks: Vec::new(),
            collectives: Vec::new(),
            transfers: Vec::new(),
            sites: Interner::default(),
            null_messages: 0,
            has_calls_on_workers: false,
        }
    }

    /// Each thread's calls must come in order. Those that are not MPI's are passed over.
    pub fn add_calls(&mut self, threads: &[Thread], calls: &[Call], dictionary: &Dictionary) {
        let mut known_sites = vec![None; dictionary.sites.values().len()];
        for call in calls.iter().filter(|call| dictionary.sites[call.site].kind.is_mpi()) {
            let thread = &threads[call.thread as usize];
            let Some(task) = replayed_task(thread) else {
                self.has_calls_on_workers |= thread.app == 1 && thread.role != Role::Ignored;
                continue;
            };
            let site = *known_sites[call.site as usize].get_or_insert_with(|| self.add_site(dictionary, call.site));
            self.add_call(task as usize, call, site);
        }
    }

    pub fn add_messages(&mut self, threads: &[Thread], messages: &[Message]) {
        for message in messages {
            let Some(sender) = replayed_task(&threads[message.sender as usize]) else { continue };
            let Some(receiver) = replayed_task(&threads[message.receiver as usize]) else { continue };
            if is_from_null_process(message) {
                self.null_messages += 1;
                continue;
            }
            let Message { send_ns, post_ns, receive_ns, bytes, .. } = *message;
            self.add_transfer(Transfer { sender, receiver, send_ns, post_ns, receive_ns, bytes: narrow(bytes) });
        }
    }

    /// Takes from `run` its length, threads, communicators and cuts.
    pub fn link(self, run: &Run, eager_limit: u64) -> Result<Graph, TooLarge> {
        self.check_size()?;
        Ok(self.link_checked(run, eager_limit))
    }

    pub(crate) fn call_count(&self) -> usize {
        self.tasks.iter().map(|task| task.calls.len()).sum()
    }

    pub(crate) fn check_size(&self) -> Result<(), TooLarge> {
        let messages: usize = self.transfers.iter().map(|block| block.len()).sum();
        if self.call_count().max(messages) > MAX_CALLS { Err(TooLarge) } else { Ok(()) }
    }

    /// After [`Self::check_size`].
    pub(crate) fn link_checked(mut self, run: &Run, eager_limit: u64) -> Graph {
        self.set_ends(run);
        let program = Program {
            duration_ns: run.facts.duration_ns,
            communicators: communicators(&run.communicators, self.tasks.len()),
            tasks: self.tasks,
            sites: self.sites.values().to_vec(),
            is_cut: run.is_cut,
            budget: self.budget,
        };
        Graph::link(program, self.collectives, self.transfers, eager_limit)
    }

    fn add_site(&mut self, dictionary: &Dictionary, site: u32) -> KnownSite {
        let site = dictionary.sites[site];
        let operation = site.mpi_operation();
        let rule = if site.kind == CallKind::MpiIo { Rule::FileIo } else { operation.map_or(Rule::Free, Rule::of) };
        let call = dictionary.text(site.name).map(String::from);
        let place = Place { call, region_path: dictionary.path(site.region).map(String::from) };
        KnownSite {
            id: self.sites.intern(&CallSite { operation, rule, place }),
            is_collective: rule.is_collective(),
            stays_open: site.ending == Ending::Open && site.kind == CallKind::Mpi,
        }
    }

    #[inline(always)]
    fn add_call(&mut self, task_index: usize, call: &Call, site: KnownSite) {
        self.make_room_for(task_index);
        let task = &mut self.tasks[task_index];
        if site.is_collective {
            self.collectives[task_index].push(Collective {
                call: task.calls.len() as u32,
                communicator: call.communicator,
                sizes: Sizes { sent: narrow(call.bytes), received: narrow(call.received_bytes) },
                is_root: call.is_root,
                is_empty: call.bytes.max(call.received_bytes) == 0,
            });
        }
        task.ends_in_call |= site.stays_open;
        task.calls.push(MpiCall { entry: call.start_ns, exit: call.end_ns, site: site.id });
    }

    #[inline(always)]
    fn add_transfer(&mut self, transfer: Transfer) {
        match self.transfers.last_mut().filter(|block| block.len() < TRANSFERS_PER_BLOCK) {
            Some(block) => block.push(transfer),
            None => {
                let mut block = self.budget.with_capacity(TRANSFERS_PER_BLOCK);
                block.push(transfer);
                self.transfers.push(block);
            }
        }
    }

    #[inline(always)]
    fn make_room_for(&mut self, task_index: usize) {
        while self.tasks.len() <= task_index {
            self.tasks.push(Task { calls: self.budget.array(), cut_call: None, end_ns: 0, ends_in_call: false });
            self.collectives.push(self.budget.array());
        }
    }

    /// A task ends at its first thread's last record, and not at the end of the trace.
    fn set_ends(&mut self, run: &Run) {
        let cut_ends: FxHashMap<u32, i64> = run.cut_calls.iter().map(|call| (call.task, call.end_ns)).collect();
        for thread in &run.threads {
            let Some(task) = replayed_task(thread) else { continue };
            self.make_room_for(task as usize);
            let task = &mut self.tasks[task as usize];
            task.end_ns = thread.last_record_ns.unwrap_or(0);
            task.cut_call = thread.first_record_ns.zip(cut_ends.get(&thread.task)).map(|(start, end)| start..*end);
        }
    }
}

fn replayed_task(thread: &Thread) -> Option<u32> {
    (thread.app == 1 && thread.thread == 1).then(|| thread.task - 1)
}

fn communicators(members: &[Member], task_count: usize) -> FxHashMap<i64, Vec<u32>> {
    let known_tasks = 1..=task_count as u32;
    let mut communicators: FxHashMap<i64, Vec<u32>> = FxHashMap::default();
    for member in members.iter().filter(|member| member.app == 1 && known_tasks.contains(&member.task)) {
        communicators.entry(member.communicator).or_default().push(member.task - 1);
    }
    for tasks in communicators.values_mut() {
        tasks.sort_unstable();
        tasks.dedup();
    }
    communicators
}

/// A receive from `MPI_PROC_NULL` reports no bytes and the tag `MPI_ANY_TAG`, and tracers record it as a message.
fn is_from_null_process(message: &Message) -> bool {
    message.bytes == 0 && message.tag == i64::from(u32::MAX)
}

/// Tracers wrap sizes to signed 32 bits, so a negative one is 2 GiB or more.
fn narrow(bytes: i64) -> u32 {
    match i32::try_from(bytes) {
        Ok(wrapped) => wrapped as u32,
        Err(_) if bytes == ABSENT => 0,
        Err(_) => u32::try_from(bytes).unwrap_or(u32::MAX),
    }
}
