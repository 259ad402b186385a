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

    #[inline(always)]
    pub fn push(&mut self, interval: Interval, out: &mut Vec<Interval>) {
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
