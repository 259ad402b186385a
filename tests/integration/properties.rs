//! What must hold for any trace.

use std::collections::BTreeMap;

use crate::generated::{Generated, MODELS};
use crate::support::*;

const SEEDS: u64 = 4;
const LOOP_METRICS: [&str; 3] = ["iterations", "iteration_ns", "loop_ns"];

/// Each parent, and the factors that multiply to it.
const PRODUCTS: [(&str, &[&str]); 15] = [
    ("parallel_efficiency", &["load_balance", "communication_efficiency"]),
    ("communication_efficiency", &["serialization_efficiency", "transfer_efficiency"]),
    ("global_efficiency", &["parallel_efficiency", "computation_scalability"]),
    ("parallel_efficiency", &["mpi_parallel_efficiency", "inner_parallel_efficiency"]),
    ("parallel_efficiency", &["mpi_parallel_efficiency", "thread_level_efficiency", "device_level_efficiency"]),
    ("mpi_parallel_efficiency", &["mpi_load_balance", "mpi_communication_efficiency"]),
    ("mpi_communication_efficiency", &["mpi_serialization_efficiency", "mpi_transfer_efficiency"]),
    ("mpi_load_balance", &["internode_load_balance", "intranode_load_balance"]),
    ("inner_parallel_efficiency", &["inner_load_balance", "inner_communication_efficiency"]),
    ("omp_parallel_efficiency", &["omp_serial_efficiency", "omp_load_balance", "omp_scheduling_efficiency"]),
    ("host_parallel_efficiency", &["mpi_parallel_efficiency", "offload_efficiency", "host_thread_efficiency"]),
    (
        "device_parallel_efficiency",
        &["device_load_balance", "device_communication_efficiency", "device_orchestration_efficiency"],
    ),
    ("device_global_efficiency", &["device_parallel_efficiency", "device_computation_scalability"]),
    ("io_efficiency", &["io_data_access_efficiency", "io_file_management_efficiency"]),
    ("io_critical_path_efficiency", &["io_efficiency", "io_load_balance"]),
];

fn lake_of_all_models(is_scrambled: bool) -> (Sandbox, BTreeMap<String, Metrics>) {
    let sandbox = Sandbox::new();
    for (model, seed) in MODELS.into_iter().flat_map(|model| (0..SEEDS).map(move |seed| (model, seed))) {
        let (prv, row) = Generated::new(model, seed).files(is_scrambled.then_some(seed));
        sandbox.write(&format!("traces/{model:?}{seed}.prv"), prv);
        sandbox.write(&format!("traces/{model:?}{seed}.row"), row);
    }
    sandbox.ok(&["ingest", "traces"]);
    let metrics = sandbox.metrics(&["--scaling", "strong", "--reference", "Gpu0"]);
    (sandbox, metrics)
}

#[test]
fn factors_multiply_and_neither_numbering_nor_order_matters() {
    let ((_, plain), (_, scrambled)) = (lake_of_all_models(false), lake_of_all_models(true));
    let mut checked = [0; PRODUCTS.len()];
    for (name, metrics) in &plain {
        for (metric, (got, note)) in metrics {
            assert!(got.map_or(!note.is_empty(), f64::is_finite), "{name} {metric}");
            // The loop is timed on the first rank, whichever that is.
            if LOOP_METRICS.contains(&metric.as_str()) {
                continue;
            }
            let other = scrambled[name][metric].0;
            assert!(
                got.zip(other).map_or(*got == other, |(a, b)| (a - b).abs() <= 1e-12 * a.abs()),
                "{name} {metric}: {got:?} and {other:?}"
            );
        }
        let get = |metric: &&str| match metrics.get(*metric) {
            None if *metric == "host_thread_efficiency" => Some(1.0),
            found => found?.0,
        };
        for ((parent, factors), count) in PRODUCTS.iter().zip(&mut checked) {
            if let Some((whole, product)) = get(parent).zip(factors.iter().map(get).product::<Option<f64>>()) {
                assert!((whole - product).abs() < 1e-9, "{name} {parent}: {whole} and {product}");
                *count += 1;
            }
        }
        if let Some(ideal) = get(&"ideal_runtime_ns").filter(|_| name.starts_with("Mpi")) {
            assert!(value(metrics, "useful_max_ns") <= ideal && ideal <= value(metrics, "runtime_ns"), "{name}");
        }
    }
    assert!(checked.iter().all(|count| *count >= SEEDS), "{checked:?}");
}

#[test]
fn windows_add_up_to_the_run_and_the_whole_window_is_the_run() {
    let (sandbox, mut whole) = lake_of_all_models(false);
    // A window has no loop of its own.
    whole.values_mut().for_each(|metrics| metrics.retain(|metric, _| !LOOP_METRICS.contains(&metric.as_str())));
    assert_eq!(sandbox.metrics(&["--scaling", "strong", "--reference", "Gpu0", "--from", "0", "--to", "1h"]), whole);
    for windowing in [["--windows", "7"], ["--window-at", "60000019=1"]] {
        let windows = sandbox.json(&["windows", windowing[0], windowing[1]]);
        let windows = windows.as_array().unwrap();
        assert!(windows.len() > whole.len());
        for of_run in windows.chunk_by(|a, b| a["run"] == b["run"]) {
            for metric in ["runtime_ns", "useful_total_ns", "ideal_runtime_ns"] {
                let total: Option<f64> = of_run.iter().map(|window| window[metric].as_f64()).sum();
                assert_eq!(total, whole[of_run[0]["run"].as_str().unwrap()][metric].0, "{} {metric}", of_run[0]["run"]);
            }
        }
    }
    let (before, after) = (sandbox.metrics(&["--to", "137ns"]), sandbox.metrics(&["--from", "137ns"]));
    for (name, metrics) in &whole {
        for metric in ["useful_total_ns", "useful_instructions", "ideal_runtime_ns"] {
            let halves = before[name][metric].0.into_iter().chain(after[name][metric].0).reduce(|a, b| a + b);
            assert_eq!(halves, metrics[metric].0, "{name} {metric}");
        }
    }
}

/// So many threads that only some are cut into bins. Thread n works for n µs and 7 ns, and has a reading to share out.
fn wide_trace(sandbox: &Sandbox) -> String {
    let thread = |n| format!("1:1:1:1:{n}:0:{n}007:1\n2:1:1:1:{n}:{n}007:42000050:997\n");
    let header = "#Paraver (01/01/2025 at 00:00):200000_ns:1(1):1:1(150:1)\n".to_owned();
    sandbox.write("wide.prv", header + &(1..=150).map(thread).collect::<String>())
}

#[test]
fn many_threads_share_the_bars_of_the_usage_view() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["analyze", &wide_trace(&sandbox)]);
    let usage = sandbox.read("report/usage.csv");
    assert_eq!(usage.lines().count(), 1 + 75);
    let first = usage.lines().nth(1).unwrap();
    assert!(first.contains("THREAD 1.1.1 to THREAD 1.1.2,1507,"), "{first}");
}

#[test]
fn results_do_not_depend_on_the_number_of_cores() {
    let with_workers = |workers: &str| {
        let mut sandbox = Sandbox::new();
        sandbox.environment.push(("RAYON_NUM_THREADS", workers.to_owned()));
        sandbox.ok(&["ingest", &trace("recorded/lulesh")]);
        (sandbox.metrics(&[]), sandbox.sql("SELECT * EXCLUDE (run_id) FROM intervals ORDER BY task, thread, start_ns"))
    };
    assert!(with_workers("1") == with_workers("7"));
}
