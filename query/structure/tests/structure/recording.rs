//! Writes what simulated threads do as a Paraver trace.

use std::fmt::Write;
use std::path::{Path, PathBuf};

pub const IDLE: u32 = 0;
pub const RUNNING: u32 = 1;
pub const FORK_JOIN: u32 = 7;

/// A state, and the event type and value that mark its entry.
pub type Routine = (u32, u32, u32);
pub const SEND: Routine = (4, 50_000_001, 1);
pub const RECV: Routine = (3, 50_000_001, 2);
pub const ISEND: Routine = (10, 50_000_001, 3);
pub const IRECV: Routine = (11, 50_000_001, 4);
pub const WAITALL: Routine = (8, 50_000_001, 6);
pub const BCAST: Routine = (13, 50_000_002, 7);
pub const ALLREDUCE: Routine = (13, 50_000_002, 10);
pub const INIT: Routine = (15, 50_000_003, 31);
pub const FINALIZE: Routine = (15, 50_000_003, 32);
pub const FLUSH: Routine = (12, 40_000_003, 1);
pub const WRITE: Routine = (12, 40_000_004, 2);
pub const UNTRACED: Routine = (14, 40_000_012, 1);
pub const FORK: Routine = (FORK_JOIN, 60_000_001, 3);
pub const FUNCTION: u32 = 60_000_018;
pub const LAUNCH: Routine = (15, 63_000_000, 1);
pub const SYNCHRONIZE: Routine = (5, 63_000_000, 2);
pub const COPY: Routine = (17, 63_000_001, 1);
pub const KERNEL: u32 = 63_000_006;

const LABELS: &str = "EVENT_TYPE\n0 60000018 Executed OpenMP parallel function\nVALUES\n1 stencil\n2 update\n\n\
    EVENT_TYPE\n0 63000000 CUDA library call\nVALUES\n1 cudaLaunchKernel\n2 cudaDeviceSynchronize\n\n\
    EVENT_TYPE\n0 63000001 CUDA memory transfer\nVALUES\n1 HtoD\n\n\
    EVENT_TYPE\n0 63000006 CUDA kernel\nVALUES\n1 stencil\n2 update\n";

#[derive(Clone, Copy, Default)]
pub struct Work {
    pub ns: f64,
    pub instructions: f64,
    pub cycles: f64,
}

/// A clock, and the state that has been open since some earlier time.
#[derive(Default)]
pub struct Thread {
    address: String,
    pub now: i64,
    state: u32,
    since: i64,
    /// Since the last reading; `None` without counters.
    counts: Option<(f64, f64)>,
    lines: Vec<(i64, String)>,
}

impl Thread {
    pub fn new(task: usize, thread: usize, has_counters: bool) -> Self {
        let (address, counts) = (format!("0:1:{}:{}", task + 1, thread + 1), has_counters.then_some((0.0, 0.0)));
        Self { address, counts, state: if thread == 0 { RUNNING } else { IDLE }, ..Self::default() }
    }

    pub fn compute(&mut self, work: Work) {
        self.now += work.ns as i64;
        self.counts =
            self.counts.map(|(instructions, cycles)| (instructions + work.instructions, cycles + work.cycles));
    }

    /// Writes an event, and enters a state.
    pub fn switch(&mut self, state: u32, event_type: u32, value: u32) {
        self.close_state();
        self.state = state;
        let mut line = format!("2:{}:{}:{event_type}:{value}", self.address, self.now);
        if event_type == ALLREDUCE.1 && value > 0 {
            line.push_str(":50100001:8:50100002:8:50100004:1");
        }
        if let Some((instructions, cycles)) = self.counts.as_mut().map(std::mem::take) {
            write!(line, ":42000050:{}:42000059:{}", instructions as i64, cycles as i64).unwrap();
        }
        self.lines.push((self.now, line));
    }

    /// A call that ends `cost_ns` after `ready_ns` at the earliest. Returns its entry and exit.
    pub fn call(&mut self, (state, event_type, value): Routine, ready_ns: i64, cost_ns: i64) -> (i64, i64) {
        self.compute(Work { ns: 200.0, instructions: 100.0, cycles: 400.0 });
        let entry = self.now;
        self.switch(state, event_type, value);
        self.now = entry.max(ready_ns) + cost_ns;
        self.switch(RUNNING, event_type, 0);
        (entry, self.now)
    }

    fn close_state(&mut self) {
        if self.state != IDLE && self.now > self.since {
            self.lines.push((self.since, format!("1:{}:{}:{}:{}", self.address, self.since, self.now, self.state)));
        }
        self.since = self.now;
    }
}

pub struct Recording {
    /// By rank, its threads. With devices, the second is a stream.
    pub ranks: Vec<Vec<Thread>>,
    pub has_devices: bool,
}

impl Recording {
    pub fn length_ns(&self) -> i64 {
        self.ranks.iter().flatten().map(|thread| thread.now).max().unwrap()
    }

    pub fn message(&mut self, (from, sent): (usize, (i64, i64)), (to, received): (usize, (i64, i64)), tag: usize) {
        let [sender, receiver] = [from, to].map(|rank| &self.ranks[rank][0].address);
        let line = format!("3:{sender}:{}:{}:{receiver}:{}:{}:1024:{tag}", sent.0, sent.1, received.0, received.1);
        self.ranks[from][0].lines.push((sent.0, line));
    }

    pub fn write(mut self, folder: &Path) -> PathBuf {
        let (ranks, threads) = (self.ranks.len(), self.ranks[0].len());
        let layout = vec![format!("{threads}:1"); ranks].join(",");
        let members: Vec<String> = (1..=ranks).map(|task| task.to_string()).collect();
        let mut text = format!("#Paraver (01/01/2025 at 12:00):{}_ns:0:1:{ranks}({layout}),1\n", self.length_ns());
        writeln!(text, "c:1:1:{ranks}:{}", members.join(":")).unwrap();
        let mut lines = Vec::new();
        for thread in self.ranks.iter_mut().flatten() {
            thread.close_state();
            lines.append(&mut thread.lines);
        }
        lines.sort_by_key(|(time, _)| *time);
        lines.iter().for_each(|(_, line)| writeln!(text, "{line}").unwrap());

        let mut rows = format!("LEVEL THREAD SIZE {}\n", ranks * threads);
        for (task, thread) in (1..=ranks).flat_map(|task| (1..=threads).map(move |thread| (task, thread))) {
            let is_stream = self.has_devices && thread > 1;
            rows += &if is_stream { format!("CUDA-D{task}.S1\n") } else { format!("THREAD 1.{task}.{thread}\n") };
        }
        for (name, content) in [("run.prv", text.as_str()), ("run.pcf", LABELS), ("run.row", &rows)] {
            std::fs::write(folder.join(name), content).unwrap();
        }
        folder.join("run.prv")
    }
}
