//! Pairs sends with receives: on each channel between two tasks, the k-th send meets the k-th receive posted.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use poplake_model::{Array, Diagnostics, Message, Result};
use rustc_hash::FxHashMap;

use super::ends::{Channel, Ends, Outcome, ReceiveEnd, SendEnd};
use crate::anomalies::{INCOMPLETE_RECEIVE, UNMATCHED_RECEIVE, UNMATCHED_SEND};

const MESSAGES_PER_DELIVERY: usize = 1024;

/// One task's receives, and all that was sent to it.
pub struct Inbox {
    receives: Array<ReceiveEnd>,
    /// By the sending task.
    incoming: FxHashMap<u32, Incoming>,
}

impl Inbox {
    /// Takes every task's ends, in order, and hands each send to its receiver.
    pub fn of_all(tasks: Vec<Ends>) -> Vec<Self> {
        let split = |Ends { receivers, sends, receives }| {
            (Self { receives, incoming: FxHashMap::default() }, (receivers, sends))
        };
        let (mut inboxes, sends): (Vec<_>, Vec<_>) = tasks.into_iter().map(split).unzip();
        for (sender, (receivers, lists)) in (0..).zip(sends) {
            for (&receiver, sends) in receivers.values().iter().zip(lists) {
                let incoming = Incoming { sends, next: 0, passed: FxHashMap::default() };
                inboxes[receiver as usize].incoming.insert(sender, incoming);
            }
        }
        inboxes
    }

    /// Delivers the messages in their order of posting, and counts the ends that have no partner.
    pub fn pair(
        mut self,
        diagnostics: &mut Diagnostics,
        mut deliver: impl FnMut(&[Message]) -> Result<()>,
    ) -> Result<()> {
        let mut messages = Vec::new();
        for receives in self.receives.chunks(MESSAGES_PER_DELIVERY) {
            for receive in receives {
                match receive.outcome {
                    Outcome::From { task, channel } => {
                        match self.incoming.get_mut(&task).and_then(|incoming| incoming.take(channel)) {
                            Some(send) => messages.push(message(&send, receive)),
                            None => diagnostics.add(&UNMATCHED_RECEIVE, 1),
                        }
                    }
                    Outcome::Unknown => diagnostics.add(&INCOMPLETE_RECEIVE, 1),
                    Outcome::Nothing => {}
                }
            }
            deliver(&messages)?;
            messages.clear();
        }
        diagnostics.add(&UNMATCHED_SEND, self.incoming.values().map(Incoming::untaken).sum::<usize>() as u64);
        Ok(())
    }
}

/// One task's sends to another. Most are received in the order of sending, so only the others are indexed.
struct Incoming {
    sends: Array<SendEnd>,
    /// The first send that has not been looked at.
    next: usize,
    /// Those before it that were passed over, earliest first.
    passed: FxHashMap<Channel, VecDeque<usize>>,
}

impl Incoming {
    /// The earliest send on a channel that no receive has taken.
    fn take(&mut self, channel: Channel) -> Option<SendEnd> {
        if !self.passed.is_empty()
            && let Entry::Occupied(mut queue) = self.passed.entry(channel)
        {
            let index = queue.get_mut().pop_front()?;
            if queue.get().is_empty() {
                queue.remove();
            }
            return Some(self.sends[index]);
        }
        while let Some(&send) = self.sends.get(self.next) {
            self.next += 1;
            match send {
                SendEnd { is_cancelled: true, .. } => {}
                _ if send.channel == channel => return Some(send),
                _ => self.passed.entry(send.channel).or_default().push_back(self.next - 1),
            }
        }
        None
    }

    fn untaken(&self) -> usize {
        let unseen = self.sends[self.next..].iter().filter(|send| !send.is_cancelled).count();
        unseen + self.passed.values().map(VecDeque::len).sum::<usize>()
    }
}

fn message(send: &SendEnd, receive: &ReceiveEnd) -> Message {
    Message {
        sender: send.thread,
        receiver: receive.thread,
        send_ns: send.entry_ns,
        sent_ns: send.exit_ns,
        post_ns: receive.post_ns,
        receive_ns: receive.receive_ns,
        bytes: send.bytes,
        tag: send.channel.tag.into(),
    }
}
