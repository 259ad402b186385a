//! A stable sort by small whole numbers, in two passes.

/// Calls `place(item, position)` with each item's index and its position once sorted by key.
///
/// `ends` comes with a zero for each possible key, and leaves with the position at which each key's items end.
#[inline]
pub fn counting_sort(keys: impl Iterator<Item = usize> + Clone, ends: &mut [u32], mut place: impl FnMut(usize, usize)) {
    for key in keys.clone() {
        ends[key] += 1;
    }
    let mut start = 0;
    for slot in ends.iter_mut() {
        start += std::mem::replace(slot, start);
    }
    for (item, key) in keys.enumerate() {
        place(item, ends[key] as usize);
        ends[key] += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_keys_keep_their_order() {
        let mut ends = [0; 4];
        let mut order = [0; 5];
        counting_sort([3, 0, 3, 1, 0].into_iter(), &mut ends, |item, position| order[position] = item);
        assert_eq!(order, [1, 4, 3, 0, 2]);
        assert_eq!(ends, [2, 3, 3, 5]);
    }
}
