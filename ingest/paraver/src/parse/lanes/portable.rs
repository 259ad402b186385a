//! Eight bytes at a time, in ordinary registers.

use super::{GROUP, Lanes, Text, before};

#[derive(Clone, Copy)]
pub struct Portable;

const ONES: u64 = 0x0101_0101_0101_0101;

impl Lanes for Portable {
    #[inline(always)]
    fn classify(self, block: &[u8; 64]) -> [u64; 3] {
        let within = |least: u8, count: u64| {
            !block.as_chunks::<8>().0.iter().rev().fold(0, |mask, word| {
                let offset = u64::from_le_bytes(*word) ^ (ONES * u64::from(least));
                let outside = (((offset & (ONES * 0x7f)) + ONES * (0x80 - count)) | offset) & (ONES * 0x80);
                mask << 8 | (outside >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
            })
        };
        [within(b'0', 10), within(b':', 1), within(b'\n', 1)]
    }

    #[inline(always)]
    fn numbers(self, text: &Text, separators: &[u16; GROUP + 1]) -> [u64; GROUP] {
        std::array::from_fn(|field| {
            let digits = separators[field + 1].wrapping_sub(separators[field]).wrapping_sub(1).clamp(1, 16);
            let mask = u128::from_le_bytes([0x0f; 16]) << (8 * (16 - digits));
            let kept = u128::from_le_bytes(*before(text, separators[field + 1])) & mask;
            eight_digits(kept as u64) * 100_000_000 + eight_digits((kept >> 64) as u64)
        })
    }
}

#[inline(always)]
fn eight_digits(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
