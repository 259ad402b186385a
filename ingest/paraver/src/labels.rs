//! The `.pcf` file: names of states, event types and values.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Labels {
    pub states: BTreeMap<u32, String>,
    pub types: BTreeMap<u32, TypeLabel>,
    pub bad_lines: u64,
}

#[derive(Clone, Debug, Default)]
pub struct TypeLabel {
    pub label: String,
    pub precision: Option<i32>,
    /// One list per block that names the type. A block's types share its list.
    values: Vec<Arc<BTreeMap<u64, String>>>,
}

impl TypeLabel {
    pub fn value(&self, value: u64) -> Option<&str> {
        self.values.iter().rev().find_map(|values| values.get(&value)).map(String::as_str)
    }

    pub fn values(&self) -> BTreeMap<u64, &str> {
        self.values.iter().flat_map(|values| values.iter()).map(|(value, label)| (*value, label.as_str())).collect()
    }

    pub fn has_values(&self) -> bool {
        self.values.iter().any(|values| values.keys().any(|value| *value != 0))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    States,
    Types,
    Values,
    Other,
}

impl Labels {
    pub fn parse(text: &str) -> Self {
        let mut labels = Self::default();
        let mut section = Section::Other;
        let (mut group, mut values) = (Vec::new(), BTreeMap::new());
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let opened = match line {
                "STATES" => Section::States,
                "EVENT_TYPE" => Section::Types,
                "VALUES" => Section::Values,
                "DEFAULT_OPTIONS" | "DEFAULT_SEMANTIC" | "STATES_COLOR" | "GRADIENT_COLOR" | "GRADIENT_NAMES" => {
                    Section::Other
                }
                _ => {
                    labels.bad_lines += u64::from(labels.entry(section, line, &mut group, &mut values).is_none());
                    continue;
                }
            };
            if opened != Section::Values {
                labels.close_group(&mut group, &mut values);
            }
            section = opened;
        }
        labels.close_group(&mut group, &mut values);
        labels
    }

    pub fn value(&self, event_type: u32, value: u64) -> Option<&str> {
        self.types.get(&event_type)?.value(value)
    }

    pub fn of_type(&self, event_type: u32) -> Option<&str> {
        self.types.get(&event_type).map(|entry| entry.label.as_str()).filter(|label| !label.is_empty())
    }

    fn entry(
        &mut self,
        section: Section,
        line: &str,
        group: &mut Vec<u32>,
        values: &mut BTreeMap<u64, String>,
    ) -> Option<()> {
        let (first, rest) = word(line);
        match section {
            Section::Other => {}
            Section::Types | Section::Values if first == "PRECISION" => {
                let precision = rest.parse().ok()?;
                group
                    .iter()
                    .for_each(|event_type| self.types.entry(*event_type).or_default().precision = Some(precision));
            }
            Section::States => {
                drop(self.states.insert(first.parse().ok()?, (!rest.is_empty()).then(|| rest.to_owned())?))
            }
            Section::Types => {
                let (number, label) = word(rest);
                // Extrae prints large types as their negative 32-bit twins.
                let event_type = number.parse().ok().or_else(|| number.parse::<i32>().ok().map(|twin| twin as u32))?;
                self.types.entry(event_type).or_default().label = label.to_owned();
                group.push(event_type);
            }
            Section::Values => {
                let value = first.parse().ok().or_else(|| first.parse::<i64>().ok().map(|twin| twin as u64))?;
                values.insert(value, (!rest.is_empty()).then(|| rest.to_owned())?);
            }
        }
        Some(())
    }

    fn close_group(&mut self, group: &mut Vec<u32>, values: &mut BTreeMap<u64, String>) {
        let values = Arc::new(std::mem::take(values));
        group
            .drain(..)
            .for_each(|event_type| self.types.entry(event_type).or_default().values.push(Arc::clone(&values)));
    }
}

fn word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
