//! Finds the latency and bandwidth with which a replay comes nearest to the measured run.
//!
//! The runtime alone cannot settle two figures. So the search also matches the time that each task spends in each
//! kind of call: sends tell the latency, and waits for large messages the bandwidth.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use poplake_model::MpiOperation;
use rayon::prelude::*;

use super::predictor::{Predictor, Scenario};
use crate::machine::placement::PlacementError;
use crate::program::Program;
use crate::rules::Rule;
use crate::timeline::Timeline;

/// The search moves on a grid of powers of two, with this many points to a doubling.
const POINTS_PER_DOUBLING: i32 = 32;
const FIRST_STRIDE: i32 = 4 * POINTS_PER_DOUBLING;
/// 1 ns to 1 s.
const LATENCIES: RangeInclusive<i32> = 0..=30 * POINTS_PER_DOUBLING;
/// About 60 kB/s to 4 TB/s.
const BANDWIDTHS: RangeInclusive<i32> = -14 * POINTS_PER_DOUBLING..=12 * POINTS_PER_DOUBLING;
/// About 1 µs and 1 GB/s.
const START: Point = Point { latency: 10 * POINTS_PER_DOUBLING, bandwidth: 0 };
/// The last two trade one cost for the other.
const DIRECTIONS: [(i32, i32); 6] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    pub latency_ns: i64,
    /// Infinite if the run shows no cost that grows with size.
    pub bytes_per_ns: f64,
    /// Shorter than the measured one by the time in calls that only set things up, which no network explains.
    pub runtime_ns: i64,
    /// How much longer the replay takes from `MPI_Init` to `MPI_Finalize`, as a share of the measured time.
    pub span_error: f64,
    /// The share of the measured time in communication calls by which the replay's differs, by task and kind of call.
    pub call_error: f64,
}

impl Predictor<'_> {
    /// Fits the latency and bandwidth between nodes, and keeps the rest of the scenario.
    pub fn fit(&self, scenario: &Scenario) -> Result<Fit, PlacementError> {
        let search = Search { predictor: self, scenario: *scenario, measured: Profile::measured(&self.graph.program) };
        let mut best = search.descend()?;
        // A cost that makes no difference was not found, and is reported as none.
        let without_size = search.try_network(best.fit.latency_ns, f64::INFINITY)?;
        best = without_size.unless_worse_than(best);
        let without_latency = search.try_network(0, best.fit.bytes_per_ns)?;
        Ok(without_latency.unless_worse_than(best).fit)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    latency: i32,
    bandwidth: i32,
}

impl Point {
    fn neighbours(self, stride: i32) -> impl Iterator<Item = Self> {
        let moved = DIRECTIONS.into_iter().map(move |(latency, bandwidth)| Self {
            latency: self.latency + latency * stride,
            bandwidth: self.bandwidth + bandwidth * stride,
        });
        moved.filter(|point| LATENCIES.contains(&point.latency) && BANDWIDTHS.contains(&point.bandwidth))
    }
}

#[derive(Clone, Copy)]
struct Trial {
    fit: Fit,
    /// Summed over tasks.
    misfit_ns: f64,
}

impl Trial {
    fn unless_worse_than(self, other: Self) -> Self {
        if self.misfit_ns <= other.misfit_ns { self } else { other }
    }
}

struct Search<'a> {
    predictor: &'a Predictor<'a>,
    scenario: Scenario<'a>,
    measured: Profile,
}

