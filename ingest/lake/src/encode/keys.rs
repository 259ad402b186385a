//! Columns whose value follows from a small key of each row, such as its thread or its context.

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
    Each(Vec<u32>),
    /// (index, length) pairs.
    Runs(Vec<(u32, usize)>),
}

impl Keys {
    /// The keys must be indices into a table of moderate size.
    pub fn new(mut keys: Vec<u32>) -> Self {
        let (least, span) = range(&keys);
        let (mut indices, mut distinct) = (vec![NULL; span], Vec::new());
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
            Rows::Each(keys)
        };
        Self { distinct, rows }
    }

    pub fn constant(rows: usize) -> Self {
        Self { distinct: vec![0], rows: Rows::Runs(vec![(0, rows)]) }
    }

    /// The order that groups rows by key and leaves them otherwise as they are, and the keys in that order.
    pub fn grouping(keys: &[u32]) -> (Vec<u32>, Self) {
        let (least, span) = range(keys);
        let mut next = vec![0u32; span];
        keys.iter().for_each(|key| next[(key - least) as usize] += 1);
        let groups = (least..).zip(&next).filter(|(_, length)| **length > 0);
        let (distinct, runs) = (0..).zip(groups).map(|(index, (key, length))| (key, (index, *length as usize))).unzip();
        next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
        let mut order = vec![0; keys.len()];
        for (row, key) in (0..).zip(keys) {
            let slot = &mut next[(key - least) as usize];
            order[*slot as usize] = row;
            *slot += 1;
        }
        (order, Self { distinct, rows: Rows::Runs(runs) })
    }

    /// Writes the code of each row in the RLE and bit-packing hybrid, leaving out `NULL`. Returns how many it wrote.
    pub fn encode(&self, codes: &[u32], width: u32, out: &mut Vec<u8>) -> usize {
        let code = |index: &u32| codes[*index as usize];
        match &self.rows {
            Rows::Runs(runs) => {
                let merged = runs.chunk_by(|a, b| code(&a.0) == code(&b.0)).filter(|equal| code(&equal[0].0) != NULL);
                let write = |equal: &[(u32, usize)]| {
                    let length = equal.iter().map(|run| run.1).sum();
                    bits::run(code(&equal[0].0), length, width, out);
                    length
                };
                merged.map(write).sum()
            }
            Rows::Each(rows) => {
                let mut present = codes.iter().filter(|code| **code != NULL);
                let Some(first) = present.next() else { return 0 };
                let has_nulls = codes.contains(&NULL);
                if present.all(|code| code == first) {
                    let count =
                        if has_nulls { rows.iter().filter(|row| code(row) != NULL).count() } else { rows.len() };
                    bits::run(*first, count, width, out);
                    return count;
                }
                let kept = has_nulls.then(|| without_nulls(rows, codes));
                let rows = kept.as_ref().unwrap_or(rows);
                bits::packed_codes(rows, codes, width, out);
                rows.len()
            }
        }
    }
}

/// Without a branch, which NULLs would make unpredictable.
fn without_nulls(rows: &[u32], codes: &[u32]) -> Vec<u32> {
    let (mut kept, mut count) = (vec![0; rows.len()], 0);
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
