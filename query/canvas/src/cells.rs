//! What each name has of the cells of one lane.

use std::ops::Range;

/// Neighbouring cells mostly hold the same names, so they share one list. More would waste memory where they do not.
const BLOCK: usize = 8;

/// What one name has of one cell.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub name: u32,
    /// A fraction of the cell, summed over the lane's rows.
    pub cover: f32,
    pub count: u32,
}

/// One name's shares of the cells of a block.
#[derive(Clone, Default)]
struct Strip {
    name: u32,
    covers: [f32; BLOCK],
    counts: [u32; BLOCK],
}

type Block = Vec<Strip>;

/// Only those from the first to the last that was painted take memory.
#[derive(Clone, Default)]
pub struct Cells {
    first_block: usize,
    blocks: Vec<Block>,
}

impl Cells {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn shares(&self, cell: usize) -> impl Iterator<Item = Share> + Clone {
        let block = self.blocks.get((cell / BLOCK).wrapping_sub(self.first_block)).map_or(&[][..], Vec::as_slice);
        let place = cell % BLOCK;
        let share =
            move |strip: &Strip| Share { name: strip.name, cover: strip.covers[place], count: strip.counts[place] };
        block.iter().map(share).filter(|share| share.cover > 0.0 || share.count > 0)
    }

    /// Adds a share between two positions, which lie within the cells. It is counted where it begins.
    #[inline(always)]
    pub fn spread(&mut self, positions: Range<f64>, share: Share) {
        let first = positions.start as u32 as usize;
        let strip = self.strip(first / BLOCK, share.name);
        strip.counts[first % BLOCK] += share.count;
        if positions.end <= (first + 1) as f64 {
            strip.covers[first % BLOCK] += share.cover * (positions.end - positions.start) as f32;
        } else {
            self.spread_widely(positions, share);
        }
    }

    fn spread_widely(&mut self, positions: Range<f64>, share: Share) {
        let mut block = positions.start as usize / BLOCK;
        while ((block * BLOCK) as f64) < positions.end {
            let origin = (block * BLOCK) as f64;
            let (left, right) = ((positions.start - origin) as f32, (positions.end - origin) as f32);
            for (cell, cover) in (0u8..).map(f32::from).zip(&mut self.strip(block, share.name).covers) {
                *cover += share.cover * (right.min(cell + 1.0) - left.max(cell)).max(0.0);
            }
            block += 1;
        }
    }

    /// `names` gives the numbers that the other's names have here.
    pub fn merge(&mut self, mut other: Self, names: &[u32]) {
        if self.is_empty() {
            other.blocks.iter_mut().flatten().for_each(|strip| strip.name = names[strip.name as usize]);
            *self = other;
            return;
        }
        for (block, strips) in (other.first_block..).zip(other.blocks) {
            for strip in strips {
                let own = self.strip(block, names[strip.name as usize]);
                own.covers.iter_mut().zip(strip.covers).for_each(|(sum, cover)| *sum += cover);
                own.counts.iter_mut().zip(strip.counts).for_each(|(sum, count)| *sum += count);
            }
        }
    }

    #[inline(always)]
    fn strip(&mut self, block: usize, name: u32) -> &mut Strip {
        if block.wrapping_sub(self.first_block) >= self.blocks.len() {
            self.reach(block);
        }
        let strips = &mut self.blocks[block - self.first_block];
        let place = strips.iter().position(|strip| strip.name == name).unwrap_or_else(|| {
            // Doubling would leave a third of a sketch unused.
            strips.reserve_exact(2 - strips.len() % 2);
            strips.push(Strip { name, ..Strip::default() });
            strips.len() - 1
        });
        &mut strips[place]
    }

    #[cold]
    fn reach(&mut self, block: usize) {
        if self.is_empty() {
            self.first_block = block;
        }
        if block < self.first_block {
            self.blocks.splice(..0, vec![Block::new(); self.first_block - block]);
            self.first_block = block;
        }
        self.blocks.resize(self.blocks.len().max(block + 1 - self.first_block), Block::new());
    }
}