impl Search<'_> {
    /// Moves to the best neighbour while there is a better one, and then halves its stride.
    fn descend(&self) -> Result<Trial, PlacementError> {
        let mut tried = BTreeMap::from([(START, self.try_point(START)?)]);
        let mut best = START;
        let mut stride = FIRST_STRIDE;
        while stride > 0 {
            let fresh: Vec<Point> = best.neighbours(stride).filter(|point| !tried.contains_key(point)).collect();
            let trials = fresh.into_par_iter().map(|point| Ok((point, self.try_point(point)?)));
            tried.extend(trials.collect::<Result<Vec<_>, _>>()?);
            let misfit_ns = |point: &Point| tried[point].misfit_ns;
            let nearest = best.neighbours(stride).min_by(|a, b| misfit_ns(a).total_cmp(&misfit_ns(b)));
            match nearest.filter(|point| misfit_ns(point) < misfit_ns(&best)) {
                Some(better) => best = better,
                None => stride /= 2,
            }
        }
        Ok(tried[&best])
    }

    fn try_point(&self, point: Point) -> Result<Trial, PlacementError> {
        let value = |position: i32| (f64::from(position) / f64::from(POINTS_PER_DOUBLING)).exp2();
        self.try_network(value(point.latency).round() as i64, value(point.bandwidth))
    }

    fn try_network(&self, latency_ns: i64, bytes_per_ns: f64) -> Result<Trial, PlacementError> {
        let program = &self.predictor.graph.program;
        let timeline = self.predictor.timeline(&self.scenario.with_network(latency_ns, bytes_per_ns), &[])?;
        let replayed = Profile::replayed(program, &timeline);
        let pairs = replayed.in_calls_ns.iter().zip(&self.measured.in_calls_ns);
        let calls_off_ns: f64 = pairs.map(|(replayed, measured)| (replayed - measured).abs()).sum();
        let span_off_ns = replayed.span_ns - self.measured.span_ns;
        let fit = Fit {
            latency_ns,
            bytes_per_ns,
            runtime_ns: timeline.runtime_ns(),
            span_error: span_off_ns / self.measured.span_ns.max(1.0),
            call_error: calls_off_ns / self.measured.in_calls_ns.iter().sum::<f64>().max(1.0),
        };
        Ok(Trial { fit, misfit_ns: calls_off_ns + span_off_ns.abs() * program.tasks.len() as f64 })
    }
}

/// What a fit compares.
struct Profile {
    /// For each task, by [`Kind`].
    in_calls_ns: Vec<f64>,
    /// From the last exit from `MPI_Init` to the last entry to `MPI_Finalize`, or else the run's own ends.
    span_ns: f64,
}

#[derive(Clone, Copy)]
enum Kind {
    Sending,
    Receiving,
    Collective,
}

const KINDS: usize = 3;

impl Kind {
    /// `None` for a call whose cost no network changes.
    fn of(rule: Rule) -> Option<Self> {
        match rule {
            _ if rule.completes() => Some(Self::Receiving),
            _ if rule.sends() => Some(Self::Sending),
            _ if rule.is_collective() => Some(Self::Collective),
            _ => None,
        }
    }
}

impl Profile {
    fn measured(program: &Program) -> Self {
        let span_of = |task, call| (program.call(task, call).entry, program.call(task, call).exit);
        Self::of(program, program.duration_ns, span_of)
    }

    fn replayed(program: &Program, timeline: &Timeline) -> Self {
        Self::of(program, timeline.runtime_ns(), |task, call| (timeline.entry(task, call), timeline.exit(task, call)))
    }

    fn of(program: &Program, runtime_ns: i64, span_of: impl Fn(u32, u32) -> (i64, i64)) -> Self {
        let mut in_calls_ns = vec![0.0; KINDS * program.tasks.len()];
        let mut start_ns = 0;
        let mut end_ns = None;
        for task in program.task_ids() {
            for call in program.task(task).call_ids() {
                let site = program.site(task, call);
                let (entry, exit) = span_of(task, call);
                match (Kind::of(site.rule), site.operation) {
                    (Some(kind), _) => in_calls_ns[KINDS * task as usize + kind as usize] += (exit - entry) as f64,
                    (None, Some(MpiOperation::Init)) => start_ns = exit.max(start_ns),
                    (None, Some(MpiOperation::Finalize)) => end_ns = end_ns.max(Some(entry)),
                    (None, _) => {}
                }
            }
        }
        Self { in_calls_ns, span_ns: (end_ns.unwrap_or(runtime_ns) - start_ns) as f64 }
    }
}
