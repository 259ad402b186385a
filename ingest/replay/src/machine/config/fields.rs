//! Reads a record's fields in turn, in Dimemas's units.

use super::fault::Fault;
use super::records::Record;
use crate::machine::hardware::Links;

/// Dimemas's "MBps" are MiB/s.
const BYTES_PER_NS_PER_MIB_S: f64 = (1 << 20) as f64 / 1e9;

pub struct Fields<'a>(std::slice::Iter<'a, String>);

impl<'a> Fields<'a> {
    /// `expected` words the counts that are allowed.
    pub fn of(record: &'a Record, is_allowed: impl Fn(usize) -> bool, expected: &'static str) -> Result<Self, Fault> {
        let found = record.fields.len();
        if !is_allowed(found) {
            return Err(Fault::FieldCount { record: record.name.clone(), found, expected });
        }
        Ok(Self(record.fields.iter()))
    }

    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    pub fn text(&mut self) -> &'a str {
        self.0.next().map_or("", String::as_str)
    }

    pub fn skip(&mut self, count: usize) {
        self.0.by_ref().take(count).for_each(drop);
    }

    pub fn whole(&mut self, field: &'static str) -> Result<u32, Fault> {
        let text = self.text();
        text.parse().map_err(|_| invalid(field, "a whole number from 0", text))
    }

    pub fn positive(&mut self, field: &'static str) -> Result<u32, Fault> {
        let text = self.text();
        text.parse().ok().filter(|count| *count > 0).ok_or_else(|| invalid(field, "a whole number from 1", text))
    }

    /// Given in seconds.
    pub fn latency_ns(&mut self, field: &'static str) -> Result<i64, Fault> {
        Ok((self.number(field)? * 1e9).round() as i64)
    }

    pub fn bytes_per_ns(&mut self, field: &'static str) -> Result<f64, Fault> {
        Ok(infinite_if_zero(self.number(field)?) * BYTES_PER_NS_PER_MIB_S)
    }

    pub fn cpu_speed(&mut self) -> Result<f64, Fault> {
        if self.0.clone().next().is_some_and(|text| text.starts_with('-')) {
            return Err(Fault::not_modelled("bursts of a fixed length (a negative processor speed ratio)"));
        }
        Ok(infinite_if_zero(self.number("the processor speed ratio")?))
    }

    /// Input links, then output links.
    pub fn links(&mut self, field: &'static str) -> Result<Links, Fault> {
        Ok(Links::new(self.whole(field)?, self.whole(field)?))
    }

    fn number(&mut self, field: &'static str) -> Result<f64, Fault> {
        let text = self.text();
        let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        number.ok_or_else(|| invalid(field, "a number from 0, without a unit", text))
    }
}

pub fn invalid(field: &'static str, expected: &'static str, found: &str) -> Fault {
    Fault::Value { field, expected, found: found.to_owned() }
}

fn infinite_if_zero(rate: f64) -> f64 {
    if rate == 0.0 { f64::INFINITY } else { rate }
}
