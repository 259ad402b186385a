//! 64 bytes at a time, with instructions that move single bytes anywhere.

use std::arch::x86_64::*;
use std::mem::transmute;

use poplake_model::cpu::Avx512;

use super::{GROUP, Lanes, MAX_DIGITS, OVERREACH, Text, WINDOW};

const INDICES: [u8; 64] = {
    let mut indices = [0; 64];
    let mut index = 0;
    while index < 64 {
        indices[index] = index as u8;
        index += 1;
    }
    indices
};

// SAFETY, throughout: `self` proves that the instructions exist, each load and store lies inside its array, and vectors
// are plain bytes.
impl Lanes for Avx512 {
    #[inline(always)]
    fn classify(self, block: &[u8; 64]) -> [u64; 3] {
        unsafe {
            let bytes = vector(*block);
            [
                _mm512_cmplt_epu8_mask(_mm512_sub_epi8(bytes, vector([b'0'; _])), vector([10; _])),
                _mm512_cmpeq_epi8_mask(bytes, vector([b':'; _])),
                _mm512_cmpeq_epi8_mask(bytes, vector([b'\n'; _])),
            ]
        }
    }

    /// All digits come from two loads, and each field's are moved to the end of 16 bytes of its own.
    #[inline(always)]
    fn numbers(self, text: &Text, separators: &[u16; GROUP + 1]) -> [u64; GROUP] {
        unsafe {
            let starts = _mm512_broadcast_i32x4(_mm_loadu_si128(separators.as_ptr().cast()));
            let ends = _mm512_broadcast_i32x4(_mm_loadu_si128(separators.as_ptr().add(1).cast()));
            let spans = _mm512_sub_epi16(ends, starts);
            let reaches = _mm512_sub_epi16(ends, _mm512_set1_epi16(separators[0] as i16));
            if _mm512_cmpgt_epu16_mask(reaches, _mm512_set1_epi16(OVERREACH as i16)) != 0 {
                return self.narrower().numbers(text, separators);
            }
            let start = text.as_ptr().add(MAX_DIGITS + usize::from(separators[0].wrapping_add(1)) % WINDOW);
            let front = _mm512_and_si512(_mm512_loadu_si512(start.cast()), vector([0x0f; _]));
            let back = _mm512_and_si512(_mm512_loadu_si512(start.add(64).cast()), vector([0x0f; _]));
            let distances = _mm512_sub_epi8(vector([16; _]), _mm512_and_si512(vector(INDICES), vector([15; _])));
            let mut fours = [spans; 2];
            // The even fields share a vector, and so do the odd ones, which packing puts back in order.
            for (parity, fours) in fours.iter_mut().enumerate() {
                let own = transmute::<[[u8; 16]; 4], __m512i>([0, 4, 8, 12].map(|even| [even + 2 * parity as u8; 16]));
                let inside = _mm512_cmpgt_epu8_mask(_mm512_shuffle_epi8(spans, own), distances);
                let back_from_end = _mm512_add_epi8(distances, vector([1; _]));
                let places = _mm512_sub_epi8(_mm512_shuffle_epi8(reaches, own), back_from_end);
                let digits = _mm512_maskz_permutex2var_epi8(inside, front, places, back);
                let pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 10));
                *fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 100));
            }
            let eights =
                _mm512_madd_epi16(_mm512_packus_epi32(fours[0], fours[1]), _mm512_set1_epi32(1 << 16 | 10_000));
            let high = _mm512_mul_epu32(eights, _mm512_set1_epi64(100_000_000));
            transmute::<__m512i, [u64; GROUP]>(_mm512_add_epi64(high, _mm512_srli_epi64::<32>(eights)))
        }
    }

    #[inline(always)]
    fn list_bits(self, mask: u64, first: u16, list: &mut [u16; 64]) {
        // Only empty fields make more.
        if mask.count_ones() > 32 {
            return self.narrower().list_bits(mask, first, list);
        }
        unsafe {
            let places = _mm512_maskz_compress_epi8(mask, vector(INDICES));
            let widened = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(places));
            _mm512_storeu_si512(list.as_mut_ptr().cast(), _mm512_add_epi16(widened, _mm512_set1_epi16(first as i16)));
        }
    }
}

#[inline(always)]
fn vector(bytes: [u8; 64]) -> __m512i {
    // SAFETY: a vector is plain bytes.
    unsafe { transmute(bytes) }
}
