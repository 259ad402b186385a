//! 32 bytes at a time.

use std::arch::x86_64::*;
use std::mem::transmute;

use poplake_model::cpu::Avx2;

use super::{GROUP, Lanes, Text, before};

// SAFETY, throughout: an `Avx2` proves that the instructions exist, each load lies inside its array, and vectors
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
    fn numbers(self, text: &Text, separators: &[u16; GROUP + 1]) -> [u64; GROUP] {
        let [a, b, c, d] = four_numbers(self, text, separators.first_chunk().unwrap_or(&[0; _]));
        let [e, f, g, h] = four_numbers(self, text, separators.last_chunk().unwrap_or(&[0; _]));
        [a, b, c, d, e, f, g, h]
    }

    #[inline(always)]
    fn offset(self, positions: &[u16; 8], by: u16) -> [u16; 8] {
        unsafe {
            let moved = _mm_add_epi16(_mm_loadu_si128(positions.as_ptr().cast()), _mm_set1_epi16(by as i16));
            transmute::<__m128i, [u16; 8]>(moved)
        }
    }
}

#[inline(always)]
fn four_numbers(_: Avx2, text: &Text, separators: &[u16; 5]) -> [u64; 4] {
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
            let digits = _mm256_sub_epi8(transmute::<[[u8; 16]; 2], __m256i>(bytes), _mm256_set1_epi8(b'0' as i8));
            let pairs = _mm256_maddubs_epi16(_mm256_and_si256(digits, inside), _mm256_set1_epi16(1 << 8 | 10));
            *fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
        }
        let eights = _mm256_madd_epi16(_mm256_packus_epi32(fours[0], fours[1]), _mm256_set1_epi32(1 << 16 | 10_000));
        let high = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
        transmute::<__m256i, [u64; 4]>(_mm256_add_epi64(high, _mm256_srli_epi64::<32>(eights)))
    }
}
