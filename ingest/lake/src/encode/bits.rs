//! Parquet's two integer encodings.

const BLOCK: usize = 128;
const MINIBLOCK: usize = 32;

/// DELTA_BINARY_PACKED.
pub fn delta(values: &[i64], out: &mut Vec<u8>) {
    for number in [BLOCK, BLOCK / MINIBLOCK, values.len()] {
        varint(number as u64, out);
    }
    zigzag(values.first().copied().unwrap_or(0), out);
    for start in (1..values.len()).step_by(BLOCK) {
        let count = BLOCK.min(values.len() - start);
        let mut deltas = [0; BLOCK];
        for (delta, pair) in deltas.iter_mut().zip(values[start - 1..start + count].windows(2)) {
            *delta = pair[1].wrapping_sub(pair[0]);
        }
        let least = deltas[..count].iter().copied().min().unwrap_or(0);
        deltas[count..].fill(least);
        let offsets = deltas.map(|delta| delta.wrapping_sub(least) as u64);
        let (miniblocks, _) = offsets.as_chunks::<MINIBLOCK>();
        let widths: [u32; BLOCK / MINIBLOCK] =
            std::array::from_fn(|index| width(miniblocks[index].iter().fold(0, |all, offset| all | offset)));
        zigzag(least, out);
        out.extend(widths.map(|width| width as u8));
        miniblocks.iter().zip(widths).for_each(|(miniblock, width)| pack(miniblock, width, out));
    }
}

/// The RLE and bit-packing hybrid, for one run of `count` equal values.
pub fn run(value: u32, count: usize, width: u32, out: &mut Vec<u8>) {
    varint((count as u64) << 1, out);
    out.extend(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
}

/// The RLE and bit-packing hybrid: all runs if they are long, else all packed.
pub fn hybrid(values: &[u32], width: u32, out: &mut Vec<u8>) {
    let changes = values.iter().zip(values.iter().skip(1)).filter(|(a, b)| a != b).count();
    if changes * 32 <= values.len() {
        return values.chunk_by(|a, b| a == b).for_each(|equal| run(equal[0], equal.len(), width, out));
    }
    varint((values.len().div_ceil(8) as u64) << 1 | 1, out);
    let end = out.len() + values.len().div_ceil(8) * width as usize;
    for chunk in values.chunks(MINIBLOCK) {
        let mut padded = [0; MINIBLOCK];
        padded.iter_mut().zip(chunk).for_each(|(wide, value)| *wide = u64::from(*value));
        pack(&padded, width, out);
    }
    out.truncate(end);
}

pub fn width(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

/// One unrolled routine per width, so that every shift is a constant.
fn pack(values: &[u64; MINIBLOCK], width: u32, out: &mut Vec<u8>) {
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                0 => {}
                $($width => pack_bits(values, $width, out),)*
                wide => pack_bits(values, wide as usize, out),
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
}

#[inline(always)]
fn pack_bits(values: &[u64; MINIBLOCK], width: usize, out: &mut Vec<u8>) {
    let mut words = [0u64; MINIBLOCK + 1];
    for (index, value) in values.iter().enumerate() {
        let (word, shift) = (index * width / 64, index * width % 64);
        words[word] |= value << shift;
        if shift + width > 64 {
            words[word + 1] = value >> (64 - shift);
        }
    }
    out.extend_from_slice(&words.map(u64::to_le_bytes).as_flattened()[..width * MINIBLOCK / 8]);
}

fn zigzag(value: i64, out: &mut Vec<u8>) {
    varint((value << 1 ^ value >> 63) as u64, out);
}

fn varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
