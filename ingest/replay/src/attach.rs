//! Finds the three calls of each message: its send, its post and its completion.

use std::ops::Range;

use poplake_model::cpu::prefetch;

use crate::AHEAD;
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
    /// In the real run, the send began after the completion did.
    pub is_sent_late: bool,
    /// In the real run, the post began after the send did.
    pub is_posted_late: bool,
    /// From the completion's end to the send's entry, which sound clocks make negative.
    pub skew_ns: i64,
}

const SEND: usize = 0;
const POST: usize = 1;
const COMPLETION: usize = 2;

/// Remembers where each task was last searched, since messages come nearly in time order.
pub(crate) struct Attacher<'a> {
    program: &'a Program,
    /// Per task, for sends, posts and completions.
    hints: Vec<[usize; 3]>,
}

impl<'a> Attacher<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, hints: vec![[0; 3]; program.tasks.len()] }
    }

    /// Leaves out the messages with an end outside every call.
    pub fn link_all(&mut self, transfers: &[Transfer], links: &mut Vec<Link>) {
        for (index, transfer) in transfers.iter().enumerate() {
            if let Some(later) = transfers.get(index + 8) {
                for (task, end) in [(later.sender as usize, SEND), (later.receiver as usize, COMPLETION)] {
                    prefetch(&self.program.tasks[task].calls, self.hints[task][end] + 2);
                }
            }
            links.extend(self.link(transfer));
        }
    }

    fn link(&mut self, transfer: &Transfer) -> Option<Link> {
        let Transfer { sender, receiver, send_ns, post_ns, receive_ns, bytes } = *transfer;
        let program = self.program;
        let rule_on = |task| move |call| program.rule(task, call);
        let send = pick(self.holding(sender, SEND, send_ns).rev(), rule_on(sender), Rule::sends)?;
        let mut posts = self.holding(receiver, POST, post_ns);
        let completion = pick(self.holding(receiver, COMPLETION, receive_ns), rule_on(receiver), Rule::completes)?;
        let post = if posts.contains(&completion) && program.rule(receiver, completion).receives() {
            completion
        } else {
            pick(&mut posts, rule_on(receiver), Rule::posts)?
        };
        let (sent_ns, completed) = (program.call(sender, send).entry, program.call(receiver, completion));
        let (is_sent_late, is_posted_late) = (sent_ns > completed.entry, program.call(receiver, post).entry > sent_ns);
        let skew_ns = sent_ns - completed.exit;
        Some(Link { sender, send, receiver, post, completion, bytes, is_sent_late, is_posted_late, skew_ns })
    }

    /// The calls whose span, ends included, holds `time`.
    #[inline(always)]
    fn holding(&mut self, task: u32, end: usize, time: i64) -> Range<u32> {
        let calls = &self.program.tasks[task as usize].calls;
        let hint = &mut self.hints[task as usize][end];
        let first = gallop(calls, *hint, |call| call.exit < time);
        *hint = first;
        prefetch(calls, first + AHEAD);
        first as u32..gallop(calls, (first + 1).min(calls.len()), |call| call.entry <= time).max(first) as u32
    }
}

/// The first call that fits, or else the first.
fn pick(mut calls: impl Iterator<Item = u32>, rule: impl Fn(u32) -> Rule, fits: fn(Rule) -> bool) -> Option<u32> {
    let first = calls.next()?;
    let fitting = calls.next().and_then(|next| [first, next].into_iter().chain(calls).find(|call| fits(rule(*call))));
    Some(fitting.unwrap_or(first))
}

/// The partition point of `calls`, searched outwards from `hint`.
#[inline(always)]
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
