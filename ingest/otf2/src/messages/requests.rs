//! Follows a task's sends and receives from call to call.

use std::ops::Range;

use poplake_model::{Diagnostics, MemoryBudget};

use super::ends::{Channel, Ends, Outcome, ReceiveEnd, SendEnd};
use super::open::Open;
use crate::anomalies::{NO_SUCH_RANK, UNDEFINED_COMMUNICATOR};
use crate::communicators::Communicators;
use crate::format::events::{Envelope, MessageEvent};

/// Where and when a record was made.
#[derive(Clone, Copy)]
pub struct Moment {
    pub thread: u32,
    pub time_ns: i64,
    /// Of the MPI call around it. A filter may have hidden that call.
    pub call_entry_ns: Option<i64>,
}

impl Moment {
    fn entry_ns(self) -> i64 {
        self.call_entry_ns.unwrap_or(self.time_ns)
    }
}

pub struct Requests<'a> {
    task: u32,
    threads: Range<u32>,
    communicators: &'a Communicators,
    budget: &'a MemoryBudget,
    ends: Ends,
    open: Open<Request>,
    /// By message, the receives that a matched probe has posted.
    claimed: Open<usize>,
    /// For each thread, the times that are the exit of its open MPI call.
    awaiting_exit: Vec<Vec<Stamp>>,
    diagnostics: Diagnostics,
}

#[derive(Clone, Copy)]
enum Request {
    Send(SendPlace),
    Receive(usize),
}

#[derive(Clone, Copy)]
struct SendPlace {
    list: u32,
    index: usize,
}

enum Stamp {
    Sent(SendPlace),
    Posted(usize),
    Received(usize),
}

