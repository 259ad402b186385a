//! The axis of a histogram whose bins double.

/// Every power of two from the least to the largest of `starts`, so that a histogram shows its gaps.
pub fn doublings(starts: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut starts: Vec<i64> = starts.collect();
    let (least, largest) = (starts.iter().copied().filter(|&start| start > 0).min(), starts.iter().copied().max());
    starts
        .extend(std::iter::successors(least, |start| start.checked_mul(2)).take_while(|&start| Some(start) < largest));
    starts.sort_unstable();
    starts.dedup();
    starts
}
