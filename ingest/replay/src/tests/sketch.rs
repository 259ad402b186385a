//! Small runs, written by hand.

use poplake_model::{
    Call, CallKind, Dictionary, Facts, Member, MemoryBudget, Message, MpiOperation, Run, Site, Thread,
};

use crate::builder::ProgramBuilder;
use crate::link::graph::{DEFAULT_EAGER_LIMIT, Graph};

pub const SMALL: u32 = 8;
pub const LARGE: u32 = 65_536;

/// An operation with its entry and exit.
pub type SketchedCall = (MpiOperation, i64, i64);

/// Collectives are on the world, move 1000 bytes each way, and have the last task as their root.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    pub tasks: Vec<SketchedTask>,
    pub messages: Vec<Message>,
    pub is_cut: bool,
}

#[derive(Clone, Debug, Default)]
pub struct SketchedTask {
    pub calls: Vec<SketchedCall>,
    pub end_ns: i64,
}

impl Sketch {
    pub fn task(mut self, calls: &[SketchedCall], end_ns: i64) -> Self {
        self.tasks.push(SketchedTask { calls: calls.to_vec(), end_ns });
        self
    }

    /// From a task (counted from 0) at a time, to a task that posts and then receives it.
    pub fn message(mut self, from: (u32, i64), to: (u32, i64, i64), bytes: u32) -> Self {
        let (sender, send_ns) = from;
        let (receiver, post_ns, receive_ns) = to;
        let bytes = bytes.into();
        self.messages.push(Message { sender, receiver, send_ns, sent_ns: send_ns, post_ns, receive_ns, bytes, tag: 0 });
        self
    }

    pub fn graph(&self) -> Graph {
        let run = self.run();
        let mut dictionary = Dictionary::default();
        let mut calls = Vec::new();
        for (thread, task) in (0..).zip(&self.tasks) {
            let is_root = thread as usize == self.tasks.len() - 1;
            for &(operation, entry, exit) in &task.calls {
                let name = dictionary.name(&operation.name());
                let site = Site { value: operation.id(), name, kind: CallKind::Mpi, ..Site::default() };
                let call = Call::new(thread, dictionary.sites.intern(&site), entry, exit, 0);
                calls.push(Call { communicator: 1, bytes: 1000, received_bytes: 1000, is_root, ..call });
            }
        }
        let mut builder = ProgramBuilder::new(&MemoryBudget::default());
        builder.add_calls(&run.threads, &calls, &dictionary);
        builder.add_messages(&run.threads, &self.messages);
        builder.link(&run, DEFAULT_EAGER_LIMIT).unwrap()
    }

    pub fn ideal_ns(&self) -> i64 {
        self.graph().ideal().runtime_ns()
    }

    fn run(&self) -> Run {
        let numbered = (1..).zip(&self.tasks);
        let thread = |(task, sketched): (u32, &SketchedTask)| Thread {
            last_record_ns: Some(sketched.end_ns),
            ..Thread::host(task, 1, String::new())
        };
        Run {
            facts: Facts { duration_ns: self.tasks.iter().map(|task| task.end_ns).max().unwrap(), ..Facts::default() },
            threads: numbered.clone().map(thread).collect(),
            communicators: numbered.map(|(task, _)| Member { app: 1, communicator: 1, task }).collect(),
            is_cut: self.is_cut,
            ..Run::default()
        }
    }
}
