//! What is decided before the pass.

use super::steps::Steps;
use crate::main_loop::Edges;
use crate::span::Span;
use crate::trace::Subject;

/// The bursts that all threads together keep.
const HELD_BURSTS: usize = 1 << 17;

pub struct Plan<'a> {
    pub subject: &'a Subject,
    /// The main loop, the whole run, or the stretch that was asked for.
    pub window: Span,
    pub edges: Option<&'a Edges>,
    pub steps: &'a Steps,
    /// The threads that stand for the run's team: the first of each rank, or all if nothing else orders them.
    pub members: Vec<u32>,
    /// The members are first threads, which are busy while they wait for their workers or devices.
    pub members_lead: bool,
    /// How many bursts a thread keeps, to compare each with its like.
    pub held_bursts: usize,
    /// Less is no noise worth a record.
    pub least_noise_ns: i64,
}

impl<'a> Plan<'a> {
    pub fn new(subject: &'a Subject, edges: Option<&'a Edges>, steps: &'a Steps) -> Self {
        let members_lead = subject.uses_mpi || subject.has_parallel_functions || !subject.streams().is_empty();
        let running = (0..).zip(&subject.threads).filter(|(_, thread)| thread.ever_runs).map(|(index, _)| index);
        let members = if members_lead { subject.first_threads() } else { running.collect() };
        let window = subject.window.or(edges.map(Edges::span)).unwrap_or(subject.extent);
        let held_bursts = (HELD_BURSTS / subject.threads.len().max(1)).clamp(32, 1024);
        let least_noise_ns = edges.map_or(window.length_ns() / 50, Edges::typical_ns) / 200 + 1;
        Self { subject, window, edges, steps, members, members_lead, held_bursts, least_noise_ns }
    }

    pub fn scanned(&self) -> Span {
        self.subject.window.unwrap_or(Span::ALL)
    }

    /// The step in which a scan of the window begins.
    pub fn first_step(&self) -> usize {
        self.steps.at(self.subject.window.map_or(0, |window| window.start_ns))
    }

    pub fn is_loop(&self) -> bool {
        self.edges.is_some() && self.subject.window.is_none()
    }
}
