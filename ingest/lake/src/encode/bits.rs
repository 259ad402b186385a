//! The pieces of Parquet's integer encodings.

/// The RLE and bit-packing hybrid, for one run of `count` equal values.
pub fn run(value: u32, count: usize, width: u32, out: &mut Vec<u8>) {
    varint((count as u64) << 1, out);
    out.extend(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
}

/// Opens a packed stretch of the hybrid, which holds `count` values and is padded to a multiple of eight.
pub fn begin_packed(count: usize, out: &mut Vec<u8>) {
    varint((count.div_ceil(8) as u64) << 1 | 1, out);
}

/// The hybrid, all packed, of each key's code.
pub fn packed_codes(keys: &[u32], codes: &[u32], width: u32, out: &mut Vec<u8>) {
    begin_packed(keys.len(), out);
    let (start, bytes) = (out.len(), keys.len().div_ceil(8) * width as usize);
    out.resize(start + bytes + OVERRUN, 0);
    let (groups, rest) = keys.as_chunks::<8>();
    let last = rest.first().map(|filler| std::array::from_fn(|index| *rest.get(index).unwrap_or(filler)));
    let code = |key: &u32| u64::from(codes[*key as usize]);
    pack(groups, code, width, &mut out[start..]);
    pack(last.as_slice(), code, width, &mut out[start + groups.len() * width as usize..]);
    out.truncate(start + bytes);
}

#[inline(always)]
pub fn width(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

/// How far `pack` may write past its last value.
pub const OVERRUN: usize = 8;

/// Writes `width` bytes per group. There is one routine per width, so that every shift is a constant.
#[inline(always)]
pub fn pack<T>(groups: &[[T; 8]], value: impl Fn(&T) -> u64, width: u32, out: &mut [u8]) {
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                0 => {}
                $($width => pack_bits(groups, value, $width, out),)*
                wide => pack_bits(groups, value, wide as usize, out),
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
}

#[inline(always)]
fn pack_bits<T>(groups: &[[T; 8]], value: impl Fn(&T) -> u64, width: usize, out: &mut [u8]) {
    for (number, group) in groups.iter().enumerate() {
        let mut words = [0u64; 9];
        for (index, item) in group.iter().enumerate() {
            let (value, word, shift) = (value(item), index * width / 64, index * width % 64);
            words[word] |= value << shift;
            if shift + width > 64 {
                words[word + 1] = value >> (64 - shift);
            }
        }
        let (targets, _) = out[number * width..][..width.next_multiple_of(8)].as_chunks_mut();
        targets.iter_mut().zip(words).for_each(|(target, word)| *target = word.to_le_bytes());
    }
}

/// Writes something after its length in four bytes.
pub fn with_length(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend([0; 4]);
    write(out);
    let length = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

#[inline]
pub fn zigzag(value: i64, out: &mut Vec<u8>) {
    varint((value << 1 ^ value >> 63) as u64, out);
}

#[inline]
pub fn varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
