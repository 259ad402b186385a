//! Effects that precede their causes, which show that the tasks' clocks disagree.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use poplake_model::{Anomaly, Diagnostics, Doubt};

const SLIGHT_SKEW: Anomaly = Anomaly::warning("clock_skew", Doubt::Replay, "");
/// An offset also adds to the run's length, on which every efficiency rests.
const LARGE_SKEW: Anomaly = Anomaly { doubt: Doubt::All, ..SLIGHT_SKEW };
/// The share of the run from which an offset is large.
const LARGE_SHARE: f64 = 0.01;
const TASKS_NAMED: usize = 4;

#[derive(Debug, Default)]
pub struct Violations {
    count: u64,
    /// By how much each task's clock is at least ahead of another's.
    leads_ns: BTreeMap<u32, i64>,
}

impl Violations {
    /// `lead_ns` is the time from the end of an effect to its cause on `causing_task`. Sound clocks make it negative.
    #[inline]
    pub fn check(&mut self, causing_task: u32, lead_ns: i64) {
        if lead_ns > 0 {
            self.count += 1;
            let largest = self.leads_ns.entry(causing_task).or_default();
            *largest = lead_ns.max(*largest);
        }
    }

    fn largest_ns(&self) -> i64 {
        self.leads_ns.values().copied().max().unwrap_or(0)
    }

    /// As in "rank 3 by 250 ns, rank 2 by 240 ns".
    fn offsets(&self) -> String {
        let mut leads: Vec<_> = self.leads_ns.iter().collect();
        leads.sort_by_key(|(_, lead_ns)| Reverse(**lead_ns));
        let named = leads.iter().take(TASKS_NAMED).map(|(rank, lead_ns)| format!("rank {rank} by {lead_ns} ns"));
        let rest = (leads.len() > TASKS_NAMED).then(|| format!("and {} more", leads.len() - TASKS_NAMED));
        named.chain(rest).collect::<Vec<_>>().join(", ")
    }
}

/// Adds one diagnostic for both kinds of evidence.
pub fn report(messages: &Violations, collectives: &Violations, duration_ns: i64, diagnostics: &mut Diagnostics) {
    let mut evidence = Vec::new();
    if messages.count > 0 {
        evidence.push(format!(
            "{} messages arrive up to {} ns before they are sent: clocks are skewed, or pairs are crossed",
            messages.count,
            messages.largest_ns()
        ));
    }
    if collectives.count > 0 {
        evidence.push(format!(
            "{} collective calls end up to {} ns before a rank that they need enters: clocks are skewed \
            (ahead at least: {})",
            collectives.count,
            collectives.largest_ns(),
            collectives.offsets()
        ));
    }
    // Messages alone prove no offset, since the tracer may have crossed them.
    let is_large = collectives.largest_ns() as f64 > LARGE_SHARE * duration_ns as f64;
    let anomaly = if is_large { LARGE_SKEW } else { SLIGHT_SKEW };
    diagnostics.describe(&anomaly, messages.count + collectives.count, evidence.join("; "));
}