impl<'a> Requests<'a> {
    pub fn new(task: u32, threads: Range<u32>, communicators: &'a Communicators, budget: &'a MemoryBudget) -> Self {
        Self {
            task,
            awaiting_exit: threads.clone().map(|_| Vec::new()).collect(),
            open: Open::new(threads.clone()),
            claimed: Open::new(threads.clone()),
            threads,
            communicators,
            budget,
            ends: Ends::new(budget),
            diagnostics: Diagnostics::default(),
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, event: MessageEvent, at: Moment) {
        match event {
            MessageEvent::Send { envelope, bytes, request } => self.send(envelope, bytes, request, at),
            MessageEvent::SendDone { request } => _ = self.open.end(at.thread, request),
            MessageEvent::Receive { envelope } => {
                let receive = self.post_for(envelope, at);
                self.complete(receive, at);
            }
            MessageEvent::Posted { request } => {
                let receive = self.post(Outcome::Unknown, at);
                self.stamp_at_exit(Stamp::Posted(receive), at);
                self.open.begin(at.thread, request, Request::Receive(receive));
            }
            MessageEvent::PostedDone { envelope, request } => self.complete_posted(envelope, request, at),
            MessageEvent::Cancelled { request } => self.cancel(request, at),
            MessageEvent::Claimed { envelope, message } => {
                let receive = self.post_for(envelope, at);
                self.claimed.begin(at.thread, message, receive);
            }
            MessageEvent::ClaimedReceive { message } => {
                if let Some(receive) = self.claimed.end(at.thread, message) {
                    self.complete(receive, at);
                }
            }
            MessageEvent::ClaimedPosted { message, request } => {
                if let Some(receive) = self.claimed.end(at.thread, message) {
                    self.open.begin(at.thread, request, Request::Receive(receive));
                }
            }
            MessageEvent::ClaimedPostedDone { request } => {
                if let Some(Request::Receive(receive)) = self.open.end(at.thread, request) {
                    self.complete(receive, at);
                }
            }
        }
    }

    /// The thread leaves its MPI call.
    #[inline]
    pub fn end_call(&mut self, thread: u32, exit_ns: i64) {
        for stamp in self.awaiting_exit[(thread - self.threads.start) as usize].drain(..) {
            match stamp {
                Stamp::Sent(place) => send_at(&mut self.ends, place).exit_ns = exit_ns,
                Stamp::Posted(receive) => self.ends.receives[receive].post_ns = exit_ns,
                Stamp::Received(receive) => self.ends.receives[receive].receive_ns = exit_ns,
            }
        }
    }

    pub fn finish(self) -> (Ends, Diagnostics) {
        (self.ends, self.diagnostics)
    }

    #[inline(always)]
    fn send(&mut self, envelope: Envelope, bytes: u64, request: Option<u64>, at: Moment) {
        let Some(receiver) = self.peer(envelope) else { return };
        let list = self.ends.receivers.intern(&receiver);
        if list as usize == self.ends.sends.len() {
            self.ends.sends.push(self.budget.array());
        }
        let sends = &mut self.ends.sends[list as usize];
        let place = SendPlace { list, index: sends.len() };
        sends.push(SendEnd {
            thread: at.thread,
            channel: channel(envelope),
            is_cancelled: false,
            entry_ns: at.entry_ns(),
            exit_ns: at.time_ns,
            bytes: i64::try_from(bytes).unwrap_or(0),
        });
        self.stamp_at_exit(Stamp::Sent(place), at);
        if let Some(request) = request {
            self.open.begin(at.thread, request, Request::Send(place));
        }
    }

    /// Returns the new receive's index.
    #[inline(always)]
    fn post(&mut self, outcome: Outcome, at: Moment) -> usize {
        let receive = ReceiveEnd { thread: at.thread, outcome, post_ns: at.entry_ns(), receive_ns: at.time_ns };
        self.ends.receives.push(receive);
        self.ends.receives.len() - 1
    }

    fn post_for(&mut self, envelope: Envelope, at: Moment) -> usize {
        let outcome = self.outcome(envelope);
        self.post(outcome, at)
    }

    #[inline(always)]
    fn complete(&mut self, receive: usize, at: Moment) {
        let end = &mut self.ends.receives[receive];
        end.thread = at.thread;
        end.receive_ns = at.time_ns;
        self.stamp_at_exit(Stamp::Received(receive), at);
    }

    #[inline(always)]
    fn complete_posted(&mut self, envelope: Envelope, request: u64, at: Moment) {
        let receive = match self.open.end(at.thread, request) {
            Some(Request::Receive(receive)) => receive,
            // It was posted while recording was off.
            _ => self.post(Outcome::Unknown, at),
        };
        self.ends.receives[receive].outcome = self.outcome(envelope);
        self.complete(receive, at);
    }

    fn cancel(&mut self, request: u64, at: Moment) {
        match self.open.end(at.thread, request) {
            Some(Request::Send(place)) => send_at(&mut self.ends, place).is_cancelled = true,
            Some(Request::Receive(receive)) => self.ends.receives[receive].outcome = Outcome::Nothing,
            None => {}
        }
    }

    #[inline(always)]
    fn stamp_at_exit(&mut self, stamp: Stamp, at: Moment) {
        if at.call_entry_ns.is_some() {
            self.awaiting_exit[(at.thread - self.threads.start) as usize].push(stamp);
        }
    }

    #[inline(always)]
    fn outcome(&mut self, envelope: Envelope) -> Outcome {
        self.peer(envelope).map_or(Outcome::Nothing, |task| Outcome::From { task, channel: channel(envelope) })
    }

    #[inline(always)]
    fn peer(&mut self, envelope: Envelope) -> Option<u32> {
        let peer = self.communicators.task(envelope.communicator, envelope.peer, self.task);
        if peer.is_none() {
            let is_defined = self.communicators.contains(envelope.communicator);
            self.diagnostics.add(if is_defined { &NO_SUCH_RANK } else { &UNDEFINED_COMMUNICATOR }, 1);
        }
        peer
    }
}

fn channel(envelope: Envelope) -> Channel {
    Channel { communicator: envelope.communicator, tag: envelope.tag }
}

fn send_at(ends: &mut Ends, place: SendPlace) -> &mut SendEnd {
    &mut ends.sends[place.list as usize][place.index]
}
