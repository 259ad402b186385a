//! All that the rules look at.

use rustc_hash::FxHashMap;

use crate::callers::Lines;
use crate::names::{Name, Names};
use crate::phases::Phases;
use crate::statistics::{largest, mean};
use crate::survey::{Plan, Survey};
use crate::trace::Doing;

pub struct Case<'a> {
    pub plan: &'a Plan<'a>,
    pub survey: &'a Survey<'a>,
    pub phases: &'a Phases,
    pub names: &'a Names,
}

impl Case<'_> {
    pub fn per_member(&self, total_ns: i64) -> f64 {
        total_ns as f64 / self.plan.members.len().max(1) as f64
    }

    pub fn members_ns(&self, doing: Doing) -> impl Iterator<Item = f64> {
        self.plan.members.iter().map(move |member| self.survey.totals[*member as usize].time_ns(doing) as f64)
    }

    pub fn mean_ns(&self, doing: Doing) -> f64 {
        mean(self.members_ns(doing))
    }

    pub fn has_devices(&self) -> bool {
        !self.survey.devices.each.is_empty()
    }

    /// The members' time in each call of one class.
    pub fn calls_ns(&self, doing: Doing) -> FxHashMap<Name, i64> {
        let mut by_name = FxHashMap::default();
        for ((_, name, _), time_ns) in self.survey.calls_ns.iter().filter(|((own, ..), _)| *own == doing) {
            *by_name.entry(*name).or_default() += time_ns;
        }
        by_name
    }

    /// The call with most time, where it takes most, and its fraction of all.
    pub fn main_call(&self, times_ns: &FxHashMap<Name, i64>) -> ((Name, Lines), f64) {
        let mut calls: Vec<_> = times_ns.iter().filter(|(_, time_ns)| **time_ns > 0).collect();
        calls.sort_by_key(|(name, _)| self.names.text(**name));
        let total_ns: i64 = calls.iter().map(|(_, time_ns)| **time_ns).sum();
        let Some((name, time_ns)) = largest(calls, |(_, time_ns)| **time_ns as f64) else { return Default::default() };
        let uses = self.survey.calls_ns.iter().filter(|((_, own, _), _)| own == name);
        let lines = largest(uses, |(_, time_ns)| **time_ns as f64).map(|((.., lines), _)| *lines);
        ((*name, lines.unwrap_or_default()), *time_ns as f64 / total_ns as f64)
    }
}
