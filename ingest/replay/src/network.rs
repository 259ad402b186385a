//! What communication costs in a what-if run.
//!
//! The costs are Dimemas's with one task per node, less the queueing on links and buses, so they are a lower bound.

use crate::rules::{Rule, is_all_to_all};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    /// Spent by the caller of every send and of every call that completes a receive.
    pub latency_ns: i64,
    pub bytes_per_ns: f64,
    /// Time between calls is divided by this.
    pub cpu_speed: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self { latency_ns: 0, bytes_per_ns: f64::INFINITY, cpu_speed: 1.0 }
    }
}

impl Network {
    pub fn is_ideal(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn compute_ns(&self, real_ns: i64) -> i64 {
        if self.cpu_speed == 1.0 { real_ns } else { (real_ns as f64 / self.cpu_speed).round() as i64 }
    }

    pub(crate) fn flight_ns(&self, bytes: u64) -> i64 {
        if self.bytes_per_ns == f64::INFINITY { 0 } else { (bytes as f64 / self.bytes_per_ns).round() as i64 }
    }

    /// What a call costs whatever the others do.
    pub(crate) fn own_cost_ns(&self, rule: Rule, completes_receive: bool) -> i64 {
        let sends = matches!(rule, Rule::Send | Rule::FreeSend | Rule::SendReceive | Rule::Reduce);
        self.latency_ns.saturating_mul(i64::from(sends) + i64::from(completes_receive))
    }

    /// From the last member's entry to the end of a collective.
    pub(crate) fn collective_ns(&self, value: u32, members: usize, bytes: u32) -> i64 {
        let (steps, bytes) = if Rule::of(value) == Rule::Reduce {
            (1, u64::from(bytes))
        } else if is_all_to_all(value) {
            (2 * (members as i64 - 1), 2 * u64::from(bytes))
        } else {
            (i64::from(members.next_power_of_two().ilog2()), u64::from(bytes))
        };
        self.latency_ns.saturating_add(self.flight_ns(bytes)).saturating_mul(steps)
    }
}
