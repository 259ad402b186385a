//! `modelfactors.py` and its three stages.

use super::*;

fn stencil(ranks: u32) -> String {
    format!("stencil_strong/stencil_strong_{ranks}.prv.gz")
}

/// The answers cover single runs, so the strong-scaling formulas are applied to them here.
fn series_answer(ranks: u32, metric: &str) -> f64 {
    let growth = |metric| known_answer(&stencil(ranks), metric) / known_answer(&stencil(1), metric);
    match metric {
        "global_efficiency" => series_answer(ranks, "parallel_efficiency") / growth("useful_total_ns"),
        "computation_scalability" => 1.0 / growth("useful_total_ns"),
        "ipc_scalability" => growth("ipc"),
        "instruction_scalability" => 1.0 / growth("useful_instructions"),
        "frequency_scalability" => growth("frequency_ghz"),
        "speedup" => 1.0 / growth("runtime_ns"),
        _ => known_answer(&stencil(ranks), metric),
    }
}

#[test]
fn modelfactors_writes_basicanalysis_files_with_the_known_values() {
    let folder = folder();
    let printed = folder.ok(&line("modelfactors", &[8, 1, 4, 2].map(|ranks| recorded(&stencil(ranks)))));
    let row = |label: &str, metric: &str, factor: f64, separator: &str, decimals: usize| {
        let cell = |ranks| format!("{separator}{:.decimals$}", factor * series_answer(ranks, metric));
        format!("\"{label}\"{}\n", [1, 2, 4, 8].map(cell).concat())
    };
    let factors = [
        ("Global efficiency", "global_efficiency"),
        ("-- Parallel efficiency", "parallel_efficiency"),
        (" -- Load balance", "load_balance"),
        (" -- Communication efficiency", "communication_efficiency"),
        ("  -- Serialization efficiency", "serialization_efficiency"),
        ("  -- Transfer efficiency", "transfer_efficiency"),
        ("-- Computation scalability", "computation_scalability"),
        (" -- IPC scalability", "ipc_scalability"),
        (" -- Instruction scalability", "instruction_scalability"),
        (" -- Frequency scalability", "frequency_scalability"),
    ];
    let rows = factors.map(|(label, metric)| row(label, metric, 100.0, ";", 6)).concat();
    assert_eq!(folder.read("modelfactors.csv"), format!("\"Number of processes\";1;2;4;8\n{rows}#\n"));

    let table = folder.read("efficiency_table.csv");
    assert!(table.starts_with("\"Metric\",1,2,4,8\n"), "{table}");
    assert!(table.contains(&row("      -- Transfer efficiency", "transfer_efficiency", 100.0, ",", 2)), "{table}");
    let others = folder.read("other_metrics.csv");
    assert!(others.contains(&row("Elapsed time (sec)", "runtime_ns", 1e-9, ";", 6)), "{others}");
    assert!(others.contains(&row("Speedup", "speedup", 1.0, ";", 6)), "{others}");
    assert!(others.contains("\"MPI I/O Efficiency (%)\";Non-Avail;Non-Avail;Non-Avail;Non-Avail\n"), "{others}");
    let runtimes = row("#Runtime (us)", "runtime_ns", 1e-3, ";", 2).replace('"', "");
    assert!(folder.read("rawdata.csv").starts_with(&format!("Number of processes;1;2;4;8\n{runtimes}")));

    assert!(folder.read("rawdata.csv").contains("\n#Posix I/O duration (total);0.00;0.00;0.00;0.00\n"));
    assert!(folder.read("traces_metadata.txt").contains("stencil_strong_4.prv.gz, 4(4x1) processes, "));

    let balance = format!("{:.2}", 100.0 * known_answer(&stencil(4), "load_balance"));
    assert!(printed.contains("Scaling model: strong") && printed.contains(&format!(" {balance}% | ")), "{printed}");
    assert!(folder.read("basicanalysis.log").ends_with(&printed));
    assert!(folder.read("efficiency_table-matplot.svg").contains(&format!(">{balance}</text>")));
    assert_eq!(folder.read("speedup-matplot.svg").matches("<circle").count(), 4);
    assert!(folder.read("basicanalysis_interactive_report.html").contains("stencil_strong_8"));
    assert!(!folder.path("lake").exists() && folder.files("tmp").is_empty());
}

