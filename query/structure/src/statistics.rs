//! Small summaries of lists.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The lower of the two middle values where their number is even.
pub fn median<T: Copy + Default + PartialOrd>(values: impl IntoIterator<Item = T>) -> T {
    quantile(&mut Vec::from_iter(values), 0.5)
}

/// Reorders the values. The default value stands for none.
pub fn quantile<T: Copy + Default + PartialOrd>(values: &mut [T], fraction: f64) -> T {
    let Some(last) = values.len().checked_sub(1) else { return T::default() };
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal);
    *values.select_nth_unstable_by((last as f64 * fraction) as usize, order).1
}

/// 0 for no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}

/// The fraction of the conditions that hold.
pub fn share(conditions: impl IntoIterator<Item = bool>) -> f64 {
    mean(conditions.into_iter().map(f64::from))
}

/// The fraction of the values that the commonest one makes up.
pub fn share_of_commonest<T: Eq + Hash>(values: impl IntoIterator<Item = T>) -> f64 {
    let mut counts: FxHashMap<T, u32> = FxHashMap::default();
    values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
    f64::from(counts.values().copied().max().unwrap_or(0)) / f64::from(counts.values().sum::<u32>().max(1))
}

/// The fraction of the values that lie within a factor of their median.
pub fn share_near_median(values: &[i64], factor: f64) -> f64 {
    let typical = median(values.iter().copied()) as f64;
    share(values.iter().map(|value| are_within(*value as f64, typical, factor)))
}

pub fn are_within(a: f64, b: f64, factor: f64) -> bool {
    a <= b * factor && b <= a * factor
}

/// The first of the items with the largest key.
pub fn largest<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    items.into_iter().min_by(|a, b| key(b).total_cmp(&key(a)))
}

/// Changes a key's sum, which begins as the default. In a hot loop this is far faster than `entry`, which is not inlined.
#[inline]
pub fn update<K: Hash + Eq, V: Default>(sums: &mut FxHashMap<K, V>, key: K, change: impl FnOnce(&mut V)) {
    match sums.get_mut(&key) {
        Some(sum) => change(sum),
        None => change(sums.entry(key).or_default()),
    }
}
