//! Simulates iterative programs into which causes are planted.
//!
//! Every random number follows from the seed and its place in the program, so the same program can be run again
//! with one cause removed, and the difference is what that cause cost.

use std::hash::{DefaultHasher, Hash, Hasher};

use poplake_results::structure::Cause;

use crate::recording::*;

const ITERATION_NS: f64 = 10e6;
/// The shares of an iteration's two phases, and their IPCs.
const PHASES: [(f64, f64); 2] = [(0.7, 2.0), (0.3, 1.0)];
const GHZ: f64 = 2.5;
const CALL_NS: i64 = 1000;
const LATENCY_NS: f64 = 5000.0;
/// The tracer flushes, and files are written, once in so many iterations.
const RHYTHM: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    /// Neighbours exchange, and all meet in each iteration.
    Mpi,
    /// Only neighbours exchange.
    MpiWithoutCollectives,
    Openmp,
    Hybrid,
    Gpu,
}

#[derive(Clone, Copy, Debug)]
pub struct Plant {
    pub cause: Cause,
    /// Roughly what it costs, as a fraction of the healthy loop.
    pub size: f64,
    /// The program is as it would be once the cause is put right.
    pub is_removed: bool,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub model: Model,
    pub ranks: usize,
    pub threads: usize,
    pub iterations: usize,
    pub has_counters: bool,
    /// Each burst's length varies by up to this fraction.
    pub jitter: f64,
    /// How many times the usual work each thread has.
    pub load: f64,
    pub plants: Vec<Plant>,
    pub seed: u64,
}

impl Program {
    pub fn run(&self) -> Recording {
        let rank = |task| (0..self.threads).map(|thread| Thread::new(task, thread, self.has_counters)).collect();
        let mut run = Recording { ranks: (0..self.ranks).map(rank).collect(), has_devices: self.model == Model::Gpu };
        let loop_ns = self.iterations as f64 * ITERATION_NS;
        self.meet(&mut run, INIT);
        self.on_all(&mut run, |first| first.compute(plain(self.size(Cause::StartUp) * loop_ns)));
        for iteration in 0..self.iterations {
            self.iterate(&mut run, iteration);
            if iteration == self.iterations / 2 && self.size(Cause::Untraced) > 0.0 {
                self.on_all(&mut run, |first| {
                    _ = first.call(UNTRACED, 0, (self.size(Cause::Untraced) * loop_ns) as i64)
                });
            }
        }
        self.meet(&mut run, FINALIZE);
        run
    }

    /// The rank and the thread that a lasting cause is planted on.
    pub fn victim(&self, cause: Cause) -> (usize, usize) {
        let offset = usize::from(cause == Cause::UnevenSpeed);
        let index = (self.seed as usize + offset) % (self.ranks * self.threads);
        (index / self.threads, index % self.threads)
    }

    fn plant(&self, cause: Cause) -> Option<&Plant> {
        self.plants.iter().find(|plant| plant.cause == cause)
    }

    fn size(&self, cause: Cause) -> f64 {
        self.plant(cause).filter(|plant| !plant.is_removed).map_or(0.0, |plant| plant.size)
    }

