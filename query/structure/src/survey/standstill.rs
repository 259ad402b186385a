//! How long all ranks are in MPI at once. Nobody is then waiting for another's work, so without a replay it stands for
//! the network's part. It is counted at evenly spread instants.

use crate::span::Span;

const INSTANTS: i64 = 1 << 14;

pub struct Standstill {
    start_ns: i64,
    step_ns: i64,
    /// By instant, how many members are in MPI.
    in_mpi: Vec<u32>,
}

impl Standstill {
    pub fn new(window: Span) -> Self {
        let step_ns = window.length_ns() / INSTANTS + 1;
        Self { start_ns: window.start_ns, step_ns, in_mpi: vec![0; (window.length_ns() / step_ns + 1) as usize] }
    }

    /// Takes a member's time in MPI, inside the window.
    pub fn add(&mut self, span: Span) {
        let first_from = |time_ns: i64| ((time_ns - self.start_ns + self.step_ns - 1) / self.step_ns) as usize;
        let instants = first_from(span.start_ns)..first_from(span.end_ns);
        self.in_mpi[instants].iter_mut().for_each(|count| *count += 1);
    }

    pub fn absorb(&mut self, other: Self) {
        self.in_mpi.iter_mut().zip(other.in_mpi).for_each(|(count, more)| *count += more);
    }

    pub fn time_ns(&self, members: usize) -> i64 {
        self.step_ns * self.in_mpi.iter().filter(|count| **count as usize >= members).count() as i64
    }
}
