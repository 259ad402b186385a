//! Findings from efficiencies alone, for profiles, imported results and regions. They tell causes apart less well.

use poplake_results::RunResult;
use poplake_results::structure::{Cause, Evidence, Finding, Location};

type Factors = [(Cause, &'static str)];

const THREADING: &Factors = &[
    (Cause::SerialCode, "omp_serial_efficiency"),
    (Cause::UnevenWork, "omp_load_balance"),
    (Cause::ThreadingOverhead, "omp_scheduling_efficiency"),
];
const DEVICES: &Factors = &[
    (Cause::UnevenWork, "device_load_balance"),
    (Cause::DeviceTransfers, "device_communication_efficiency"),
    (Cause::HostBound, "device_orchestration_efficiency"),
];
const COMPUTATION: &Factors = &[
    (Cause::MoreInstructions, "instruction_scalability"),
    (Cause::LowerIpc, "ipc_scalability"),
    (Cause::LowerFrequency, "frequency_scalability"),
];

struct Loss {
    cause: Cause,
    metric: String,
    time_ns: f64,
}

pub fn from_metrics(run: &RunResult) -> Vec<Finding> {
    let Some(runtime_ns) = run.value("runtime_ns").filter(|runtime_ns| *runtime_ns > 0.0) else { return Vec::new() };
    let mut losses = match (run.run.devices, run.value("inner_lost_ns")) {
        (1.., _) => shared(run, DEVICES, run.value("device_parallel_efficiency").map(|busy| runtime_ns * (1.0 - busy))),
        (0, Some(inner_ns)) => between_ranks(run, "mpi_").into_iter().chain(inside_ranks(run, inner_ns)).collect(),
        (0, None) => Some(shared(run, THREADING, run.value("useful_avg_ns").map(|useful_ns| runtime_ns - useful_ns)))
            .filter(|losses| !losses.is_empty())
            .unwrap_or_else(|| between_ranks(run, "")),
    };
    for (cause, metric) in [(Cause::Io, "io_time_share"), (Cause::Tracer, "flushing_share")] {
        let time_ns = take_from_waits(&mut losses, run.value(metric).unwrap_or(0.0) * runtime_ns);
        losses.push(Loss { cause, metric: metric.to_owned(), time_ns });
    }
    losses.extend(growth(run));
    losses.sort_by(|a, b| a.cause.cmp(&b.cause).then(b.time_ns.total_cmp(&a.time_ns)));
    let finding = |same: &[Loss]| Finding {
        cause: same[0].cause,
        gain_ns: same.iter().map(|loss| loss.time_ns).sum::<f64>().round(),
        of_ns: runtime_ns,
        in_loop: false,
        location: Location::default(),
        evidence: Evidence::Metric { name: same[0].metric.clone() },
    };
    losses.chunk_by(|a, b| a.cause == b.cause).map(finding).collect()
}

fn between_ranks(run: &RunResult, level: &str) -> Vec<Loss> {
    let waits = if run.run.model.contains("MPI") { Cause::Dependences } else { Cause::ThreadingOverhead };
    let losses = [
        (Cause::UnevenWork, "load_balance", "load_balance_lost_ns"),
        (Cause::Dependences, "serialization_efficiency", "serialization_lost_ns"),
        (Cause::Network, "transfer_efficiency", "transfer_lost_ns"),
        (waits, "communication_efficiency", "communication_lost_ns"),
    ];
    let loss =
        |(cause, metric, lost)| Some(Loss { cause, metric: format!("{level}{metric}"), time_ns: run.value(lost)? });
    losses.into_iter().filter_map(loss).collect()
}

fn inside_ranks(run: &RunResult, time_ns: f64) -> Vec<Loss> {
    let unsplit = Loss { cause: Cause::ThreadingOverhead, metric: "inner_parallel_efficiency".to_owned(), time_ns };
    Some(shared(run, THREADING, Some(time_ns))).filter(|losses| !losses.is_empty()).unwrap_or(vec![unsplit])
}

fn growth(run: &RunResult) -> Vec<Loss> {
    let Some((useful_ns, kept)) = run.value("useful_avg_ns").zip(run.value("computation_scalability")) else {
        return Vec::new();
    };
    let time_ns = useful_ns * (1.0 - kept);
    let unsplit = Loss { cause: Cause::MoreInstructions, metric: "computation_scalability".to_owned(), time_ns };
    Some(shared(run, COMPUTATION, Some(time_ns))).filter(|losses| !losses.is_empty()).unwrap_or(vec![unsplit])
}

/// Shares a loss among the factors of its efficiency, as their logarithms add up.
fn shared(run: &RunResult, factors: &Factors, time_ns: Option<f64>) -> Vec<Loss> {
    let fall = |metric| run.value(metric).map(|value| -value.max(f64::EPSILON).ln()).filter(|fall| *fall > 0.0);
    let whole_fall: f64 = factors.iter().filter_map(|(_, metric)| fall(metric)).sum();
    let loss = |&(cause, metric): &(Cause, &'static str)| {
        Some(Loss { cause, metric: metric.to_owned(), time_ns: time_ns? * fall(metric)? / whole_fall })
    };
    factors.iter().filter_map(loss).collect()
}

/// The efficiencies count files and flushes as communication. Returns how much of `time_ns` was there.
fn take_from_waits(losses: &mut [Loss], time_ns: f64) -> f64 {
    let is_wait =
        |loss: &&mut Loss| matches!(loss.cause, Cause::Dependences | Cause::Network | Cause::ThreadingOverhead);
    let mut taken_ns = 0.0;
    for loss in losses.iter_mut().filter(is_wait) {
        let part_ns = (time_ns - taken_ns).min(loss.time_ns).max(0.0);
        loss.time_ns -= part_ns;
        taken_ns += part_ns;
    }
    taken_ns
}
