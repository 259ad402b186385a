//! One `--where` condition.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use poplake_lake::Entry;
use poplake_model::input::starts_like;
use serde::{Deserialize, Serialize};

use crate::Error;

/// What a condition may ask of any run, beside its labels.
const FACT_KEYS: [&str; 5] = ["model", "ranks", "threads", "devices", "format"];
const NEAREST_KEYS: usize = 3;
const COMMIT_KEY: &str = "commit";
/// Git's own least length of an abbreviated hash.
const SHORTEST_HASH: usize = 4;

/// Such as `app=solver` or `ranks>=4`, on a label or on a fact of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    pub key: String,
    operator: Operator,
    value: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// A spelling comes before any that it begins with.
const OPERATORS: [(&str, Operator); 8] = [
    ("!=", Operator::NotEqual),
    ("<>", Operator::NotEqual),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

impl Condition {
    pub fn equal(key: &str, value: &str) -> Self {
        Self { key: key.to_owned(), operator: Operator::Equal, value: value.to_owned() }
    }

    /// A run without the key meets only `!=`.
    pub fn holds(&self, entry: &Entry) -> bool {
        let Some(found) = lookup(entry, &self.key) else { return self.operator == Operator::NotEqual };
        let order = || self.order_of(&found);
        match self.operator {
            Operator::Equal => self.is_value(&found),
            Operator::NotEqual => !self.is_value(&found),
            Operator::Less => order().is_some_and(Ordering::is_lt),
            Operator::AtMost => order().is_some_and(Ordering::is_le),
            Operator::Greater => order().is_some_and(Ordering::is_gt),
            Operator::AtLeast => order().is_some_and(Ordering::is_ge),
        }
    }

    fn is_value(&self, found: &str) -> bool {
        match self.key.as_str() {
            "model" | "format" => found.eq_ignore_ascii_case(&self.value),
            COMMIT_KEY => found == self.value || abbreviates(&self.value, found),
            _ => found == self.value,
        }
    }

    /// Only numbers have an order.
    fn order_of(&self, found: &str) -> Option<Ordering> {
        number(found)?.partial_cmp(&number(&self.value)?)
    }

    /// Fails if no run has this key. Such a condition is most likely mistyped, and with `!=` it matches every run.
    pub fn check_key(&self, runs: &[Entry]) -> Result<(), UnknownKey> {
        let labels = runs.iter().flat_map(|entry| entry.manifest.labels.keys());
        let known: BTreeSet<&str> = labels.map(|key| key.trim()).chain(FACT_KEYS).collect();
        if runs.is_empty() || known.contains(self.key.as_str()) {
            return Ok(());
        }
        let mut nearest: Vec<String> = known.into_iter().map(str::to_owned).collect();
        nearest.sort_by_key(|key| strsim::damerau_levenshtein(&key.to_lowercase(), &self.key.to_lowercase()));
        nearest.truncate(NEAREST_KEYS);
        Err(UnknownKey { key: self.key.clone(), nearest })
    }

    /// Fails if the value is a short hash that several commits begin with.
    pub fn check_unambiguous(&self, runs: &[&Entry]) -> crate::Result<()> {
        if self.key != COMMIT_KEY {
            return Ok(());
        }
        let commits = runs.iter().filter_map(|entry| lookup(entry, COMMIT_KEY));
        let matches: BTreeSet<String> = commits.filter(|commit| self.is_value(commit)).collect();
        // One commit may be stored both in full and abbreviated.
        let has_longer_form =
            |commit: &&String| matches.iter().any(|other| other.len() > commit.len() && abbreviates(commit, other));
        let distinct: Vec<&str> =
            matches.iter().filter(|commit| !has_longer_form(commit)).map(String::as_str).collect();
        if distinct.len() > 1 {
            return Err(Error::Usage(format!("the commit {} is ambiguous: {}", self.value, distinct.join(", "))));
        }
        Ok(())
    }
}

/// A label wins over a fact of its name.
fn lookup(entry: &Entry, key: &str) -> Option<String> {
    // A stored label may have spaces around its key or value.
    if let Some((_, value)) = entry.manifest.labels.iter().find(|(label, _)| label.trim() == key) {
        return Some(value.trim().to_owned());
    }
    let facts = &entry.manifest.facts;
    match key {
        "model" => Some(facts.model()),
        "ranks" => Some(facts.ranks.to_string()),
        "threads" => Some(facts.threads.to_string()),
        "devices" => Some(facts.devices.to_string()),
        "format" => Some(facts.format.clone()),
        _ => None,
    }
}

fn abbreviates(short: &str, hash: &str) -> bool {
    let is_hash = |text: &str| text.len() >= SHORTEST_HASH && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    // A short number is a revision or a build, and 1234 does not stand for 12345.
    let is_revision = hash.len() < 12 && hash.bytes().all(|byte| byte.is_ascii_digit());
    is_hash(short) && is_hash(hash) && starts_like(hash, short) && !is_revision
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected KEY=VALUE, or another comparison with !=, <, <=, > or >=";
        let (key, operator, value) = split_at_operator(text).ok_or(EXPECTED)?;
        let condition = Self { key: key.trim().to_owned(), operator, value: value.trim().to_owned() };
        let needs_number = !matches!(operator, Operator::Equal | Operator::NotEqual);
        if condition.key.is_empty() {
            return Err(EXPECTED.to_owned());
        }
        if needs_number && number(&condition.value).is_none() {
            return Err(format!("<, <=, > and >= compare numbers, and {:?} is none", condition.value));
        }
        Ok(condition)
    }
}

