//! The steps of scanning that vector instructions speed up, and their portable twins.

/// The text scanned at a time, which stays in the first-level cache with its numbers.
pub const WINDOW: usize = 4096;
/// Longer numbers take the general route.
pub const MAX_DIGITS: usize = 16;

type Text = [u8; MAX_DIGITS + WINDOW];

pub trait Lanes: Copy {
    /// A bit for each digit, for each colon and for each line break.
    fn classify(self, block: &[u8; 64]) -> [u64; 3];

    /// The four numbers between five separators. An odd field gives any number.
    fn numbers(self, text: &Text, separators: &[u16; 5]) -> [u64; 4];

    #[inline(always)]
    fn offset(self, positions: &[u16; 8], by: u16) -> [u16; 8] {
        positions.map(|position| position + by)
    }
}

/// The bytes that end at a separator.
#[inline(always)]
fn before(text: &Text, separator: u16) -> &[u8; MAX_DIGITS] {
    text[usize::from(separator) % WINDOW..].first_chunk().unwrap_or(&[0; _])
}

/// Eight bytes at a time, in ordinary registers.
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
    fn numbers(self, text: &Text, separators: &[u16; 5]) -> [u64; 4] {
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

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use poplake_model::cpu::Avx2;

    use super::{Lanes, Text, before};

    // SAFETY, throughout: `self` proves that the instructions exist, each load lies inside its array, and vectors
    // are plain bytes.
    impl Lanes for Avx2 {
        #[inline(always)]
        fn classify(self, block: &[u8; 64]) -> [u64; 3] {
            let mut masks = [0; 3];
            for half in [0, 32] {
                unsafe {
                    let bytes = _mm256_loadu_si256(block.as_ptr().add(half).cast());
                    // Shifts the digits to the ten lowest signed values.
                    let shifted = _mm256_add_epi8(bytes, _mm256_set1_epi8(0x50));
                    let classes = [
                        _mm256_cmpgt_epi8(_mm256_set1_epi8(i8::MIN + 10), shifted),
                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b':' as i8)),
                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b'\n' as i8)),
                    ];
                    for (mask, class) in masks.iter_mut().zip(classes) {
                        *mask |= u64::from(_mm256_movemask_epi8(class) as u32) << half;
                    }
                }
            }
            masks
        }

        #[inline(always)]
        fn numbers(self, text: &Text, separators: &[u16; 5]) -> [u64; 4] {
            unsafe {
                let [starts, ends] = [separators.as_ptr(), separators.as_ptr().add(1)];
                let (starts, ends) = (starts.cast::<i64>().read_unaligned(), ends.cast::<i64>().read_unaligned());
                let spans = _mm256_sub_epi16(_mm256_set1_epi64x(ends), _mm256_set1_epi64x(starts));
                let distances = transmute::<[[u8; 16]; 2], __m256i>([std::array::from_fn(|index| 16 - index as u8); 2]);
                let mut fours = [spans; 2];
                // Fields 0 and 2 share a vector, and so do 1 and 3, which packing puts back in order.
                for (field, fours) in fours.iter_mut().enumerate() {
                    let bytes = [*before(text, separators[field + 1]), *before(text, separators[field + 3])];
                    let own = transmute::<[[u8; 16]; 2], __m256i>([[2 * field as u8; 16], [2 * field as u8 + 4; 16]]);
                    let inside = _mm256_cmpgt_epi8(_mm256_shuffle_epi8(spans, own), distances);
                    let digits =
                        _mm256_sub_epi8(transmute::<[[u8; 16]; 2], __m256i>(bytes), _mm256_set1_epi8(b'0' as i8));
                    let pairs = _mm256_maddubs_epi16(_mm256_and_si256(digits, inside), _mm256_set1_epi16(1 << 8 | 10));
                    *fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
                }
                let eights =
                    _mm256_madd_epi16(_mm256_packus_epi32(fours[0], fours[1]), _mm256_set1_epi32(1 << 16 | 10_000));
                let high = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
                transmute::<__m256i, [u64; 4]>(_mm256_add_epi64(high, _mm256_srli_epi64::<32>(eights)))
            }
        }

        #[inline(always)]
        fn offset(self, positions: &[u16; 8], by: u16) -> [u16; 8] {
            unsafe {
                let moved = _mm_add_epi16(_mm_loadu_si128(positions.as_ptr().cast()), _mm_set1_epi16(by as i16));
                transmute::<__m128i, [u16; 8]>(moved)
            }
        }
    }
}
