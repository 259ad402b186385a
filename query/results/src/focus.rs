//! Which part of each run a command looks at.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What all of its fields have in common is measured. The default is the whole run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Focus {
    /// Passes of each run's own main loop.
    pub iterations: Option<Iterations>,
    /// The name of a user region, phase or call, or `TYPE=VALUE`.
    pub region: Option<String>,
    /// From the last exit from `MPI_Init` to the first entry to `MPI_Finalize`.
    pub mpi_phase: bool,
    /// Do not clip nsys2prv traces to that stretch.
    pub whole_trace: bool,
    /// After the trace's start.
    pub from_ns: Option<i64>,
    pub to_ns: Option<i64>,
}

impl Focus {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it cuts every run at the same time, whatever the run does then.
    pub fn is_fixed_window(&self) -> bool {
        self.from_ns.is_some() || self.to_ns.is_some()
    }

    /// Whether the fixed window leaves out part of a run of this length.
    pub fn window_cuts(&self, duration_ns: i64) -> bool {
        self.from_ns.is_some_and(|from_ns| from_ns > 0) || self.to_ns.is_some_and(|to_ns| to_ns < duration_ns)
    }
}

/// A range of iterations, counted from 1 and spelled `all`, `A..B`, `A..`, `..B` or `A`. The default is all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Iterations {
    pub first: u32,
    /// It is included. `None` is the run's last.
    pub last: Option<u32>,
}

impl Iterations {
    pub const ALL: Self = Self { first: 1, last: None };
}

impl Default for Iterations {
    fn default() -> Self {
        Self::ALL
    }
}

impl FromStr for Iterations {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::ALL);
        }
        let ends = ["..=", "..", "-", ":"].into_iter().find_map(|separator| text.split_once(separator));
        let (first, last) = ends.unwrap_or((text, text));
        if text.starts_with('-') {
            return Err(EXPECTED.to_owned());
        }
        let range = Self { first: iteration_number(first)?.unwrap_or(1), last: iteration_number(last)? };
        match range.last {
            Some(last) if last < range.first => Err(format!("iteration {} comes after {last}", range.first)),
            _ => Ok(range),
        }
    }
}

const EXPECTED: &str = "expected iterations as A..B, A.., ..B, A or all";

fn iteration_number(text: &str) -> Result<Option<u32>, String> {
    match text.trim() {
        "" => Ok(None),
        digits => match digits.parse() {
            Ok(0) => Err("iterations count from 1".to_owned()),
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(EXPECTED.to_owned()),
        },
    }
}

impl fmt::Display for Iterations {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.first, self.last) {
            (1, None) => out.write_str("all"),
            (first, None) => write!(out, "{first}.."),
            (first, Some(last)) => write!(out, "{first}..{last}"),
        }
    }
}

impl TryFrom<String> for Iterations {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Iterations> for String {
    fn from(iterations: Iterations) -> Self {
        iterations.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_people_type_them() {
        let spellings = [
            ("all", "all"),
            ("", "all"),
            ("2..5", "2..5"),
            (" 2 .. 5 ", "2..5"),
            ("2..=5", "2..5"),
            ("2-5", "2..5"),
            ("2:5", "2..5"),
            ("3..", "3.."),
            ("..4", "1..4"),
            ("7", "7..7"),
        ];
        for (typed, meant) in spellings {
            assert_eq!(typed.parse::<Iterations>().unwrap().to_string(), meant);
        }
    }

    #[test]
    fn a_wrong_range_is_refused_with_its_cause() {
        for (typed, cause) in [("0..3", "from 1"), ("5..2", "5 comes after 2"), ("-3", "expected"), ("x", "expected")] {
            assert!(typed.parse::<Iterations>().unwrap_err().contains(cause), "{typed}");
        }
    }
}
