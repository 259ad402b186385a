//! Finds, among many spans, those that meet a given one.
//!
//! Each group of equal keys is sorted by `low`. A search starts at the first span that reaches far enough, and ends at
//! the first that begins too late. A long span, such as that of `main`, puts the start far back, so the search skips
//! whole blocks of spans that end too early.

use std::ops::Range;

use crate::spans::Span;

/// A block has 2^4 spans, or as many blocks of the level below.
const BLOCK_BITS: usize = 4;
/// Probes come nearly in order of time, so the next start is looked for this far after the last before anywhere else.
const NEAR: usize = 8;

pub struct Entry {
    pub group: u32,
    pub row: u32,
    pub span: Span,
}

pub struct Index {
    entries: Vec<Entry>,
    /// Where each group begins, and where the last ends.
    group_starts: Vec<usize>,
    /// For each entry, the largest `high` in its group up to it.
    reach: Vec<i64>,
    /// For each level, the largest `high` of each block.
    block_highs: Vec<Vec<i64>>,
}

impl Index {
    /// The memory for each entry.
    pub const ENTRY_BYTES: usize = size_of::<Entry>() + 2 * size_of::<i64>();

    /// Groups are numbered from 0, with no gaps.
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_unstable_by_key(|entry| (entry.group, entry.span.low));
        let mut group_starts = vec![0];
        let mut reach = Vec::with_capacity(entries.len());
        for group in entries.chunk_by(|one, next| one.group == next.group) {
            let mut farthest = i64::MIN;
            for entry in group {
                farthest = farthest.max(entry.span.high);
                reach.push(farthest);
            }
            group_starts.push(reach.len());
        }
        let lowest_level = block_maxima(&entries, |entry| entry.span.high);
        let level_above = |level: &Vec<i64>| (level.len() > 1).then(|| block_maxima(level, |high| *high));
        let block_highs = std::iter::successors(Some(lowest_level), level_above).collect();
        Self { entries, group_starts, reach, block_highs }
    }

    /// The positions that [`Self::next_row`] has to search. `hint` is the start that the previous call gave.
    #[inline]
    pub fn candidates(&self, group: u32, span: Span, hint: usize) -> Range<usize> {
        let start = self.group_starts[group as usize];
        let end = self.group_starts[group as usize + 1];
        let ends_too_early = |reach: &i64| *reach < span.low;
        let is_hint_usable = hint == start || (start..=end).contains(&hint) && ends_too_early(&self.reach[hint - 1]);
        let from = if is_hint_usable { hint } else { start };
        let rest = &self.reach[from..end];
        let near = rest.iter().take(NEAR).position(|reach| !ends_too_early(reach));
        from + near.unwrap_or_else(|| rest.partition_point(ends_too_early))..end
    }

    /// The next row that meets the span. The candidates shrink to those after it.
    #[inline]
    pub fn next_row(&self, candidates: &mut Range<usize>, span: Span) -> Option<u32> {
        while candidates.start < candidates.end {
            let entry = &self.entries[candidates.start];
            if entry.span.low > span.high {
                break;
            }
            if entry.span.high >= span.low {
                candidates.start += 1;
                return Some(entry.row);
            }
            candidates.start += self.skippable(candidates.start, span.low);
        }
        None
    }

    /// The size of the largest block that begins at a position and ends wholly before `low`; at least 1.
    #[inline]
    fn skippable(&self, position: usize, low: i64) -> usize {
        let mut size = 1;
        for highs in &self.block_highs {
            let larger = size << BLOCK_BITS;
            if position & (larger - 1) != 0 || highs[position >> larger.ilog2()] >= low {
                break;
            }
            size = larger;
        }
        size
    }
}

fn block_maxima<T>(items: &[T], high: impl Fn(&T) -> i64) -> Vec<i64> {
    items.chunks(1 << BLOCK_BITS).filter_map(|block| block.iter().map(&high).max()).collect()
}