#[test]
fn the_staged_route_gives_the_direct_routes_tables() {
    let packed = |name: &str| recorded(&format!("{name}.prv.gz"));
    let series = [
        (vec![recorded(&stencil(4)), recorded(&stencil(1))], "efficiency_table.csv"),
        (vec![packed("hybrid/hybrid_4x2"), packed("hybrid/hybrid_2x2")], "omp_talp_metrics.csv"),
        (vec![packed("posix_io/posix_io_4"), worked("io_files"), worked("io_mpi")], "io_files.csv"),
        (vec![worked("nsys_counters")], "device_hwc_metrics.csv"),
    ];
    let tables = |folder: &Sandbox| -> std::collections::BTreeMap<String, String> {
        let names = folder.files("").into_iter().map(|path| path.file_name().unwrap().to_str().unwrap().to_owned());
        names.filter(|name| name.ends_with(".csv")).map(|name| (name.clone(), folder.read(&name))).collect()
    };
    for (traces, special) in series {
        let (direct, staged) = (folder(), folder());
        direct.ok(&line("modelfactors", &traces));
        staged.ok(&line("analyze-trace --output-dir raw", &traces));
        let stems = traces.iter().map(|trace| trace.rsplit('/').next().unwrap().split('.').next().unwrap());
        let raw: Vec<_> = stems.map(|stem| format!("raw/{stem}.rawdata.json")).collect();
        staged.ok(&line("merge-trace-results", &raw));
        staged.ok(&line("compute-metrics-from-merged --merged-input merged_rawdata.json", &[]));
        let mut wanted = tables(&direct);
        assert!(wanted.remove("rawdata.csv").is_some() && wanted.contains_key(special), "{special}");
        assert_eq!(tables(&staged), wanted);
    }
}

#[test]
fn hybrid_runs_get_the_hybrid_tables() {
    let (folder, trace) = (folder(), "hybrid/hybrid_2x2.prv.gz");
    folder.ok(&line("modelfactors", &[recorded(trace)]));
    let table = folder.read("efficiency_table_hybrid.csv");
    let balance = 100.0 * known_answer(trace, "inner_load_balance");
    assert!(table.starts_with("\"Metric\",4 (2x2)\n"), "{table}");
    assert!(table.contains(&format!("\"      -- OpenMP Load Balance\",{balance:.2}\n")), "{table}");
    assert!(!folder.read("efficiency_table_global.csv").contains("Serialization"));
    assert!(folder.read("other_metrics.csv").starts_with("Number of processes;4\nElapsed time (sec);"));
}

/// The worked examples' values, as `tests/slt` derives them.
#[test]
fn each_model_fills_its_own_rows_of_the_comparison() {
    let folder = folder();
    folder.ok(&line("modelfactors -ord not", &["mpi_4", "hybrid_2x2", "gpu_cuda"].map(worked)));
    let wanted = r#""Metric";"4 (4x1)";"4 (2x2)";"5 (2xvar) [2D]"
"Trace mode";"Detailed+MPI";"Detailed+MPI+OpenMP";"Detailed+MPI+CUDA"
"Host Parallel efficiency";65.000000;60.000000;45.000000
"MPI Parallel efficiency";65.000000;80.000000;85.000000
"MPI Load balance";81.250000;88.888889;94.444444
"MPI Communication efficiency";80.000000;90.000000;90.000000
"Serialization efficiency";88.888889;100.000000;100.000000
"Transfer efficiency";90.000000;90.000000;90.000000
"OpenMP Parallel efficiency";;75.000000;
"OpenMP Load balance";;84.375000;
"OpenMP Communication efficiency";;88.888889;
"Device Offload efficiency";;;52.941176
"DEVICE Parallel efficiency";;;25.000000
"Device Load balance";;;83.333333
"Device Communication efficiency";;;75.000000
"Device Orchestration efficiency";;;40.000000
"#;
    assert_eq!(folder.read("comparison_metrics.csv"), wanted);
    assert!(folder.read("modelfactors.csv").contains("\n\"Global efficiency\";N/A;N/A;N/A\n"));
}

#[test]
fn gpu_indicators_are_drawn_without_colour() {
    let folder = folder();
    folder.ok(&line("modelfactors", &[worked("nsys_counters")]));
    let image = folder.read("table_device_hwc_indicators_matplot.svg");
    assert!(image.contains(">GPC Clock (MHz)<") && !image.contains("SM Utilization"), "{image}");
    assert_eq!(image.matches(r##"fill="#f0f2f5""##).count(), 6);
}
