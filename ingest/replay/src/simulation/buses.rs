//! Limits how many transfers are under way at once.

use std::collections::VecDeque;

use super::agenda::{Agenda, Event};

/// First come, first served. A transfer takes one bus, and a collective all of them.
pub struct Buses {
    /// 0 for any number.
    count: u32,
    free: u32,
    /// The length and the end of each use that has to wait.
    queue: VecDeque<(i64, Event)>,
}

impl Buses {
    pub fn new(count: u32) -> Self {
        Self { count, free: count, queue: VecDeque::new() }
    }

    /// Has `end` happen `length_ns` after its buses are free.
    pub fn request(&mut self, length_ns: i64, end: Event, agenda: &mut Agenda) {
        if self.count == 0 {
            return agenda.add(length_ns, end);
        }
        self.queue.push_back((length_ns, end));
        self.grant(agenda);
    }

    pub fn release(&mut self, end: Event, agenda: &mut Agenda) {
        if self.count > 0 {
            self.free += self.needed_until(end);
            self.grant(agenda);
        }
    }

    fn grant(&mut self, agenda: &mut Agenda) {
        while let Some(&(length_ns, end)) = self.queue.front()
            && self.needed_until(end) <= self.free
        {
            self.queue.pop_front();
            self.free -= self.needed_until(end);
            agenda.add(length_ns, end);
        }
    }

    fn needed_until(&self, end: Event) -> u32 {
        if matches!(end, Event::CollectiveEnd(_)) { self.count } else { 1 }
    }
}
