//! Vectors and maps under a budget.

use rustc_hash::FxBuildHasher;

use super::budget::MemoryBudget;

/// A vector that may live in a scratch file.
pub type Array<T> = allocator_api2::vec::Vec<T, MemoryBudget>;

/// A hash map that may live in a scratch file. Its users [keep pace](MemoryBudget::keep_pace).
pub type Map<K, V> = hashbrown::HashMap<K, V, FxBuildHasher, MemoryBudget>;

impl MemoryBudget {
    pub fn array<T>(&self) -> Array<T> {
        Array::new_in(self.clone())
    }

    pub fn with_capacity<T>(&self, capacity: usize) -> Array<T> {
        Array::with_capacity_in(capacity, self.clone())
    }

    pub fn filled<T: Clone>(&self, value: T, length: usize) -> Array<T> {
        allocator_api2::vec::from_elem_in(value, length, self.clone())
    }

    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> Array<T> {
        let mut array = self.array();
        array.extend(items);
        array
    }

    pub fn map<K, V>(&self) -> Map<K, V> {
        Map::with_hasher_in(FxBuildHasher, self.clone())
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::NonNull;

    use super::*;

    #[test]
    fn each_budget_moves_only_its_own_arrays_to_files() {
        let budgets = [MemoryBudget::new(1 << 20), MemoryBudget::new(1 << 30), MemoryBudget::default()];
        let mut arrays = budgets.each_ref().map(MemoryBudget::array);
        for number in 0..900_000u64 {
            arrays[number as usize % 3].push(number);
        }
        for (first, array) in (0..).zip(&arrays) {
            assert!(array.iter().copied().eq((first..900_000).step_by(3)));
        }
        let is_in_file = |array: &Array<u64>| array.allocator().is_in_file(NonNull::from(&array[0]).cast());
        assert_eq!(arrays.each_ref().map(is_in_file), [true, false, false]);
        assert!(budgets[0].take_failure().is_none());
    }
}
