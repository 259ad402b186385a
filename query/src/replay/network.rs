//! How a run's length depends on its network.

use std::ops::Range;

use poplake_lake::Entry;
use poplake_replay::{Curve, Fit, Predictor, Scenario, Sweeps};
use poplake_results::{Detail, NetworkFit, NetworkStudy, RunResult, Sweep, SweepPoint};

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::graph::{eager_limit, graph, graph_of_stretch, obstacle};

/// A study takes over a hundred replays. A report makes them of the whole run up to this many MPI calls.
const MOST_CALLS: i64 = 60_000;
/// Of a longer run it takes a stretch from the middle, with about this many.
const SAMPLED_CALLS: i64 = 30_000;
/// From this many, picking the stretch out of the lake would be most of a report's time.
const AHEAD_CALLS: i64 = 1_000_000;
/// Fewer say little about the run.
const LEAST_SAMPLED_CALLS_PER_RANK: i64 = 50;

/// Completes the detail of the results that have one, where their run can be replayed.
pub async fn add_network_studies(engine: &Engine, runs: &[Entry], results: &mut [RunResult]) -> Result<()> {
    let studies = results.iter_mut().filter_map(|result| {
        let detail = result.detail.as_mut().filter(|detail| detail.network.is_none())?;
        let entry = runs.iter().find(|entry| entry.manifest.run_id == result.run.run_id)?;
        Some(async move {
            detail.network = study_for_report(engine, entry, mpi_calls(detail)).await?;
            Ok::<_, Error>(())
        })
    });
    futures::future::try_join_all(studies).await.map(drop)
}

/// The study of a long run, to be stored with its detail. It fills a core that an ingest leaves idle.
pub async fn study_ahead(engine: &Engine, entry: &Entry, mpi_calls: i64) -> Result<Option<NetworkStudy>> {
    if mpi_calls > AHEAD_CALLS { study_for_report(engine, entry, mpi_calls).await } else { Ok(None) }
}

pub fn network_study(fit: &Fit, sweeps: Option<&Sweeps>, measured_runtime_ns: i64) -> NetworkStudy {
    let bytes_per_second = |bytes_per_ns: f64| bytes_per_ns * 1e9;
    NetworkStudy {
        measured_runtime_ns,
        sampled_ns: None,
        fit: NetworkFit {
            latency_ns: fit.latency_ns,
            bandwidth: Some(bytes_per_second(fit.bytes_per_ns)).filter(|rate| rate.is_finite()),
            runtime_ns: fit.runtime_ns,
            span_error: fit.span_error,
            call_error: fit.call_error,
        },
        by_bandwidth: sweeps.map(|sweeps| sweep(&sweeps.bandwidth, bytes_per_second)).unwrap_or_default(),
        by_latency: sweeps.map(|sweeps| sweep(&sweeps.latency, f64::round)).unwrap_or_default(),
    }
}

fn sweep(curve: &Curve, in_unit: impl Fn(f64) -> f64) -> Sweep {
    let point = |&(value, runtime_ns): &(f64, i64)| SweepPoint { value: in_unit(value), runtime_ns };
    Sweep {
        points: curve.points.iter().map(point).collect(),
        limit_ns: curve.limit_ns,
        knee: curve.knee.as_ref().map(point),
    }
}

fn mpi_calls(detail: &Detail) -> i64 {
    detail.calls.iter().filter(|call| call.kind == "mpi").map(|call| call.calls).sum()
}

async fn study_for_report(engine: &Engine, entry: &Entry, mpi_calls: i64) -> Result<Option<NetworkStudy>> {
    let facts = &entry.manifest.facts;
    let is_sampled = mpi_calls > MOST_CALLS;
    let has_too_many_ranks = is_sampled && SAMPLED_CALLS < LEAST_SAMPLED_CALLS_PER_RANK * i64::from(facts.ranks);
    if facts.no_replay.is_some() || obstacle(entry).is_some() || facts.ranks < 2 || has_too_many_ranks {
        return Ok(None);
    }
    let graph = if is_sampled {
        graph_of_stretch(engine, entry, middle(facts.duration_ns, SAMPLED_CALLS as f64 / mpi_calls as f64)).await?
    } else {
        graph(engine, entry, eager_limit(entry)).await?
    };
    let study = tokio::task::spawn_blocking(move || {
        let predictor = Predictor::new(&graph);
        let fit = predictor.fit(&Scenario::default()).ok().filter(|_| graph.has_communication())?;
        let sweeps = predictor.sweeps(&Scenario::default(), &fit).ok()?;
        Some(network_study(&fit, Some(&sweeps), graph.measured_runtime_ns()))
    });
    Ok(study.await?.map(|study| if is_sampled { scaled_up(study, facts.duration_ns) } else { study }))
}

fn middle(duration_ns: i64, share: f64) -> Range<i64> {
    let length_ns = (duration_ns as f64 * share).ceil() as i64;
    let start_ns = (duration_ns - length_ns) / 2;
    start_ns..start_ns + length_ns
}

/// Takes the whole run to behave as the stretch that was studied.
fn scaled_up(mut study: NetworkStudy, duration_ns: i64) -> NetworkStudy {
    let factor = duration_ns as f64 / study.measured_runtime_ns as f64;
    let scale = |runtime_ns: &mut i64| *runtime_ns = (*runtime_ns as f64 * factor).round() as i64;
    scale(&mut study.fit.runtime_ns);
    for sweep in [&mut study.by_bandwidth, &mut study.by_latency] {
        scale(&mut sweep.limit_ns);
        sweep.points.iter_mut().chain(&mut sweep.knee).for_each(|point| scale(&mut point.runtime_ns));
    }
    NetworkStudy { measured_runtime_ns: duration_ns, sampled_ns: Some(study.measured_runtime_ns), ..study }
}
