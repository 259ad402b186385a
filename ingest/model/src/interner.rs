//! Numbers for values that repeat.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const HINT_BITS: u32 = 10;

/// Numbers distinct values from 0, in order of first appearance.
#[derive(Clone, Debug)]
pub struct Interner<T> {
    values: Vec<T>,
    /// Found by the hashes of their values.
    ids: HashTable<u32>,
    /// By a hint's slot, the id that it last led to. Empty until a hint is given.
    hinted: Vec<u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ids: HashTable::new(), hinted: Vec::new() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    #[inline(always)]
    pub fn intern(&mut self, value: &T) -> u32 {
        let hash = FxBuildHasher.hash_one(value);
        self.ids.find(hash, |id| self[*id] == *value).copied().unwrap_or_else(|| self.insert(hash, value.clone()))
    }

    /// As `intern`, and quicker if the values in use at one time mostly have different hints.
    #[inline(always)]
    pub fn intern_hinted(&mut self, value: &T, hint: u32) -> u32 {
        self.find_hinted(hint, |known| known == value).unwrap_or_else(|| {
            let id = self.intern_slowly(value);
            self.remember(hint, id);
            id
        })
    }

    /// The id that this hint last led to, if its value `is_meant`.
    #[inline(always)]
    pub fn find_hinted(&self, hint: u32, is_meant: impl FnOnce(&T) -> bool) -> Option<u32> {
        self.hinted.get(slot(hint)).copied().filter(|id| is_meant(&self[*id]))
    }

    pub fn remember(&mut self, hint: u32, id: u32) {
        self.hinted.resize(1 << HINT_BITS, id);
        self.hinted[slot(hint)] = id;
    }

    #[inline(never)]
    fn intern_slowly(&mut self, value: &T) -> u32 {
        self.intern(value)
    }

    #[cold]
    fn insert(&mut self, hash: u64, value: T) -> u32 {
        let id = self.values.len() as u32;
        self.values.push(value);
        self.ids.insert_unique(hash, id, |id| FxBuildHasher.hash_one(&self.values[*id as usize]));
        id
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }
}

impl<T> Index<u32> for Interner<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.values[id as usize]
    }
}

#[inline(always)]
fn slot(hint: u32) -> usize {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    (hint.wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - HINT_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_share_a_hint_keep_their_own_numbers() {
        let mut letters = Interner::default();
        let ids = [('a', 1), ('b', 1), ('a', 1), ('b', 2), ('c', 3)]
            .map(|(letter, hint)| letters.intern_hinted(&letter, hint));
        assert_eq!(ids, [0, 1, 0, 1, 2]);
    }
}
