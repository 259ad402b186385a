//! Values as people type them, in flags, query strings and sidecars alike.
//!
//! Each type parses from and prints as its text, and that text is also its serde form.

mod amount;
mod date;
mod rate;

use std::fmt::{self, Display};
use std::str::FromStr;

pub use amount::{age, bytes, length, nanoseconds, positive};
use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
pub use date::date;
pub use rate::bandwidth;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A time within a run, such as `250ns`, `40ms` or `1.5s`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nanoseconds(pub i64);

impl FromStr for Nanoseconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        nanoseconds(text).map(Self)
    }
}

impl Display for Nanoseconds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}ns", self.0)
    }
}

/// A number of bytes, such as `32k` (32,768) or `2GB` (2,000,000,000).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        bytes(text).map(Self)
    }
}

impl Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// A time on the clock or calendar, such as `30s`, `36h`, `90d` or `6mo`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Age(pub TimeDelta);

impl Age {
    pub(crate) fn duration(self) -> std::time::Duration {
        self.0.to_std().unwrap_or_default()
    }
}

impl FromStr for Age {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        age(text).map(Self)
    }
}

impl Display for Age {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}ms", self.0.num_milliseconds())
    }
}

/// An instant, such as `2025-03-01`, `2025-03-01 12:10` or `2025-03-01T12:10:00+01:00`. Without a zone it is UTC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date(pub DateTime<Utc>);

impl FromStr for Date {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        date(text).map(Self)
    }
}

impl Display for Date {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

/// `KEY=VALUE`. Spaces around either mean nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub key: String,
    pub value: String,
}

impl FromStr for Label {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').unwrap_or_default();
        let key = key.trim();
        // A selector would read the last character as part of its operator.
        if key.is_empty() || key.ends_with('!') {
            return Err("expected KEY=VALUE".to_owned());
        }
        Ok(Self { key: key.to_owned(), value: value.trim().to_owned() })
    }
}

impl Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.key, self.value)
    }
}

/// `NAME=NUMBER`: a metric's value that no trace holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub metric: String,
    pub value: f64,
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected = || "expected NAME=NUMBER with a decimal point and no unit, as in energy_j=1250.5".to_owned();
        let Label { key, value } = text.parse().map_err(|_| expected())?;
        let value = value.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(expected)?;
        Ok(Self { metric: key, value })
    }
}

impl Display for Given {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.metric, self.value)
    }
}

macro_rules! serde_as_text {
    ($($value:ty),*) => {$(
        impl Serialize for $value {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $value {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}
serde_as_text!(Nanoseconds, Size, Age, Date, Label, Given);

/// Two rising percentages, as fractions.
pub fn thresholds(text: &str) -> Result<(f64, f64), String> {
    let percent = |text: &str| positive(text.trim().trim_end_matches('%')).ok();
    let (critical, attention) = text.split_once(',').unwrap_or_default();
    match (percent(critical), percent(attention)) {
        (Some(critical), Some(attention)) if critical < attention && attention <= 100.0 => {
            Ok((critical / 100.0, attention / 100.0))
        }
        _ => Err("expected two rising percentages, as in 60,85".to_owned()),
    }
}
