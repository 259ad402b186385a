//! A thread's calls as a string of symbols.

use std::cmp::Reverse;

use poplake_model::{Array, CallKind, Interner, MemoryBudget};

use crate::callers::Lines;
use crate::names::{Callee, Purpose};
use crate::span::Span;

/// Past this many marks the commonest symbols are left out. They belong to inner loops, so the main loop still shows.
const MAX_MARKS: usize = 2 << 20;

/// A call, told apart by where it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub callee: Callee,
    pub lines: Lines,
    pub kind: CallKind,
}

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub span: Span,
    /// An index into [`Sequence::symbols`].
    pub symbol: usize,
}

pub struct Sequence {
    pub marks: Array<Mark>,
    symbols: Interner<Symbol>,
    is_left_out: Vec<bool>,
}

impl Sequence {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self { marks: budget.array(), symbols: Interner::default(), is_left_out: Vec::new() }
    }

    pub fn push(&mut self, symbol: Symbol, span: Span) {
        let symbol = self.symbols.intern(&symbol) as usize;
        if self.is_left_out.get(symbol) != Some(&true) {
            self.marks.push(Mark { span, symbol });
        }
        if self.marks.len() >= MAX_MARKS {
            self.thin_out();
        }
    }

    /// Calls are stored as they end, so one that encloses others comes after them.
    pub fn sort(&mut self) {
        self.marks.sort_by_key(|mark| (mark.span.start_ns, Reverse(mark.span.end_ns)));
    }

    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.values()
    }

    pub fn is_thinned_out(&self) -> bool {
        !self.is_left_out.is_empty()
    }

    pub fn symbol_at(&self, position: usize) -> Symbol {
        self.symbols()[self.marks[position].symbol]
    }

    pub fn is_collective_at(&self, position: usize) -> bool {
        self.symbol_at(position).callee.purpose == Purpose::Collective
    }

    pub fn start_ns(&self, position: usize) -> i64 {
        self.marks[position].span.start_ns
    }

    /// Leaves out the commonest symbols, until a quarter of the marks is gone.
    fn thin_out(&mut self) {
        let mut counts = vec![0; self.symbols().len()];
        self.marks.iter().for_each(|mark| counts[mark.symbol] += 1);
        let mut by_count: Vec<usize> = (0..counts.len()).collect();
        by_count.sort_by_key(|symbol| Reverse(counts[*symbol]));
        self.is_left_out.resize(counts.len(), false);
        let mut gone = 0;
        for symbol in by_count {
            if gone >= MAX_MARKS / 4 {
                break;
            }
            self.is_left_out[symbol] = true;
            gone += counts[symbol];
        }
        self.marks.retain(|mark| !self.is_left_out[mark.symbol]);
    }
}
