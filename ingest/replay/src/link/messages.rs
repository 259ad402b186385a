//! Turns messages into edges.

use std::cmp::Reverse;

use poplake_model::Array;
use rayon::prelude::*;

use super::attach::{Attached, Attacher};
use super::edge::{Edge, Source};
use super::skew::Violations;
use crate::program::{Program, Transfer};

/// More would only wait for the one thread that adds their edges.
const MAX_WORKERS: usize = 8;

pub struct MessageEdges {
    /// Per task, in no order.
    pub edges: Vec<Array<Edge>>,
    /// Per task and call, whether it has a part in a message.
    pub has_message: Vec<Array<bool>>,
    /// Messages with an end outside every call.
    pub outside_calls: u64,
    pub skew: Violations,
}

impl MessageEdges {
    /// While one wave of blocks is attached on all cores, the edges of the wave before are added on one.
    pub fn of(program: &Program, mut blocks: Vec<Array<Transfer>>, eager_limit: u64) -> Self {
        let mut found = Self {
            edges: program.array_per_task(),
            has_message: program.tasks.iter().map(|task| program.budget.filled(false, task.calls.len())).collect(),
            outside_calls: 0,
            skew: Violations::default(),
        };
        // Blocks of about one time share their calls in cache, and each is freed as its edges grow.
        blocks.sort_by_key(|block| Reverse(block.first().map(|transfer| transfer.send_ns)));
        let wave_size = 2 * rayon::current_num_threads().min(blocks.len()).min(MAX_WORKERS);
        let mut attachers: Vec<_> = (0..wave_size).map(|_| Attacher::new(program)).collect();
        let mut filling = vec![Vec::new(); wave_size];
        let mut ready: Vec<Vec<Attached>> = vec![Vec::new(); wave_size];
        while !blocks.is_empty() || ready.iter().any(|messages| !messages.is_empty()) {
            let wave = blocks.split_off(blocks.len().saturating_sub(wave_size));
            let add_ready = || {
                for message in ready.iter_mut().flat_map(|messages| messages.drain(..)) {
                    found.add(program, message, eager_limit);
                }
            };
            let ((), outside_calls) = rayon::join(add_ready, || attach_wave(wave, &mut attachers, &mut filling));
            found.outside_calls += outside_calls;
            std::mem::swap(&mut filling, &mut ready);
        }
        found
    }

    fn add(&mut self, program: &Program, message: Attached, eager_limit: u64) {
        let Attached { sender, send, receiver, post, completion, bytes, .. } = message;
        program.budget.keep_pace();
        let sending = Source::Send { task: sender, call: send, post, bytes };
        self.edges[receiver as usize].push(Edge::new(completion, sending, message.is_sent_late));
        if u64::from(bytes) >= eager_limit && program.rule(sender, send).blocks_on_large_sends() {
            let posting = Source::Post { task: receiver, call: post };
            self.edges[sender as usize].push(Edge::new(send, posting, message.is_posted_late));
        }
        for (task, call) in [(sender, send), (receiver, post), (receiver, completion)] {
            self.has_message[task as usize][call as usize] = true;
        }
        self.skew.check(sender, message.skew_ns);
    }
}

/// Returns how many messages were left out.
fn attach_wave(blocks: Vec<Array<Transfer>>, attachers: &mut [Attacher], attached: &mut [Vec<Attached>]) -> u64 {
    let jobs = blocks.into_par_iter().rev().zip(attachers).zip(attached);
    let left_out = jobs.map(|((block, attacher), attached)| {
        attacher.attach_all(&block, attached);
        (block.len() - attached.len()) as u64
    });
    left_out.sum()
}
