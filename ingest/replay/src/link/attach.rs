//! Finds the three calls of each message: its send, its post and its completion.

use std::ops::Range;

use poplake_model::cpu::prefetch;

use crate::program::{AHEAD, MpiCall, Program, Transfer};
use crate::rules::Rule;

const TRANSFERS_AHEAD: usize = 8;

/// A message with its calls.
#[derive(Clone, Copy, Debug)]
pub struct Attached {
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

#[derive(Clone, Copy)]
enum End {
    Send,
    Post,
    Completion,
}

/// Where the last search ended, and how far on from the one before.
#[derive(Clone, Copy, Default)]
struct Hint {
    call: usize,
    stride: usize,
    /// In a loop, one partner's messages lie equally far apart.
    is_steady: bool,
}

impl Hint {
    fn next_call(self) -> usize {
        if self.is_steady { self.call + self.stride } else { self.call }
    }

    fn moved_to(self, call: usize) -> Self {
        let stride = call.saturating_sub(self.call);
        Self { call, stride, is_steady: stride == self.stride }
    }
}

/// Remembers where each task was last searched, since messages come nearly in time order.
pub struct Attacher<'a> {
    program: &'a Program,
    /// Per task and [`End`].
    hints: Vec<[Hint; 3]>,
}

impl<'a> Attacher<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, hints: vec![[Hint::default(); 3]; program.tasks.len()] }
    }

    /// Leaves out the messages with an end outside every call.
    pub fn attach_all(&mut self, transfers: &[Transfer], attached: &mut Vec<Attached>) {
        for (index, transfer) in transfers.iter().enumerate() {
            if let Some(later) = transfers.get(index + TRANSFERS_AHEAD) {
                self.prefetch_calls(later.sender, End::Send);
                self.prefetch_calls(later.receiver, End::Completion);
            }
            self.program.budget.keep_pace();
            attached.extend(self.attach(transfer));
        }
    }

    fn attach(&mut self, transfer: &Transfer) -> Option<Attached> {
        let Transfer { sender, receiver, send_ns, post_ns, receive_ns, bytes } = *transfer;
        let program = self.program;
        let sends = self.calls_at(sender, End::Send, send_ns);
        let posts = self.calls_at(receiver, End::Post, post_ns);
        let completions = self.calls_at(receiver, End::Completion, receive_ns);

        // Where one call ends as the next begins, a send belongs to the later and a completion to the earlier.
        let send = self.pick(sender, sends.rev(), Rule::sends)?;
        let completion = self.pick(receiver, completions, Rule::completes)?;
        let posts_itself = posts.contains(&completion) && program.rule(receiver, completion).receives();
        let post = if posts_itself { completion } else { self.pick(receiver, posts, Rule::posts)? };

        let sent_ns = program.call(sender, send).entry;
        let completing = program.call(receiver, completion);
        Some(Attached {
            sender,
            send,
            receiver,
            post,
            completion,
            bytes,
            is_sent_late: sent_ns > completing.entry,
            is_posted_late: program.call(receiver, post).entry > sent_ns,
            skew_ns: sent_ns - completing.exit,
        })
    }

    /// The calls whose span, ends included, holds `time_ns`.
    #[inline(always)]
    fn calls_at(&mut self, task: u32, end: End, time_ns: i64) -> Range<u32> {
        let calls = &self.program.task(task).calls;
        let hint = &mut self.hints[task as usize][end as usize];
        let first = gallop(calls, hint.next_call().min(calls.len()), |call| call.exit < time_ns);
        *hint = hint.moved_to(first);
        prefetch(calls, first + AHEAD);
        let after_last = gallop(calls, (first + 1).min(calls.len()), |call| call.entry <= time_ns);
        first as u32..after_last.max(first) as u32
    }

    /// The first call whose rule fits, or else the first.
    #[inline(always)]
    fn pick(&self, task: u32, mut calls: impl Iterator<Item = u32>, fits: fn(Rule) -> bool) -> Option<u32> {
        let first = calls.next()?;
        let Some(second) = calls.next() else { return Some(first) };
        let mut candidates = [first, second].into_iter().chain(calls);
        Some(candidates.find(|call| fits(self.program.rule(task, *call))).unwrap_or(first))
    }

    #[inline(always)]
    fn prefetch_calls(&self, task: u32, end: End) {
        prefetch(&self.program.task(task).calls, self.hints[task as usize][end as usize].next_call() + 2);
    }
}

/// The partition point of `calls`, searched outwards from `hint`.
#[inline(always)]
fn gallop(calls: &[MpiCall], hint: usize, is_before: impl Fn(&MpiCall) -> bool) -> usize {
    let mut low = hint;
    let mut high = hint;
    let mut step = 1;
    while low > 0 && !is_before(&calls[low - 1]) {
        high = low - 1;
        low = low.saturating_sub(step);
        step *= 2;
    }
    while high < calls.len() && is_before(&calls[high]) {
        low = high + 1;
        high = (high + step).min(calls.len());
        step *= 2;
    }
    low + calls[low..high].partition_point(is_before)
}
