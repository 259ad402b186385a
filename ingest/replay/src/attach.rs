//! Finds the three calls of each message: its send, its post and its completion.

use std::ops::Range;

use crate::program::{MpiCall, Program, Transfer};
use crate::rules::Rule;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub sender: u32,
    pub send: u32,
    pub receiver: u32,
    pub post: u32,
    pub completion: u32,
    pub bytes: u32,
}

/// Remembers where each task was last searched, since messages come nearly in time order.
pub(crate) struct Attacher<'a> {
    program: &'a Program,
    hints: Vec<usize>,
}

impl<'a> Attacher<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, hints: vec![0; program.tasks.len()] }
    }

    /// `None` if an end of the message lies outside every call.
    pub fn link(&mut self, transfer: &Transfer) -> Option<Link> {
        let Transfer { sender, receiver, send_ns, post_ns, receive_ns, bytes } = *transfer;
        let program = self.program;
        let pick = |task, calls: &mut dyn Iterator<Item = u32>, fits: fn(Rule) -> bool| {
            let first = calls.next()?;
            let fitting = |call: &u32| fits(program.rule(task, *call));
            Some(calls.next().and_then(|next| [first, next].into_iter().chain(calls).find(fitting)).unwrap_or(first))
        };
        let send = pick(sender, &mut self.holding(sender, send_ns).rev(), Rule::sends)?;
        let completion = pick(receiver, &mut self.holding(receiver, receive_ns), Rule::completes)?;
        let mut posts = self.holding(receiver, post_ns);
        let post = if posts.contains(&completion) && program.rule(receiver, completion).receives() {
            completion
        } else {
            pick(receiver, &mut posts, Rule::posts)?
        };
        Some(Link { sender, send, receiver, post, completion, bytes })
    }

    /// The calls whose span, ends included, holds `time`.
    fn holding(&mut self, task: u32, time: i64) -> Range<u32> {
        let calls = &self.program.tasks[task as usize].calls;
        let first = gallop(calls, self.hints[task as usize], |call| call.exit < time);
        self.hints[task as usize] = first;
        first as u32..gallop(calls, first, |call| call.entry <= time).max(first) as u32
    }
}

/// The partition point of `calls`, searched outwards from `hint`.
fn gallop(calls: &[MpiCall], hint: usize, is_before: impl Fn(&MpiCall) -> bool) -> usize {
    let (mut low, mut high, mut step) = (hint, hint, 1);
    while low > 0 && !is_before(&calls[low - 1]) {
        (high, low, step) = (low - 1, low.saturating_sub(step), step * 2);
    }
    while high < calls.len() && is_before(&calls[high]) {
        (low, high, step) = (high + 1, (high + step).min(calls.len()), step * 2);
    }
    low + calls[low..high].partition_point(is_before)
}
