//! Shares a node's processors among its tasks, which matters where it has fewer of them.

use std::collections::VecDeque;

use super::agenda::{Agenda, Event};

/// A task keeps its processor until it has to wait.
pub struct Processors {
    free: u32,
    ready_tasks: VecDeque<u32>,
}

impl Processors {
    pub fn new(count: u32) -> Self {
        Self { free: count, ready_tasks: VecDeque::new() }
    }

    /// Resumes the task once it has a processor.
    pub fn request(&mut self, task: u32, agenda: &mut Agenda) {
        if self.free == 0 {
            return self.ready_tasks.push_back(task);
        }
        self.free -= 1;
        agenda.add(0, Event::Resume(task));
    }

    pub fn release(&mut self, agenda: &mut Agenda) {
        match self.ready_tasks.pop_front() {
            Some(task) => agenda.add(0, Event::Resume(task)),
            None => self.free += 1,
        }
    }
}
