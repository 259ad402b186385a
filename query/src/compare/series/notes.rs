//! Whether a series metric applies to a run, and why it is missing or in doubt.

use std::fmt;

use poplake_lake::Entry;
use poplake_results::{Definition, Measure, Tag};

use crate::select::{PARTIAL, iteration_count, value};

/// Each tree's global efficiency, and the factor that it has without a reference run.
const OWN_FACTORS: [(&str, &str); 3] = [
    ("global_efficiency", "parallel_efficiency"),
    ("host_global_efficiency", "host_parallel_efficiency"),
    ("device_global_efficiency", "device_parallel_efficiency"),
];

/// Why the runs of a series cannot be scaled against each other.
pub enum Obstacle {
    LoneRun,
    FixedWindow,
    DifferentModels(Vec<String>),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LoneRun => write!(out, "one run only: scaling needs a series"),
            Self::FixedWindow => {
                write!(out, "a fixed window holds different work in each run; --iterations or --region cut the same")
            }
            Self::DifferentModels(models) => {
                write!(out, "the runs use different models ({}); --scaling compares them anyway", models.join(", "))
            }
        }
    }
}

/// A run beside the reference run of its series.
pub struct Pair<'a> {
    pub run: &'a Entry,
    pub reference: &'a Entry,
    pub obstacle: Option<&'a Obstacle>,
    /// The speedup if both do the same work.
    pub time_ratio: Option<f64>,
}

impl Pair<'_> {
    /// `computed` is what the metric's formula gives. `None` if the metric does not apply.
    pub fn measure(&self, metric: &Definition, computed: Option<f64>) -> Option<Measure> {
        if !self.applies(metric) {
            return None;
        }
        let (value, note) = match self.value(metric, computed) {
            Ok(value) => (Some(value), self.caveat()),
            Err(reason) => (None, Some(reason)),
        };
        Some(Measure { metric: metric.name.clone(), value, note })
    }

    /// With MPI and devices, the hosts' tree has the counters.
    fn applies(&self, metric: &Definition) -> bool {
        let facts = &self.run.manifest.facts;
        if metric.has(Tag::Devices) {
            return facts.uses_gpu();
        }
        !(metric.has(Tag::Counters) && facts.devices > 0 && facts.uses("MPI"))
    }

    /// The error is the reason why there is none.
    fn value(&self, metric: &Definition, computed: Option<f64>) -> Result<f64, String> {
        let own_factor = OWN_FACTORS.iter().find(|(global, _)| *global == metric.name).map(|(_, factor)| *factor);
        let own_reason = own_factor.and_then(|factor| self.run.manifest.results.notes.get(factor)).map(String::as_str);
        let has_burst_mode = [self.run, self.reference].iter().any(|entry| entry.manifest.facts.burst_mode);
        let found = match (self.obstacle, own_factor) {
            (Some(Obstacle::LoneRun), Some(factor)) => value(self.run, factor).ok_or(own_reason.unwrap_or_default()),
            (Some(Obstacle::DifferentModels(_)), _) if metric.name == "speedup" => {
                self.time_ratio.ok_or("it has no runtime")
            }
            (Some(obstacle), _) => return Err(obstacle.to_string()),
            (None, _) if metric.has(Tag::Counters) && has_burst_mode => {
                Err("in burst mode the counters cover only the long bursts")
            }
            (None, _) if metric.has(Tag::Counters) => {
                computed.ok_or("this run or the reference run lacks the hardware counters")
            }
            (None, _) => {
                computed.ok_or(own_reason.unwrap_or("this run or the reference run lacks the times that it needs"))
            }
        };
        found.map_err(str::to_owned)
    }

    fn caveat(&self) -> Option<String> {
        if self.run.manifest.facts.partial {
            return Some(PARTIAL.to_owned());
        }
        if self.reference.manifest.facts.partial {
            return Some("partial: the reference run's input was cut off".to_owned());
        }
        let own = iteration_count(self.run)?;
        let of_reference = iteration_count(self.reference)?;
        (own != of_reference)
            .then(|| format!("per iteration: this run has {own}, and the reference run {of_reference}"))
    }
}
