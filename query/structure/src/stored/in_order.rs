//! Puts each thread's intervals in order.
//!
//! A useful interval that waited for its counters may be stored after the intervals that follow it, up to the next
//! useful one. Since a thread's intervals leave no gaps, those show by beginning too late.

use crate::span::Span;
use crate::trace::{Doing, Interval};

pub struct InOrder {
    span: Span,
    threads: Vec<Progress>,
}

#[derive(Clone)]
struct Progress {
    reached_ns: i64,
    early: Vec<Interval>,
}

impl InOrder {
    /// Intervals outside the span are left out.
    pub fn new(threads: usize, span: Span) -> Self {
        Self { span, threads: vec![Progress { reached_ns: span.start_ns, early: Vec::new() }; threads] }
    }

    /// Takes the next stored intervals, with how many in a row belong to one thread, and gives those that are due.
    pub fn arrange(&mut self, stored: Vec<Interval>, lengths: impl Iterator<Item = usize>) -> Vec<Interval> {
        let mut in_place = 0;
        for length in lengths {
            if !self.follow_on(&stored[in_place..][..length]) {
                let mut due = stored[..in_place].to_vec();
                stored[in_place..].iter().for_each(|interval| self.push(*interval, &mut due));
                return due;
            }
            in_place += length;
        }
        stored
    }

    /// Passes a thread's intervals if they are in order already, and all inside the span.
    fn follow_on(&mut self, own: &[Interval]) -> bool {
        let whole = Span::new(own[0].span.start_ns, own[own.len() - 1].span.end_ns);
        let thread = &mut self.threads[own[0].thread as usize];
        let are_next = thread.early.is_empty() && whole.start_ns == thread.reached_ns;
        let are_in_order = own.array_windows().all(|[a, b]| a.span.end_ns == b.span.start_ns);
        let can_pass = are_next && are_in_order && whole.end_ns <= self.span.end_ns;
        if can_pass {
            thread.reached_ns = whole.end_ns;
        }
        can_pass
    }

    fn push(&mut self, interval: Interval, out: &mut Vec<Interval>) {
        if interval.span.within(self.span).is_none() {
            return;
        }
        let thread = &mut self.threads[interval.thread as usize];
        if thread.early.is_empty() && interval.span.start_ns <= thread.reached_ns {
            thread.reached_ns = interval.span.end_ns;
            out.push(interval);
            return;
        }
        thread.early.push(interval);
        if interval.doing == Doing::Useful {
            thread.release(out);
        }
    }

    /// The intervals that are still held.
    pub fn finish(mut self) -> Vec<Interval> {
        let mut rest = Vec::new();
        self.threads.iter_mut().for_each(|thread| thread.release(&mut rest));
        rest
    }
}

impl Progress {
    #[cold]
    fn release(&mut self, out: &mut Vec<Interval>) {
        self.early.sort_by_key(|interval| interval.span);
        self.reached_ns = self.early.last().map_or(self.reached_ns, |last| last.span.end_ns);
        out.append(&mut self.early);
    }
}
