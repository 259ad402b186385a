//! What is to happen, in the order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// A task goes on.
    Resume(u32),
    TransferEnd(u32),
    CollectiveEnd(u32),
}

#[derive(Default)]
pub struct Agenda {
    now_ns: i64,
    /// With each event's time and number, so that those of one instant keep their order.
    events: BinaryHeap<Reverse<(i64, u64, Event)>>,
    added: u64,
}

impl Agenda {
    pub fn now_ns(&self) -> i64 {
        self.now_ns
    }

    pub fn add(&mut self, delay_ns: i64, event: Event) {
        self.events.push(Reverse((self.now_ns.saturating_add(delay_ns), self.added, event)));
        self.added += 1;
    }

    /// Moves time on to the next event.
    pub fn take_next(&mut self) -> Option<Event> {
        let Reverse((time_ns, _, event)) = self.events.pop()?;
        self.now_ns = time_ns;
        Some(event)
    }
}
