//! Rules that put a run's losses into words, each with the evidence that its results hold.

use poplake_results::{Detail, Finding, Measure, RunResult};

/// Smaller shares of the runtime are not worth a line.
const LEAST_SHARE: f64 = 0.01;
/// A cause is named if it has this share of the loss.
const MOSTLY: f64 = 0.5;
const THREADS_NAMED: usize = 4;

pub fn findings(run: &RunResult, duration: fn(f64) -> String) -> Vec<Finding> {
    let Some(runtime) = run.value("runtime_ns").filter(|runtime| *runtime > 0.0) else { return Vec::new() };
    let empty = Detail::default();
    let detail = run.detail.as_ref().unwrap_or(&empty);
    let is_hybrid = run.value("inner_lost_ns").is_some();
    let level = |metric: &str| if is_hybrid { format!("mpi_{metric}") } else { metric.to_owned() };
    let mut found = Vec::new();
    let mut add = |metric: String, what: &str, lost: Option<f64>, view: &str, evidence: Vec<Option<String>>| {
        if let Some(lost_ns) = lost.filter(|lost| *lost >= LEAST_SHARE * runtime) {
            let headline = format!("{what} costs {} of {}", duration(lost_ns), duration(runtime));
            let evidence = evidence.into_iter().flatten().collect::<Vec<_>>().join(", ");
            found.push(Finding { metric, lost_ns, headline, evidence, view: view.to_owned() });
        }
    };
    let lost = |metric| (run.value(metric), region_of(run, detail, metric));

    let (ns, region) = lost("load_balance_lost_ns");
    let heavy = (!is_hybrid).then(|| heavy_threads(run, detail)).flatten();
    add(
        level("load_balance"),
        if is_hybrid { "Load balance between ranks" } else { "Load balance" },
        ns,
        "usage",
        vec![heavy, region],
    );
    let (ns, region) = lost("serialization_lost_ns");
    add(
        level("serialization_efficiency"),
        "Serialization",
        ns,
        "waits",
        vec![largest_wait(detail), busiest_overhead(run, detail), region],
    );
    let (ns, region) = lost("transfer_lost_ns");
    add(level("transfer_efficiency"), "Transfer", ns, "calls", vec![largest_call(detail, "mpi"), region]);
    let (ns, region) = lost("communication_lost_ns");
    let what = if run.run.model.contains("MPI") { "Communication" } else { "Synchronisation and waiting" };
    add(
        level("communication_efficiency"),
        what,
        ns,
        "calls",
        vec![largest_call(detail, "mpi").or_else(|| largest_call(detail, "gpu_api")), region],
    );
    let (ns, region) = lost("inner_lost_ns");
    let has_devices = run.run.devices > 0;
    let weakest_of = |metrics: &[(&str, &str)]| weakest(run, metrics);
    let cause = if has_devices { weakest_of(&DEVICE_FACTORS) } else { weakest_of(&OPENMP_FACTORS) };
    let (what, view) =
        if has_devices { ("Idle time of hosts and devices", "domains") } else { ("Threading inside ranks", "runtime") };
    add("inner_parallel_efficiency".to_owned(), what, ns, view, vec![cause, region]);

    let share = |metric| run.value(metric).map(|share| share * runtime);
    let operation =
        detail.io_operations.first().map(|top| format!("most of it in {} {} calls", top.api, top.operation));
    add(
        "io_efficiency".to_owned(),
        "File I/O",
        share("io_time_share"),
        "io",
        vec![operation, Some("this time is part of the other losses".to_owned())],
    );
    add(
        "flushing_share".to_owned(),
        "The tracer's flushing",
        share("flushing_share"),
        "usage",
        vec![Some("this time is part of the other losses".to_owned())],
    );
    let grown = run
        .value("useful_avg_ns")
        .zip(run.value("computation_scalability"))
        .map(|(useful, scalability)| useful * (1.0 - scalability));
    add(
        "computation_scalability".to_owned(),
        "Computation that does not scale",
        grown,
        "scaling",
        vec![weakest_of(&COMPUTATION_FACTORS)],
    );
    found.sort_by(|a, b| b.lost_ns.total_cmp(&a.lost_ns));
    found
}

const OPENMP_FACTORS: [(&str, &str); 3] = [
    ("omp_serial_efficiency", "OpenMP serial efficiency"),
    ("omp_load_balance", "OpenMP load balance"),
    ("omp_scheduling_efficiency", "OpenMP scheduling efficiency"),
];
const DEVICE_FACTORS: [(&str, &str); 4] = [
    ("offload_efficiency", "offload efficiency"),
    ("device_load_balance", "device load balance"),
    ("device_communication_efficiency", "device communication efficiency"),
    ("device_orchestration_efficiency", "device orchestration efficiency"),
];
const COMPUTATION_FACTORS: [(&str, &str); 3] = [
    ("ipc_scalability", "IPC scalability"),
    ("instruction_scalability", "instruction scalability"),
    ("frequency_scalability", "frequency scalability"),
];

