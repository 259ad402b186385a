//! The steps of scanning that vector instructions speed up, once for each kind of processor.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

pub use portable::Portable;

/// The text scanned at a time, which stays in the first-level cache with its numbers.
pub const WINDOW: usize = 4096;
/// Longer numbers take the general route.
pub const MAX_DIGITS: usize = 16;
/// How far past the window a load may reach.
pub const OVERREACH: usize = 128;
/// The fields converted at a time.
pub const GROUP: usize = 8;

/// A window, with bytes of any kind on either side.
pub type Text = [u8; MAX_DIGITS + WINDOW + OVERREACH];

pub trait Lanes: Copy {
    /// A bit for each digit, for each colon and for each line break.
    fn classify(self, block: &[u8; 64]) -> [u64; 3];

    /// The numbers between the separators. An odd field gives any number.
    fn numbers(self, text: &Text, separators: &[u16; GROUP + 1]) -> [u64; GROUP];

    /// Lists where the bits of a mask stand, counting from `first`. The rest of the list means nothing.
    #[inline(always)]
    fn list_bits(self, mask: u64, first: u16, list: &mut [u16; 64]) {
        let mut listed = 0;
        for (index, byte) in (0..).zip(mask.to_le_bytes()) {
            list[listed..][..8].copy_from_slice(&self.offset(&SET_BITS[usize::from(byte)], first + 8 * index));
            listed += byte.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn offset(self, positions: &[u16; 8], by: u16) -> [u16; 8] {
        positions.map(|position| position + by)
    }
}

/// For each byte of a mask, where its bits stand.
static SET_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (mask, bit) = (entry / 8, entry % 8);
        if mask >> bit & 1 == 1 {
            table[mask][(mask & ((1 << bit) - 1)).count_ones() as usize] = bit as u16;
        }
        entry += 1;
    }
    table
};

/// The bytes that end at a separator.
#[inline(always)]
fn before(text: &Text, separator: u16) -> &[u8; MAX_DIGITS] {
    text[usize::from(separator) % WINDOW..].first_chunk().unwrap_or(&[0; _])
}
