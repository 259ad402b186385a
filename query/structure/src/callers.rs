//! Joins calls with the source lines that lead to them.

use std::collections::VecDeque;

use poplake_model::Interner;
use rustc_hash::FxHashMap;

use crate::names::{Name, Names, Renaming};
use crate::trace::{CALLER_LEVELS, Caller};

/// A chain of source lines in [`Callers`]. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lines(u32);

impl Lines {
    #[inline(always)]
    pub fn number(self) -> u32 {
        self.0
    }
}

type Chain = [Name; CALLER_LEVELS];
type Queue = VecDeque<(i64, Name)>;

#[derive(Default)]
pub struct Callers {
    /// By thread and level, those whose calls are yet to come.
    waiting: FxHashMap<u32, [Queue; CALLER_LEVELS]>,
    chains: Interner<Chain>,
}

impl Callers {
    pub fn add<'a>(&mut self, callers: impl IntoIterator<Item = &'a Caller>) {
        for caller in callers {
            let levels = self.waiting.entry(caller.thread).or_default();
            levels[usize::from(caller.level)].push_back((caller.time_ns, caller.line));
        }
    }

    /// The lines of the call that a thread enters at this time. Earlier ones are forgotten.
    #[inline(always)]
    pub fn take(&mut self, thread: u32, time_ns: i64) -> Lines {
        if self.waiting.is_empty() { Lines::default() } else { self.take_waiting(thread, time_ns) }
    }

    fn take_waiting(&mut self, thread: u32, time_ns: i64) -> Lines {
        let Some(levels) = self.waiting.get_mut(&thread) else { return Lines::default() };
        let chain = levels.each_mut().map(|queue| {
            while queue.pop_front_if(|(time, _)| *time < time_ns).is_some() {}
            queue.pop_front_if(|(time, _)| *time == time_ns).map_or(Name::NONE, |(_, line)| line)
        });
        self.number(chain)
    }

    /// What a chain of another is here.
    pub fn adopt(&mut self, lines: Lines, other: &Self, renaming: &Renaming) -> Lines {
        self.number(other.chain(lines).map(|line| renaming.of(line)))
    }

    /// Innermost first.
    pub fn texts(&self, lines: Lines, names: &Names) -> Vec<String> {
        self.chain(lines).into_iter().filter_map(|line| names.owned(line)).collect()
    }

    fn number(&mut self, chain: Chain) -> Lines {
        if chain == Chain::default() { Lines::default() } else { Lines(self.chains.intern(&chain) + 1) }
    }

    fn chain(&self, lines: Lines) -> Chain {
        lines.0.checked_sub(1).map(|id| self.chains[id]).unwrap_or_default()
    }
}
