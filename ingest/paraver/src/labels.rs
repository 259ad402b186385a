//! The `.pcf` file: names of states, event types and values.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::value_names::ValueNames;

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
    values: Vec<Arc<ValueNames>>,
}

impl TypeLabel {
    pub fn value(&self, value: u64) -> Option<&str> {
        self.values.iter().rev().find_map(|values| values.get(value))
    }

    pub fn values(&self) -> BTreeMap<u64, &str> {
        self.values.iter().flat_map(|values| values.iter()).collect()
    }

    pub fn has_values(&self) -> bool {
        self.values.iter().any(|values| values.iter().any(|(value, _)| value != 0))
    }
}

impl Labels {
    pub fn parse(text: &str) -> Self {
        let mut parser = Parser::default();
        let lines = poplake_model::input::lines(text).map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match Section::opened_by(line) {
                Some(section) => parser.open(section),
                None => parser.labels.bad_lines += u64::from(parser.entry(line).is_none()),
            }
        }
        parser.close_block();
        parser.labels
    }

    pub fn value(&self, event_type: u32, value: u64) -> Option<&str> {
        self.types.get(&event_type)?.value(value)
    }

    pub fn of_type(&self, event_type: u32) -> Option<&str> {
        self.types.get(&event_type).map(|entry| entry.label.as_str()).filter(|label| !label.is_empty())
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    States,
    Types,
    Values,
    #[default]
    Other,
}

impl Section {
    fn opened_by(line: &str) -> Option<Self> {
        let keywords = [
            ("STATES", Self::States),
            ("EVENT_TYPE", Self::Types),
            ("VALUES", Self::Values),
            ("DEFAULT_OPTIONS", Self::Other),
            ("DEFAULT_SEMANTIC", Self::Other),
            ("STATES_COLOR", Self::Other),
            ("GRADIENT_COLOR", Self::Other),
            ("GRADIENT_NAMES", Self::Other),
        ];
        keywords.into_iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(line)).map(|(_, section)| section)
    }
}

#[derive(Default)]
struct Parser {
    labels: Labels,
    section: Section,
    /// The types of the open `EVENT_TYPE` block, and the values that they share.
    types: Vec<u32>,
    values: ValueNames,
}

impl Parser {
    fn open(&mut self, section: Section) {
        if section != Section::Values {
            self.close_block();
        }
        self.section = section;
    }

    /// `None` for a line that is not understood.
    fn entry(&mut self, line: &str) -> Option<()> {
        let (first, rest) = word(line);
        let label = Some(rest).filter(|rest| !rest.is_empty());
        match self.section {
            Section::Other => {}
            Section::States => _ = self.labels.states.insert(first.parse().ok()?, label?.to_owned()),
            _ if first.eq_ignore_ascii_case("PRECISION") => {
                let precision = rest.parse().ok()?;
                for event_type in &self.types {
                    self.labels.types.entry(*event_type).or_default().precision = Some(precision);
                }
            }
            Section::Types => {
                let (number, label) = word(rest);
                // Extrae prints large numbers as their negative twins.
                let event_type = number.parse().or_else(|_| number.parse().map(i32::cast_unsigned)).ok()?;
                self.labels.types.entry(event_type).or_default().label = label.to_owned();
                self.types.push(event_type);
            }
            Section::Values => {
                let value = first.parse().or_else(|_| first.parse().map(i64::cast_unsigned)).ok()?;
                self.values.push(value, label?);
            }
        }
        Some(())
    }

    fn close_block(&mut self) {
        let values = Arc::new(std::mem::take(&mut self.values).sorted());
        for event_type in self.types.drain(..) {
            self.labels.types.entry(event_type).or_default().values.push(Arc::clone(&values));
        }
    }
}

fn word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
