//! Runtime against bandwidth and against latency, and the point past which a better network gains little.

use rayon::prelude::*;

use super::fit::Fit;
use super::predictor::{Predictor, Scenario};
use crate::machine::placement::PlacementError;

/// A gain below this share of the runtime is little.
const SMALL_GAIN: f64 = 0.05;
/// Two to a power of ten.
const POINTS: i32 = 13;
/// Narrows half a power of ten to 1 %.
const BISECTIONS: u32 = 7;

/// Each curve keeps the other figure as it was fitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweeps {
    /// In bytes per ns, from 1 MB/s to 1 TB/s.
    pub bandwidth: Curve,
    /// In ns, from 10 ms to 10 ns.
    pub latency: Curve,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// Each value with its runtime in ns, from the worst network to the best.
    pub points: Vec<(f64, i64)>,
    /// The runtime with infinite bandwidth, or with no latency.
    pub limit_ns: i64,
    /// The worst point from which even that limit gains under 5 %. `None` if it lies beyond the best point.
    pub knee: Option<(f64, i64)>,
}

impl Predictor<'_> {
    pub fn sweeps(&self, scenario: &Scenario, fit: &Fit) -> Result<Sweeps, PlacementError> {
        let runtime_ns =
            |latency_ns, bytes_per_ns| self.runtime_ns(&scenario.with_network(latency_ns, bytes_per_ns), &[]);
        let at_bandwidth = |bytes_per_ns| runtime_ns(fit.latency_ns, bytes_per_ns);
        let at_latency = |latency_ns: f64| runtime_ns(latency_ns.round() as i64, fit.bytes_per_ns);
        let half_decade = 10f64.sqrt();
        let (bandwidth, latency) = rayon::join(
            || Curve::new(1e-3, half_decade, f64::INFINITY, at_bandwidth),
            || Curve::new(1e7, half_decade.recip(), 0.0, at_latency),
        );
        Ok(Sweeps { bandwidth: bandwidth?, latency: latency? })
    }
}

impl Curve {
    /// Each point's value is `ratio` times that before.
    fn new(
        worst: f64,
        ratio: f64,
        limit: f64,
        runtime_ns: impl Fn(f64) -> Result<i64, PlacementError> + Sync,
    ) -> Result<Self, PlacementError> {
        let point = |value: f64| Ok((value, runtime_ns(value)?));
        let points: Vec<(f64, i64)> =
            (0..POINTS).into_par_iter().map(|index| point(worst * ratio.powi(index))).collect::<Result<_, _>>()?;
        let limit_ns = runtime_ns(limit)?;
        let gains_little =
            |(_, runtime_ns): &(f64, i64)| (runtime_ns - limit_ns) as f64 <= SMALL_GAIN * *runtime_ns as f64;

        let Some(last_bad) = points.iter().rposition(|point| !gains_little(point)) else {
            return Ok(Self { knee: Some(points[0]), points, limit_ns });
        };
        let Some(mut good) = points.get(last_bad + 1).copied() else {
            return Ok(Self { knee: None, points, limit_ns });
        };
        let mut bad = points[last_bad];
        for _ in 0..BISECTIONS {
            let middle = point((bad.0 * good.0).sqrt())?;
            *(if gains_little(&middle) { &mut good } else { &mut bad }) = middle;
        }
        Ok(Self { knee: Some(good), points, limit_ns })
    }
}
