//! Columns whose value follows from a small key of each row, such as its thread or its context.

use std::cell::RefCell;

use poplake_model::counting_sort;

use super::bits;

/// The code of a key whose value is NULL.
pub const NULL: u32 = u32::MAX;
/// Runs of this mean length are smaller than packed bits, and faster to read.
const LONG_RUN: usize = 16;

/// Each row's key, as an index into the distinct keys.
pub struct Keys {
    pub distinct: Vec<u32>,
    rows: Rows,
}

enum Rows {
    /// With the encodings so far: columns such as a state's name and its number have the same codes.
    Each(Vec<u32>, RefCell<Vec<Encoded>>),
    /// (index, length) pairs.
    Runs(Vec<(u32, usize)>),
}

struct Encoded {
    codes: Vec<u32>,
    width: u32,
    bytes: Vec<u8>,
    count: usize,
}

impl Keys {
    /// The keys must be indices into a table of moderate size.
    pub fn new(mut keys: Vec<u32>) -> Self {
        let (least, span) = range(&keys);
        let mut indices = vec![NULL; span];
        let mut distinct = Vec::new();
        let mut index_of = |key: u32| {
            let index = &mut indices[(key - least) as usize];
            if *index == NULL {
                *index = distinct.len() as u32;
                distinct.push(key);
            }
            *index
        };
        let changes: u32 = keys.array_windows().map(|[a, b]| u32::from(a != b)).sum();
        let rows = if changes as usize * LONG_RUN <= keys.len() {
            Rows::Runs(keys.chunk_by(|a, b| a == b).map(|equal| (index_of(equal[0]), equal.len())).collect())
        } else {
            keys.iter_mut().for_each(|key| *key = index_of(*key));
            Rows::Each(keys, RefCell::default())
        };
        Self { distinct, rows }
    }

    pub fn constant(rows: usize) -> Self {
        Self { distinct: vec![0], rows: Rows::Runs(vec![(0, rows)]) }
    }

    /// The order that groups rows by key and leaves them otherwise as they are, and the keys in that order.
    pub fn grouping(keys: &[u32]) -> (Vec<u32>, Self) {
        let (least, span) = range(keys);
        if span == 1 {
            let all = Self { distinct: vec![least], ..Self::constant(keys.len()) };
            return ((0..keys.len() as u32).collect(), all);
        }
        let mut ends = vec![0; span];
        let mut order = vec![0; keys.len()];
        let offsets = keys.iter().map(|key| (key - least) as usize);
        counting_sort(offsets, &mut ends, |row, position| order[position] = row as u32);

        let mut distinct = Vec::new();
        let mut runs = Vec::new();
        let mut start = 0;
        for (offset, end) in (0..).zip(ends) {
            if end > start {
                runs.push((distinct.len() as u32, (end - start) as usize));
                distinct.push(least + offset);
            }
            start = end;
        }
        (order, Self { distinct, rows: Rows::Runs(runs) })
    }

    /// Writes the code of each row in the RLE and bit-packing hybrid, leaving out `NULL`. Returns how many it wrote.
    pub fn encode(&self, codes: &[u32], width: u32, out: &mut Vec<u8>) -> usize {
        match &self.rows {
            Rows::Runs(runs) => encode_runs(runs, codes, width, out),
            Rows::Each(rows, earlier) => {
                let mut earlier = earlier.borrow_mut();
                if let Some(same) = earlier.iter().find(|encoded| encoded.codes == codes && encoded.width == width) {
                    out.extend(&same.bytes);
                    return same.count;
                }
                let start = out.len();
                let count = encode_each(rows, codes, width, out);
                earlier.push(Encoded { codes: codes.to_vec(), width, bytes: out[start..].to_vec(), count });
                count
            }
        }
    }
}

/// Neighbouring runs whose keys have the same code become one.
fn encode_runs(runs: &[(u32, usize)], codes: &[u32], width: u32, out: &mut Vec<u8>) -> usize {
    let code = |&(index, _): &(u32, usize)| codes[index as usize];
    let mut written = 0;
    for alike in runs.chunk_by(|a, b| code(a) == code(b)).filter(|alike| code(&alike[0]) != NULL) {
        let length = alike.iter().map(|(_, length)| length).sum();
        bits::run(code(&alike[0]), length, width, out);
        written += length;
    }
    written
}

fn encode_each(rows: &[u32], codes: &[u32], width: u32, out: &mut Vec<u8>) -> usize {
    let mut present = codes.iter().filter(|code| **code != NULL);
    let Some(first) = present.next() else { return 0 };
    let has_nulls = codes.contains(&NULL);
    if present.all(|code| code == first) {
        let count =
            if has_nulls { rows.iter().filter(|row| codes[**row as usize] != NULL).count() } else { rows.len() };
        bits::run(*first, count, width, out);
        return count;
    }
    let kept = has_nulls.then(|| without_nulls(rows, codes));
    let rows = kept.as_deref().unwrap_or(rows);
    bits::packed_codes(rows, codes, width, out);
    rows.len()
}

/// Without a branch, which NULLs would make unpredictable.
fn without_nulls(rows: &[u32], codes: &[u32]) -> Vec<u32> {
    let mut kept = vec![0; rows.len()];
    let mut count = 0;
    for row in rows {
        kept[count] = *row;
        count += usize::from(codes[*row as usize] != NULL);
    }
    kept.truncate(count);
    kept
}

/// The least key, and how many numbers there are from it to the greatest.
fn range(keys: &[u32]) -> (u32, usize) {
    let (least, most) = poplake_model::cpu::vectorised(
        #[inline(always)]
        || keys.iter().fold((u32::MAX, 0), |(least, most), key| (least.min(*key), most.max(*key))),
    );
    (least, (most as usize + 1).saturating_sub(least as usize))
}
