//! Columns of 64-bit numbers in DELTA_BINARY_PACKED, encoded a few rows at a time while those are in cache.

use poplake_model::ABSENT;
use poplake_model::cpu::vectorised;

use super::bits;

const BLOCK: usize = 128;
const MINIBLOCK: usize = 32;

/// Splits rows into encoded columns. In those marked optional, `ABSENT` is NULL.
pub fn columns<T, const N: usize>(
    mut rows: impl Iterator<Item = T>,
    optional: [bool; N],
    mut values: impl FnMut(T) -> [i64; N],
) -> [Numbers; N] {
    let mut columns = optional.map(|is_optional| Numbers::new(is_optional, rows.size_hint().0));
    let mut blocks = [[0; BLOCK]; N];
    loop {
        let mut count = 0;
        for (index, row) in (0..BLOCK).zip(&mut rows) {
            blocks.iter_mut().zip(values(row)).for_each(|(block, value)| block[index] = value);
            count = index + 1;
        }
        columns.iter_mut().zip(&blocks).for_each(|(column, block)| column.add(&block[..count]));
        if count < BLOCK {
            return columns;
        }
    }
}

pub struct Numbers {
    pub is_optional: bool,
    /// A bit for each row that has a value.
    levels: Vec<u8>,
    /// How many rows have one.
    pub count: usize,
    pub least: i64,
    pub most: i64,
    first: i64,
    /// The last encoded value, then those that wait for their block to fill.
    pending: [i64; 2 * BLOCK + 1],
    pending_count: usize,
    blocks: Vec<u8>,
}

impl Numbers {
    fn new(is_optional: bool, rows: usize) -> Self {
        Self {
            is_optional,
            levels: Vec::new(),
            count: 0,
            least: i64::MAX,
            most: i64::MIN,
            first: 0,
            pending: [0; _],
            pending_count: 0,
            blocks: Vec::with_capacity(3 * rows),
        }
    }

    /// The content of the column's data page.
    pub fn into_page(mut self, rows: usize) -> Vec<u8> {
        if self.pending_count > 1 {
            self.encode_block(self.pending_count - 1);
        }
        let mut page = Vec::with_capacity(self.levels.len() + self.blocks.len() + 64);
        if self.is_optional {
            bits::with_length(&mut page, |page| {
                if self.count == 0 || self.count == rows {
                    return bits::run(u32::from(self.count > 0), rows, 1, page);
                }
                bits::begin_packed(rows, page);
                page.extend(&self.levels[..rows.div_ceil(8)]);
            });
        }
        for number in [BLOCK, BLOCK / MINIBLOCK, self.count] {
            bits::varint(number as u64, &mut page);
        }
        bits::zigzag(self.first, &mut page);
        page.extend(&self.blocks);
        page
    }

    /// Takes a whole block, or the last values.
    fn add(&mut self, values: &[i64]) {
        vectorised(
            #[inline(always)]
            || {
                let count = self.keep_present(values);
                let fresh = &self.pending[self.pending_count..][..count];
                let Some(first) = fresh.first() else { return };
                if self.count == 0 {
                    self.first = *first;
                }
                self.least = fresh.iter().fold(self.least, |least, value| least.min(*value));
                self.most = fresh.iter().fold(self.most, |most, value| most.max(*value));
                self.count += count;
                self.pending_count += count;
                if self.pending_count > BLOCK {
                    self.encode_block(BLOCK);
                    self.pending.copy_within(BLOCK..self.pending_count, 0);
                    self.pending_count -= BLOCK;
                }
            },
        )
    }

    /// Appends the values that are not NULL to the pending ones, and returns their number.
    #[inline(always)]
    fn keep_present(&mut self, values: &[i64]) -> usize {
        let target = &mut self.pending[self.pending_count..];
        let nulls = if self.is_optional { values.iter().filter(|value| **value == ABSENT).count() } else { 0 };
        let mut levels = if nulls == 0 { u128::MAX } else { 0 };
        if nulls == 0 {
            target[..values.len()].copy_from_slice(values);
        } else if nulls < values.len() {
            let mut kept = 0;
            for (half, values) in values.chunks(64).enumerate() {
                let mut present = 0;
                for (index, value) in values.iter().enumerate() {
                    target[kept] = *value;
                    kept += usize::from(*value != ABSENT);
                    present |= u64::from(*value != ABSENT) << index;
                }
                levels |= u128::from(present) << (64 * half);
            }
        }
        if self.is_optional {
            self.levels.extend(levels.to_le_bytes());
        }
        values.len() - nulls
    }

    #[inline(always)]
    fn encode_block(&mut self, count: usize) {
        let mut deltas = [0; BLOCK];
        for (delta, [before, value]) in deltas.iter_mut().zip(self.pending.array_windows()) {
            *delta = value.wrapping_sub(*before);
        }
        let least = deltas[..count].iter().fold(i64::MAX, |least, delta| least.min(*delta));
        deltas[count..].fill(least);
        deltas.iter_mut().for_each(|delta| *delta = delta.wrapping_sub(least));
        let (miniblocks, _) = deltas.as_chunks::<MINIBLOCK>();
        let mut widths = [0; BLOCK / MINIBLOCK];
        for (width, miniblock) in widths.iter_mut().zip(miniblocks) {
            *width = bits::width(miniblock.iter().fold(0, |all, offset| all | offset) as u64) as u8;
        }
        bits::zigzag(least, &mut self.blocks);
        self.blocks.extend(widths);
        let mut end = self.blocks.len();
        let bytes = |width: u8| usize::from(width) * MINIBLOCK / 8;
        let total: usize = widths.into_iter().map(bytes).sum();
        self.blocks.resize(end + total + bits::OVERRUN, 0);
        for (miniblock, width) in miniblocks.iter().zip(widths) {
            bits::pack(miniblock.as_chunks().0, |offset| *offset as u64, width.into(), &mut self.blocks[end..]);
            end += bytes(width);
        }
        self.blocks.truncate(end);
    }
}