fn split_at_operator(text: &str) -> Option<(&str, Operator, &str)> {
    text.char_indices().find_map(|(place, _)| {
        let (key, rest) = text.split_at(place);
        OPERATORS.iter().find_map(|(spelling, operator)| Some((key, *operator, rest.strip_prefix(spelling)?)))
    })
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = match self.operator {
            Operator::Equal if self.value.starts_with('=') => "==",
            Operator::Equal => "=",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::AtMost => "<=",
            Operator::Greater => ">",
            Operator::AtLeast => ">=",
        };
        write!(out, "{}{operator}{}", self.key, self.value)
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.to_string()
    }
}

/// A condition's key that no run has.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no run has the key {key:?}; the nearest are {}", nearest.join(", "))]
pub struct UnknownKey {
    pub key: String,
    pub nearest: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(ranks: u32, labels: &[(&str, &str)]) -> Entry {
        let mut entry = Entry::default();
        entry.manifest.facts.ranks = ranks;
        entry.manifest.labels = labels.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        entry
    }

    fn holds(condition: &str, entry: &Entry) -> bool {
        condition.parse::<Condition>().unwrap().holds(entry)
    }

    #[test]
    fn comparisons_are_of_numbers() {
        let entry = run(16, &[("size", "1e3"), ("app", "s"), ("flags", "-O2 -DN=3")]);
        let met = ["ranks>=2", "ranks > 9", "ranks<=16", "ranks==16", "ranks<>4", "size>999", "app = s", "absent!=1"];
        for condition in met.into_iter().chain(["flags=-O2 -DN=3"]) {
            assert!(holds(condition, &entry), "{condition}");
        }
        for condition in ["ranks<9", "ranks>16", "size<1000", "app>0", "absent<1", "absent=1"] {
            assert!(!holds(condition, &entry), "{condition}");
        }
    }

    #[test]
    fn a_malformed_condition_is_refused() {
        for text in ["ranks", "=4", ">= 4", "ranks>=many", "ranks>"] {
            assert!(text.parse::<Condition>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_short_hash_stands_for_one_commit() {
        let runs = ["abcd1234ef", "abcd123", "abcd9999ef", "12345"].map(|commit| run(1, &[("commit", commit)]));
        let matches = |condition| runs.each_ref().map(|entry| holds(condition, entry));
        assert_eq!(matches("commit=ABCD123"), [true, true, false, false]);
        assert_eq!(matches("commit!=abcd9"), [true, true, false, true]);
        assert_eq!(matches("commit=abc"), [false; 4]);
        assert_eq!(matches("commit=1234"), [false; 4]);

        let check = |hash| Condition::equal("commit", hash).check_unambiguous(&runs.each_ref());
        assert!(check("abcd123").is_ok());
        assert_eq!(check("abcd").unwrap_err().to_string(), "the commit abcd is ambiguous: abcd1234ef, abcd9999ef");
    }
}
