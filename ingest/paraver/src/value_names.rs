//! The names of one block of values in a `.pcf`. There may be millions, so they share one text.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct ValueNames {
    text: String,
    /// Each value with the place of its name.
    entries: Vec<(u64, Range<u32>)>,
}

impl ValueNames {
    pub fn push(&mut self, value: u64, name: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(name);
        self.entries.push((value, start..self.text.len() as u32));
    }

    /// Must come before `get`.
    pub fn sorted(mut self) -> Self {
        self.entries.sort_by_key(|(value, _)| *value);
        self
    }

    /// Of two names for one value, the later.
    pub fn get(&self, value: u64) -> Option<&str> {
        let up_to_value = &self.entries[..self.entries.partition_point(|(own, _)| *own <= value)];
        up_to_value.last().filter(|(own, _)| *own == value).map(|(_, place)| self.at(place))
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &str)> {
        self.entries.iter().map(|(value, place)| (*value, self.at(place)))
    }

    fn at(&self, place: &Range<u32>) -> &str {
        &self.text[place.start as usize..place.end as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_come_in_any_order_and_twice() {
        let mut names = ValueNames::default();
        [(7, "early"), (2, "two"), (7, "late")].into_iter().for_each(|(value, name)| names.push(value, name));
        let names = names.sorted();
        assert_eq!([1, 2, 3, 7, 8].map(|value| names.get(value)), [None, Some("two"), None, Some("late"), None]);
    }
}
