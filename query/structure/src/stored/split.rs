//! Cuts a run's tasks into ranges whose rows can be read side by side.

use std::ops::RangeInclusive;

/// A row group with tasks of two ranges is read twice. At each cut, one in this many may be.
const GROUPS_PER_SHARED: usize = 16;

/// At most `count` ranges, about equally long. `groups` has the least and the greatest task of each row group.
pub fn split(tasks: &RangeInclusive<u32>, groups: &[RangeInclusive<i64>], count: usize) -> Vec<RangeInclusive<u32>> {
    let sorted = |end: fn(&RangeInclusive<i64>) -> &i64| {
        let mut ends = Vec::from_iter(groups.iter().map(end).copied());
        ends.sort_unstable();
        ends
    };
    let (firsts, lasts) = (sorted(RangeInclusive::start), sorted(RangeInclusive::end));
    let is_seam = |task: &u32| {
        let [begun, ended] = [&firsts, &lasts].map(|ends| ends.partition_point(|end| *end < i64::from(*task)));
        (begun - ended) * GROUPS_PER_SHARED <= groups.len()
    };
    let share = tasks.clone().count().div_ceil(count.max(1));
    let even_cuts = tasks.clone().step_by(share).skip(1);
    let cuts = even_cuts.filter_map(|even| (even..=*tasks.end()).take(share).find(is_seam));
    let starts = Vec::from_iter([*tasks.start()].into_iter().chain(cuts));
    let ends = starts[1..].iter().map(|next| next - 1).chain([*tasks.end()]);
    starts.iter().zip(ends).map(|(start, end)| *start..=end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_moves_on_to_where_few_groups_are_shared() {
        let groups = [vec![1..=5; 20], vec![6..=8; 20], vec![5..=6; 2]].concat();
        assert_eq!(split(&(1..=8), &groups, 2), [1..=5, 6..=8]);
        assert_eq!(split(&(1..=8), &[1..=8, 1..=8], 2), [1..=8]);
    }
}
