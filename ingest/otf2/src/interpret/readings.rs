//! Stores a thread's metric records.

use rustc_hash::FxHashMap;

use super::output::Output;
use crate::anomalies::{BAD_COUNTER, UNDEFINED_METRIC};
use crate::format::events::Readings;
use crate::format::fields::Malformed;
use crate::metrics::{Metric, Metrics};

/// No real counter rises by this much, and sums of smaller rises stay exact.
const MAX_RISE: i64 = 1 << 53;

pub struct Meter<'a> {
    metrics: &'a Metrics,
    thread: u32,
    /// By metric, the last reading of a running total. Totals begin at 0.
    totals: FxHashMap<usize, i64>,
}

impl<'a> Meter<'a> {
    pub fn new(metrics: &'a Metrics, thread: u32) -> Self {
        Self { metrics, thread, totals: FxHashMap::default() }
    }

    pub fn read(&mut self, class: u32, readings: Readings, time_ns: i64, out: &mut Output) -> Result<(), Malformed> {
        let Some(members) = self.metrics.members(class) else {
            out.diagnostics.add(&UNDEFINED_METRIC, 1);
            return Ok(());
        };
        for (&index, bits) in members.iter().zip(readings) {
            let metric = &self.metrics.all[index];
            let mut value = metric.value(bits?);
            if metric.is_running_total {
                value = value.wrapping_sub(self.totals.insert(index, value).unwrap_or(0));
            }
            out.usage.metrics[index] = true;
            self.store(metric, value, time_ns, out);
        }
        Ok(())
    }

    fn store(&self, metric: &Metric, value: i64, time_ns: i64, out: &mut Output) {
        let is_in_interval = match metric.counter {
            Some(counter) if (0..MAX_RISE).contains(&value) => {
                out.flattener.read_counter(self.thread, time_ns, counter, value)
            }
            Some(counter) => {
                out.diagnostics.add(&BAD_COUNTER, 1);
                out.flattener.read_counter(self.thread, time_ns, counter, 0);
                false
            }
            None => false,
        };
        if !is_in_interval {
            out.flattener.add_event(self.thread, time_ns, metric.event_type, value.cast_unsigned());
        }
    }
}
