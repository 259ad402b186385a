//! Runtimes whose threads are Running for life, or have no states at all. Events tell when they run a task.

use poplake_model::Activity;
use rustc_hash::FxHashMap;

use crate::labels::{Labels, TypeLabel};
use crate::meanings::OMPSS_THREAD_STATE;

const COMPSS_TASK: u32 = 8_000_000;
pub const COMPSS: &str = "COMPSs";

/// How ovni labels the libraries that a task's body can call into.
const OVNI_LIBRARIES: [&str; 5] =
    ["mpi function", "tampi subsystem", "nodes subsystem", "openmp subsystem", "flushing ovni buffer"];
/// Words in the labels of those values with which a library calls back into the program.
const OVNI_USER_CODE: [&str; 7] =
    ["task: running", "invoke task", "user code", "chunk", "section", "single", "task inline"];

#[derive(Debug)]
pub struct TaskRuntime {
    pub name: &'static str,
    pub signals: FxHashMap<u32, Signal>,
}

/// What an event type says about its thread.
#[derive(Debug)]
pub enum Signal {
    /// By value. Zero is idle, and a value without a label is the runtime's overhead.
    State(FxHashMap<u64, Activity>),
    /// Any value but zero is a task.
    Task,
    /// Any value but zero and those of `user_code` interrupts the task. Each such type has a bit of its own.
    Library { bit: u8, user_code: Vec<u64> },
    /// The CPU that the thread has.
    Cpu,
}

impl TaskRuntime {
    /// The runtime that the `.pcf` declares, if any.
    pub fn find(labels: &Labels) -> Option<Self> {
        Self::ompss(labels).or_else(|| Self::ovni(labels)).or_else(|| Self::compss(labels))
    }

    fn ompss(labels: &Labels) -> Option<Self> {
        let states = states(labels.types.get(&OMPSS_THREAD_STATE)?)?;
        Some(Self { name: "OmpSs", signals: FxHashMap::from_iter([(OMPSS_THREAD_STATE, states)]) })
    }

    fn compss(labels: &Labels) -> Option<Self> {
        let is_declared = labels.of_type(COMPSS_TASK)?.eq_ignore_ascii_case("task");
        is_declared.then(|| Self { name: COMPSS, signals: FxHashMap::from_iter([(COMPSS_TASK, Signal::Task)]) })
    }

    fn ovni(labels: &Labels) -> Option<Self> {
        let mut signals = FxHashMap::default();
        for (&event_type, entry) in &labels.types {
            let label = entry.label.to_lowercase();
            let signal = if label.starts_with("nanos6 subsystem") || label.starts_with("nos-v subsystem") {
                states(entry)
            } else if label.starts_with("thread: cpu affinity") {
                Some(Signal::Cpu)
            } else {
                let library = OVNI_LIBRARIES.iter().position(|start| label.starts_with(start));
                library.map(|position| Signal::Library { bit: 1 << position, user_code: user_code(entry) })
            };
            signals.extend(signal.map(|signal| (event_type, signal)));
        }
        let has_states = signals.values().any(|signal| matches!(signal, Signal::State(_)));
        has_states.then_some(Self { name: "OmpSs-2", signals })
    }
}

/// `None` if no value stands for work.
fn states(entry: &TypeLabel) -> Option<Signal> {
    let activities: FxHashMap<_, _> =
        entry.values().into_iter().map(|(value, label)| (value, activity(label))).collect();
    activities.values().any(|activity| *activity == Activity::Useful).then_some(Signal::State(activities))
}

fn user_code(entry: &TypeLabel) -> Vec<u64> {
    let is_user_code = |label: &str| OVNI_USER_CODE.iter().any(|word| label.to_lowercase().contains(word));
    entry.values().into_iter().filter(|(_, label)| is_user_code(label)).map(|(value, _)| value).collect()
}

fn activity(label: &str) -> Activity {
    let label = label.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| label.contains(word));
    if label == "running" || mentions(&["task: running", "task: in body"]) {
        Activity::Useful
    } else if mentions(&["not created"]) {
        Activity::NotCreated
    } else if mentions(&["idle", "not running", "looking for work", "hungry", "no subsystem"]) {
        Activity::Idle
    } else if mentions(&["synchronization", "blocking", "wait", "lock", "pause"]) {
        Activity::Synchronization
    } else if mentions(&["schedul", "creat", "submit"]) {
        Activity::ForkJoin
    } else if mentions(&["data transfer"]) {
        Activity::DataCopy
    } else {
        Activity::Overhead
    }
}
