//! Finds out what a non-blocking collective is.
//!
//! Its communicator and sizes are recorded where it completes, but belong to the call that starts it. So a second
//! reader runs ahead through the location's file, once, and only as far as is needed.

use std::collections::VecDeque;

use poplake_model::Result;
use rustc_hash::FxHashMap;

use crate::format::event_file::EventFile;
use crate::format::events::{Collective, Event};

pub struct Lookahead {
    file: EventFile,
    /// The collectives that have started and have not been handed out. Each is `None` until it completes.
    started: VecDeque<Option<Collective>>,
    handed_out: usize,
    /// By request, how many collectives started before it.
    incomplete: FxHashMap<u64, usize>,
}

impl Lookahead {
    pub fn new(file: EventFile) -> Self {
        Self { file, started: VecDeque::new(), handed_out: 0, incomplete: FxHashMap::default() }
    }

    /// The location's next non-blocking collective in order of starting, or `None` if that one never completes.
    pub fn next_collective(&mut self) -> Result<Option<Collective>> {
        while !matches!(self.started.front(), Some(Some(_))) && self.file.advance()?.is_some() {
            match self.file.event().map_err(|cause| self.file.damage(cause))? {
                Event::CollectiveStarted { request } => {
                    self.incomplete.insert(request, self.handed_out + self.started.len());
                    self.started.push_back(None);
                }
                Event::CollectiveDone { collective, request } => {
                    if let Some(number) = self.incomplete.remove(&request) {
                        self.started[number - self.handed_out] = Some(collective);
                    }
                }
                _ => {}
            }
        }
        self.handed_out += 1;
        Ok(self.started.pop_front().flatten())
    }
}