    /// From 0 to 1.
    fn random(&self, place: impl Hash) -> f64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, place).hash(&mut hasher);
        hasher.finish() as f64 / u64::MAX as f64
    }

    fn on_all(&self, run: &mut Recording, act: impl Fn(&mut Thread)) {
        run.ranks.iter_mut().for_each(|threads| act(&mut threads[0]));
    }

    fn iterate(&self, run: &mut Recording, iteration: usize) {
        self.serial_part(run);
        self.phase(run, iteration, 0);
        self.exchange(run);
        self.chain(run);
        self.phase(run, iteration, 1);
        let rare_ns = |cause| (self.size(cause) * ITERATION_NS * RHYTHM as f64) as i64;
        if iteration % RHYTHM == 1 && rare_ns(Cause::Tracer) > 0 {
            run.ranks[iteration % self.ranks][0].call(FLUSH, 0, rare_ns(Cause::Tracer));
        }
        if iteration % RHYTHM == 3 && rare_ns(Cause::Io) > 0 {
            let writers = if self.seed.is_multiple_of(2) { 1 } else { self.ranks };
            run.ranks[..writers].iter_mut().for_each(|threads| _ = threads[0].call(WRITE, 0, rare_ns(Cause::Io)));
        }
        if self.model != Model::MpiWithoutCollectives {
            self.meet(run, ALLREDUCE);
        }
    }

    /// On the first thread of each rank or, without threads, on the first rank.
    fn serial_part(&self, run: &mut Recording) {
        let Some(plant) = self.plant(Cause::SerialCode) else { return };
        let team = if self.threads > 1 { self.threads } else { self.ranks };
        let serial_ns = plant.size * ITERATION_NS * team as f64 / (team - 1) as f64;
        if plant.is_removed {
            self.on_all(run, |first| first.compute(plain(serial_ns / team as f64)));
        } else if self.threads > 1 {
            self.on_all(run, |first| first.compute(plain(serial_ns)));
        } else {
            run.ranks[0][0].compute(plain(serial_ns));
        }
        if self.threads == 1 {
            self.meet(run, BCAST);
        }
    }

    fn phase(&self, run: &mut Recording, iteration: usize, phase: usize) {
        for (rank, threads) in run.ranks.iter_mut().enumerate() {
            let work = |thread| self.work(iteration, phase, (rank, thread));
            match self.model {
                Model::Mpi | Model::MpiWithoutCollectives => threads[0].compute(work(0)),
                Model::Openmp | Model::Hybrid => self.parallel_region(threads, phase, work),
                Model::Gpu => self.offload(threads, phase, work(0)),
            }
        }
    }

    fn work(&self, iteration: usize, phase: usize, thread: (usize, usize)) -> Work {
        let (share, ipc) = PHASES[phase];
        let all = (self.ranks * self.threads) as f64;
        let in_first_phase = |size: f64| if phase == 0 { size / share } else { 0.0 };
        let is_victim = |cause| f64::from(self.victim(cause) == thread);
        let extra = self.plant(Cause::UnevenWork).map_or(0.0, |plant| {
            let own = if plant.is_removed { 1.0 / all } else { is_victim(Cause::UnevenWork) };
            in_first_phase(plant.size) * own * all / (all - 1.0)
        });
        let amount = self.load * (1.0 + extra + in_first_phase(self.size(Cause::MoreInstructions)));
        let stalls = 1.0
            + self.size(Cause::UnevenSpeed) * is_victim(Cause::UnevenSpeed)
            + in_first_phase(self.size(Cause::LowerIpc));
        let jitter = 1.0 + self.jitter * (2.0 * self.random((iteration, phase, thread)) - 1.0);
        let full_speed_ns = share * ITERATION_NS * amount * stalls * jitter;
        Work {
            ns: full_speed_ns * (1.0 + self.size(Cause::LowerFrequency)) + self.noise_ns(iteration, phase, thread),
            instructions: share * ITERATION_NS * amount * GHZ * ipc,
            cycles: full_speed_ns * GHZ,
        }
    }

    /// One iteration in four has a long burst, on any thread and in any phase.
    fn noise_ns(&self, iteration: usize, phase: usize, (rank, thread): (usize, usize)) -> f64 {
        let pick = |what: &str, among: usize| (self.random((what, iteration / 4)) * among as f64) as usize;
        let picked = (pick("iteration", 4), pick("phase", 2), pick("rank", self.ranks), pick("thread", self.threads));
        if picked == (iteration % 4, phase, rank, thread) { 4.0 * self.size(Cause::Noise) * ITERATION_NS } else { 0.0 }
    }

    fn parallel_region(&self, threads: &mut [Thread], phase: usize, work: impl Fn(usize) -> Work) {
        let overhead_ns = 2000 + (self.size(Cause::ThreadingOverhead) * ITERATION_NS / 4.0) as i64;
        threads[0].compute(plain(5000.0));
        threads[0].switch(FORK.0, FORK.1, FORK.2);
        let start_ns = threads[0].now + overhead_ns;
        for (number, thread) in threads.iter_mut().enumerate() {
            thread.now = start_ns;
            thread.switch(RUNNING, FUNCTION, phase as u32 + 1);
            thread.compute(work(number));
            thread.switch(if number == 0 { FORK_JOIN } else { IDLE }, FUNCTION, 0);
        }
        threads[0].now = threads.iter().map(|thread| thread.now).max().unwrap() + overhead_ns;
        threads[0].switch(RUNNING, FORK.1, 0);
    }

    fn offload(&self, threads: &mut [Thread], phase: usize, work: Work) {
        let [host, stream] = threads else { unreachable!("a host and its stream") };
        host.compute(plain(self.size(Cause::HostBound) * ITERATION_NS / 2.0));
        stream.now = host.call(LAUNCH, 0, 5000).1;
        if phase == 0 && self.size(Cause::DeviceTransfers) > 0.0 {
            stream.switch(COPY.0, COPY.1, COPY.2);
            stream.now += (self.size(Cause::DeviceTransfers) * ITERATION_NS) as i64;
            stream.switch(IDLE, COPY.1, 0);
        }
        stream.switch(RUNNING, KERNEL, phase as u32 + 1);
        stream.compute(work);
        stream.switch(IDLE, KERNEL, 0);
        host.call(SYNCHRONIZE, stream.now, CALL_NS);
    }

    fn latency_ns(&self) -> i64 {
        let uses = if self.model == Model::MpiWithoutCollectives { 1.0 } else { 2.0 };
        (LATENCY_NS + self.size(Cause::Network) * ITERATION_NS / uses) as i64
    }

    fn meet(&self, run: &mut Recording, routine: Routine) {
        let last_ns = run.ranks.iter().map(|threads| threads[0].now).max().unwrap();
        let cost_ns = if routine == ALLREDUCE { self.latency_ns() } else { CALL_NS };
        if self.ranks > 1 {
            self.on_all(run, |first| _ = first.call(routine, last_ns + 200, cost_ns));
        }
    }

    /// With both neighbours in a ring.
    fn exchange(&self, run: &mut Recording) {
        let ranks = 0..if self.ranks > 1 { self.ranks } else { 0 };
        let mut twice = |routine, rank: usize| [(); 2].map(|()| run.ranks[rank][0].call(routine, 0, CALL_NS));
        let posts: Vec<_> = ranks.clone().map(|rank| twice(IRECV, rank)).collect();
        let sends: Vec<_> = ranks.clone().map(|rank| twice(ISEND, rank)).collect();
        for rank in ranks {
            let sources = [(rank + 1) % self.ranks, (rank + self.ranks - 1) % self.ranks];
            let arrival_ns = sends[sources[0]][0].1.max(sends[sources[1]][1].1) + self.latency_ns();
            let (_, done_ns) = run.ranks[rank][0].call(WAITALL, arrival_ns, CALL_NS);
            for (tag, source) in sources.into_iter().enumerate() {
                run.message((source, sends[source][tag]), (rank, (posts[rank][tag].1, done_ns)), tag);
            }
        }
    }

    /// Each rank needs the result of the one before.
    fn chain(&self, run: &mut Recording) {
        let Some(plant) = self.plant(Cause::Dependences) else { return };
        let link = plain(plant.size * ITERATION_NS / (self.ranks - 1) as f64);
        let mut sent = None;
        for rank in 0..self.ranks {
            if let Some(sent @ (_, ready_ns)) = sent.take() {
                let received = run.ranks[rank][0].call(RECV, ready_ns, CALL_NS);
                run.message((rank - 1, sent), (rank, received), 2);
            }
            run.ranks[rank][0].compute(link);
            if !plant.is_removed && rank + 1 < self.ranks {
                sent = Some(run.ranks[rank][0].call(SEND, 0, CALL_NS));
            }
        }
    }
}

fn plain(ns: f64) -> Work {
    Work { ns, instructions: ns * GHZ * 1.5, cycles: ns * GHZ }
}