fn weakest(run: &RunResult, factors: &[(&str, &str)]) -> Option<String> {
    let (value, label) = factors
        .iter()
        .filter_map(|(metric, label)| Some((run.value(metric)?, label)))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("the weakest factor is {label}, at {:.0} %", 100.0 * value))
}

/// The shortest, hence innermost, region that has most of a loss.
fn region_of(run: &RunResult, detail: &Detail, metric: &str) -> Option<String> {
    let (whole, value) = (run.value(metric)?, |metrics: &[Measure], name: &str| {
        metrics.iter().find(|measure| measure.metric == name)?.value
    });
    let holders = detail
        .regions
        .iter()
        .filter(|region| value(&region.metrics, metric).is_some_and(|lost| lost >= MOSTLY * whole));
    let innermost = holders
        .filter_map(|region| Some((value(&region.metrics, "runtime_ns")?, region)))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("mostly in {}", innermost.1.name))
}

/// Where each rank has one thread, its default label tells the rank.
fn rank_of(run: &RunResult, label: &str) -> Option<u32> {
    let task: u32 = label.strip_prefix("THREAD 1.")?.strip_suffix(".1")?.parse().ok()?;
    task.checked_sub(1).filter(|_| run.run.threads == 1)
}

fn heavy_threads(run: &RunResult, detail: &Detail) -> Option<String> {
    let mean = run.value("useful_avg_ns").filter(|mean| *mean > 0.0 && !run.run.burst_mode)?;
    let useful: Vec<_> = detail.usage.iter().filter(|usage| usage.activity == "Useful").collect();
    let largest = useful.iter().map(|usage| usage.time_ns).fold(0.0, f64::max);
    let heavy: Vec<_> = useful
        .iter()
        .filter(|usage| usage.time_ns > mean && usage.time_ns - mean >= MOSTLY * (largest - mean))
        .collect();
    let excess = heavy.iter().map(|usage| usage.time_ns / mean - 1.0).sum::<f64>() / heavy.len() as f64;
    let ranks: Option<Vec<u32>> = heavy.iter().map(|usage| rank_of(run, &usage.threads)).collect();
    let (kind, names): (&str, Vec<String>) = match ranks {
        Some(ranks) => {
            let range = |run: &[u32]| {
                if run.len() == 1 { run[0].to_string() } else { format!("{}-{}", run[0], run[run.len() - 1]) }
            };
            (if ranks.len() == 1 { "rank " } else { "ranks " }, ranks.chunk_by(|a, b| a + 1 == *b).map(range).collect())
        }
        None => ("", heavy.iter().map(|usage| usage.threads.clone()).collect()),
    };
    let more = if names.len() > THREADS_NAMED { " and others" } else { "" };
    let (named, verb) =
        (names[..names.len().min(THREADS_NAMED)].join(", "), if heavy.len() == 1 { "computes" } else { "compute" });
    (!heavy.is_empty()).then(|| format!("{kind}{named}{more} {verb} {:.0} % longer than the mean", 100.0 * excess))
}

fn largest_wait(detail: &Detail) -> Option<String> {
    let wait = detail.waits.iter().filter(|wait| wait.ideal_ns > 0).max_by_key(|wait| wait.ideal_ns)?;
    Some(format!(
        "the longest waits on a perfect network are in {} ({})",
        wait.call.as_deref().unwrap_or("MPI"),
        wait.cause
    ))
}

/// Serialization also holds whatever keeps its length in the replay without being useful.
fn busiest_overhead(run: &RunResult, detail: &Detail) -> Option<String> {
    let lost = run.value("serialization_lost_ns")?;
    let kept = detail
        .usage
        .iter()
        .filter(|usage| ["I/O", "Flush", "Idle", "Other"].contains(&usage.activity.as_str()) && run.run.threads == 1);
    let top = kept.max_by(|a, b| a.time_ns.total_cmp(&b.time_ns)).filter(|top| top.time_ns >= MOSTLY * lost)?;
    Some(format!(
        "the replay keeps the {} time of {}",
        top.activity,
        rank_of(run, &top.threads).map_or(top.threads.clone(), |rank| format!("rank {rank}"))
    ))
}

fn largest_call(detail: &Detail, kind: &str) -> Option<String> {
    let calls = || detail.calls.iter().filter(|call| call.kind == kind);
    let (top, total) = (calls().max_by_key(|call| call.total_ns)?, calls().map(|call| call.total_ns).sum::<i64>());
    let family = if kind == "mpi" { "MPI" } else { "GPU calls" };
    (total > 0).then(|| {
        format!("{} takes {:.0} % of the time in {family}", top.name, 100.0 * top.total_ns as f64 / total as f64)
    })
}
