//! Splits text into decimal fields, 64 bytes at a time.

/// Bytes that must be readable before and after the text, so that no load needs a special case.
pub const PADDING: usize = 64;
/// Longer numbers take the general route.
const MAX_DIGITS: usize = 16;

/// The two steps that vector instructions speed up.
pub trait Lanes: Copy {
    /// A bit for each byte that is not a digit.
    fn separators(self, block: &[u8; 64]) -> u64;

    /// The number that the last `digits` bytes spell.
    fn number(self, bytes: &[u8; 16], digits: usize) -> u64;
}

/// Eight bytes at a time, in ordinary registers.
#[derive(Clone, Copy)]
pub struct Portable;

const ONES: u64 = 0x0101_0101_0101_0101;

impl Lanes for Portable {
    #[inline(always)]
    fn separators(self, block: &[u8; 64]) -> u64 {
        block.as_chunks::<8>().0.iter().rev().fold(0, |mask, word| {
            let offset = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'0'));
            let above_nine = (((offset & (ONES * 0x7f)) + ONES * 0x76) | offset) & (ONES * 0x80);
            mask << 8 | (above_nine >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
    }

    #[inline(always)]
    fn number(self, bytes: &[u8; 16], digits: usize) -> u64 {
        let kept = u128::from_le_bytes(*bytes) & u128::from_le_bytes(keep_last(digits));
        if digits <= 8 {
            eight_digits((kept >> 64) as u64)
        } else {
            eight_digits(kept as u64) * 100_000_000 + eight_digits((kept >> 64) as u64)
        }
    }
}

#[inline(always)]
fn eight_digits(word: u64) -> u64 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// A mask that turns the last `digits` bytes into their values and clears the others.
#[inline(always)]
fn keep_last(digits: usize) -> [u8; 16] {
    static MASKS: [[u8; 16]; 2] = [[0; 16], [0x0f; 16]];
    *MASKS.as_flattened()[digits.min(MAX_DIGITS)..].first_chunk().unwrap_or(&MASKS[0])
}

#[cfg(target_arch = "x86_64")]
pub use x86::Avx2;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    /// Exists only on a processor that has AVX2 and BMI.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2"))
                .then_some(Self(()))
        }
    }

    impl super::Lanes for Avx2 {
        #[inline(always)]
        fn separators(self, block: &[u8; 64]) -> u64 {
            // SAFETY: `self` proves the instructions exist, and both loads lie inside `block`.
            unsafe {
                // Shifts the digits to the ten lowest signed values.
                let (shift, nine) = (_mm256_set1_epi8(0x50), _mm256_set1_epi8(i8::MIN + 9));
                let low = _mm256_add_epi8(_mm256_loadu_si256(block.as_ptr().cast()), shift);
                let high = _mm256_add_epi8(_mm256_loadu_si256(block.as_ptr().add(32).cast()), shift);
                let low = _mm256_movemask_epi8(_mm256_cmpgt_epi8(low, nine)) as u32;
                let high = _mm256_movemask_epi8(_mm256_cmpgt_epi8(high, nine)) as u32;
                u64::from(high) << 32 | u64::from(low)
            }
        }

        #[inline(always)]
        fn number(self, bytes: &[u8; 16], digits: usize) -> u64 {
            let mask = super::keep_last(digits);
            // SAFETY: `self` proves the instructions exist, and each load reads one whole array.
            let halves = unsafe {
                let values =
                    _mm_and_si128(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_loadu_si128(mask.as_ptr().cast()));
                let pairs = _mm_maddubs_epi16(values, _mm_set1_epi16(1 << 8 | 10));
                let fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
                let eights = _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10_000));
                _mm_cvtsi128_si64(eights) as u64
            };
            (halves & 0xffff_ffff) * 100_000_000 + (halves >> 32)
        }
    }
}

/// A cursor over padded text.
pub struct Fields<'a, L> {
    lanes: L,
    text: &'a [u8],
    /// Where the next field begins.
    pub position: usize,
    block: usize,
    /// The separators of the block that lie at or after `position`.
    pending: u64,
}

impl<'a, L: Lanes> Fields<'a, L> {
    #[inline(always)]
    pub fn at(lanes: L, text: &'a [u8], position: usize) -> Self {
        let mut fields = Self { lanes, text, position, block: position, pending: 0 };
        fields.load();
        fields
    }

    /// The next field's value and the byte after it; `None` if it is empty or very long.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(u64, u8)> {
        while self.pending == 0 {
            self.block += 64;
            self.load();
        }
        let end = self.block + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        let digits = end - std::mem::replace(&mut self.position, end + 1);
        if digits.wrapping_sub(1) >= MAX_DIGITS {
            return None;
        }
        let (bytes, after) = self.text.get(end.wrapping_sub(16)..end + 1)?.split_first_chunk()?;
        Some((self.lanes.number(bytes, digits), after[0]))
    }

    /// The next field, which `separator` must follow.
    #[inline(always)]
    pub fn before(&mut self, separator: u8) -> Option<u64> {
        let (value, after) = self.next()?;
        (after == separator).then_some(value)
    }

    #[inline(always)]
    fn load(&mut self) {
        self.pending = match self.text.get(self.block..).and_then(<[u8]>::first_chunk) {
            Some(block) => self.lanes.separators(block),
            None => u64::MAX,
        };
    }
}
