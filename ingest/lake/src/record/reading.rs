//! How a run was read: all that shapes the stored run, apart from the content that identifies it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The replay's eager limit in bytes; `None` if the run was not to be replayed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eager_limit: Option<u64>,
    /// The history time, if the user gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<DateTime<Utc>>,
    /// The fingerprints of the files read with the input, by what the user calls them: `.pcf`, `.row`, `event map`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub companions: BTreeMap<String, String>,
}

/// One way in which a new reading departs from the stored one.
#[derive(Clone, Debug, PartialEq)]
pub enum Difference {
    EagerLimit {
        stored: Option<u64>,
        new: Option<u64>,
    },
    Time {
        stored: DateTime<Utc>,
        new: DateTime<Utc>,
    },
    CompanionAdded(String),
    CompanionChanged(String),
    CompanionLeftOut(String),
    /// Release 1 stored the run, so the eager limit and the companions may or may not differ.
    Unrecorded,
}

impl Reading {
    /// How this reading departs from that of a stored run whose history time is `stored_time`.
    pub(crate) fn differences(&self, stored: Option<&Self>, stored_time: DateTime<Utc>) -> Vec<Difference> {
        let mut differences = Vec::new();
        if let Some(new) = self.time.filter(|time| *time != stored_time) {
            differences.push(Difference::Time { stored: stored_time, new });
        }
        let Some(stored) = stored else {
            let could_differ = self.eager_limit.is_some() || !self.companions.is_empty();
            differences.extend(could_differ.then_some(Difference::Unrecorded));
            return differences;
        };
        if self.eager_limit != stored.eager_limit {
            differences.push(Difference::EagerLimit { stored: stored.eager_limit, new: self.eager_limit });
        }
        let roles: BTreeSet<&String> = self.companions.keys().chain(stored.companions.keys()).collect();
        differences.extend(roles.into_iter().filter_map(|role| self.companion_difference(stored, role)));
        differences
    }

    fn companion_difference(&self, stored: &Self, role: &str) -> Option<Difference> {
        match (stored.companions.get(role), self.companions.get(role)) {
            (before, now) if before == now => None,
            (None, _) => Some(Difference::CompanionAdded(role.to_owned())),
            (_, None) => Some(Difference::CompanionLeftOut(role.to_owned())),
            _ => Some(Difference::CompanionChanged(role.to_owned())),
        }
    }
}

/// Completes "the stored run was read ...".
impl Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = |bytes: &Option<u64>| bytes.map_or("--no-replay".to_owned(), |n| format!("--eager-limit {n}"));
        let date = |time: &DateTime<Utc>| time.to_rfc3339_opts(SecondsFormat::AutoSi, true);
        match self {
            Self::EagerLimit { stored, new } => write!(out, "with {}, not {}", limit(stored), limit(new)),
            Self::Time { stored, new } => write!(out, "with the time {}, not --time {}", date(stored), date(new)),
            Self::CompanionAdded(role) => write!(out, "without the {role}"),
            Self::CompanionChanged(role) => write!(out, "with another {role}"),
            Self::CompanionLeftOut(role) => write!(out, "with the {role}, which is absent now"),
            Self::Unrecorded => out.write_str("by release 1, which did not record how"),
        }
    }
}
