//! The stand-ins for BasicAnalysis and ClockTalk.

use crate::support::*;

/// Rank 0 sends 64 KiB during 100-600 ns and rank 1 receives during 400-700; both end at 1200. On an ideal network
/// the send ends at 400, and the run at 1000.
const LATE_RECEIVER: &str = "\
#Paraver (01/01/2025 at 00:00):1200_ns:1(2):1:2(1:1,1:1),1
c:1:1:2:1:2
1:1:1:1:1:0:100:1
2:1:1:1:1:0:40000001:1
1:2:1:2:1:0:400:1
2:2:1:2:1:0:40000001:1
3:1:1:1:1:100:600:2:1:2:1:400:700:65536:7
1:1:1:1:1:100:600:4
2:1:1:1:1:100:50000001:1
1:2:1:2:1:400:700:3
2:2:1:2:1:400:50000001:2
1:1:1:1:1:600:1200:1
2:1:1:1:1:600:50000001:0
1:2:1:2:1:700:1200:1
2:2:1:2:1:700:50000001:0
2:1:1:1:1:1200:40000001:0
2:2:1:2:1:1200:40000001:0
";

const SHORT_FORM: &str = "\
runtime= 1.20 us
 traced= 1.20 us
  ideal= 1.00 us
   uavg= 0.80 us
   umax= 0.90 us
pe= 0.6667, lb= 0.8889, ser= 0.9000, trf= 0.8333
";

const LONG_FORM: &str = "\
==============================================
       runtime= 1.20 us
traced-runtime= 1.20 us
 ideal-runtime= 1.00 us
    max-useful= 0.90 us
    avg-useful= 0.80 us
==============================================
Overview of the Efficiency metrics:
==============================================
                       Trace mode |        MPI
          Processes [Trace Order] |       2[1]
==============================================
Global efficiency                 |     66.67% ( 67%)
-- Parallel efficiency            |     66.67% ( 67%)
   -- Load balance                |     88.89%
   -- Communication efficiency    |     75.00% ( 75%)
      -- Serialization efficiency |     90.00%
      -- Transfer efficiency      |     83.33% ( 83%)
-- Computation scalability        |  Non-Avail
   -- IPC scalability             |  Non-Avail
   -- Instruction scalability     |  Non-Avail
   -- Frequency scalability       |  Non-Avail
==============================================
";

/// A working folder that holds `late.prv`.
fn folder() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("late.prv", LATE_RECEIVER);
    sandbox
}

fn line<'a>(words: &'a str, files: &'a [String]) -> Vec<&'a str> {
    words.split(' ').chain(files.iter().map(String::as_str)).collect()
}

fn recorded(name: &str) -> String {
    trace(&format!("recorded/{name}"))
}

fn stencil(ranks: u32) -> String {
    format!("stencil_strong/stencil_strong_{ranks}.prv.gz")
}

fn known_answer(trace: &str, metric: &str) -> f64 {
    let (answers, key) = (std::fs::read_to_string(recorded("answers.csv")).unwrap(), format!("{trace},{metric},"));
    let rest = answers.lines().find_map(|line| line.strip_prefix(&key)).unwrap_or_else(|| panic!("no answer {key}"));
    rest.split(',').next().unwrap().parse().unwrap()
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
    let series = [
        (["stencil_strong/stencil_strong_4", "stencil_strong/stencil_strong_1"], "efficiency_table.csv"),
        (["hybrid/hybrid_4x2", "hybrid/hybrid_2x2"], "omp_talp_metrics.csv"),
    ];
    for (names, table) in series {
        let (direct, staged) = (folder(), folder());
        let traces = names.map(|name| recorded(&format!("{name}.prv.gz")));
        direct.ok(&line("modelfactors", &traces));
        staged.ok(&line("analyze-trace --output-dir raw", &traces));
        let raw = names.map(|name| format!("raw/{}.rawdata.json", name.split_once('/').unwrap().1));
        staged.ok(&line("merge-trace-results", &raw));
        staged.ok(&line("compute-metrics-from-merged --merged-input merged_rawdata.json", &[]));
        for file in ["modelfactors.csv", table] {
            assert_eq!(staged.read(file), direct.read(file), "{file}");
        }
        assert!(!staged.path("rawdata.csv").exists());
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

#[test]
fn file_calls_get_the_io_tables() {
    let (folder, trace) = (folder(), "posix_io/posix_io_4.prv.gz");
    folder.ok(&line("modelfactors", &[recorded(trace)]));
    let efficiency = 100.0 * known_answer(trace, "io_efficiency");
    assert!(folder.read("io_metrics.csv").contains(&format!("\n\"I/O Efficiency (%)\";{efficiency:.6}\n")));
    let sum = |file: &str, column: &str| -> f64 {
        let mut table = csv::ReaderBuilder::new().delimiter(b';').from_path(folder.path(file)).unwrap();
        let place = table.headers().unwrap().iter().position(|name| name == column).unwrap();
        table.records().map(|record| record.unwrap()[place].parse::<f64>().unwrap()).sum()
    };
    let bytes = sum("io_files.csv", "Read bytes") + sum("io_files.csv", "Write bytes");
    assert!(bytes > 0.0);
    assert_eq!([sum("io_request_sizes.csv", "Bytes"), sum("io_access_pattern.csv", "Bytes")], [bytes; 2]);
}

#[test]
fn a_link_acts_as_the_tool_that_it_is_named_after() {
    let folder = folder();
    let link = |name| {
        std::os::unix::fs::symlink(BINARY, folder.path(name)).unwrap();
        folder.path(name)
    };
    assert_eq!(outcome(folder.program(link("clocktalk")).args(["-E1", "late.prv"])).stdout, SHORT_FORM);

    let words = "-skip-simul -pop-model classic -ord not -somp --jobs auto --no-log late.prv late.pcf";
    let Outcome { status, stderr: notes, .. } = outcome(folder.program(link("modelfactors.py")).args(words.split(' ')));
    assert_eq!(status, 0, "{notes}");
    for note in ["-somp has no effect", "--jobs has no effect", "late.pcf is skipped"] {
        assert!(notes.contains(note), "{notes}");
    }
    let factors = folder.read("modelfactors.csv");
    assert!(factors.contains("\" -- Load balance\";88.888889\n"), "{factors}");
    assert!(factors.contains("\"  -- Transfer efficiency\";Non-Avail\n\"-- Computation scalability\";Non-Avail\n"));
    assert!(!folder.path("basicanalysis.log").exists());
}

#[test]
fn bad_input_is_named_and_does_not_stop_the_rest() {
    let folder = folder();
    let refusal = |words, traces: &[String], status, message| folder.fails(&line(words, traces), status, &[message]);
    refusal("modelfactors -ms 0.0001 late.prv", &[], 2, "no trace is left");
    refusal("analyze-trace late.prv old/late.prv.gz", &[], 2, "late.rawdata.json");
    refusal("merge-trace-results late.prv", &[], 3, "late.prv");
    refusal("clocktalk", &[recorded("omp_loop/omp_loop_2.prv.gz")], 3, "cannot be replayed");
    refusal("modelfactors missing.prv late.prv", &[], 3, "missing.prv");
    assert!(folder.read("modelfactors.csv").starts_with("\"Number of processes\";2\n"));
}

#[test]
fn clocktalk_prints_both_forms() {
    let folder = folder();
    assert_eq!(folder.ok(&line("clocktalk late.prv", &[])), SHORT_FORM);
    assert_eq!(folder.ok(&line("clocktalk -P late.prv", &[])), LONG_FORM);
    // A bare limit is in KiB, and below it the send does not wait.
    assert!(folder.ok(&line("clocktalk --eager-limit=65 late.prv", &[])).contains("  ideal= 0.90 us\n"));
    assert!(!folder.path("lake").exists() && folder.files("tmp").is_empty());
}

#[test]
fn clocktalk_can_count_flushes_as_useful() {
    let folder = folder();
    let flush = "1:1:1:1:1:600:800:12\n2:1:1:1:1:600:40000003:1\n";
    let trace = LATE_RECEIVER
        .replace("1:1:1:1:1:600:1200:1\n2:1:1:1:1:600:50000001:0\n", &format!("2:1:1:1:1:600:50000001:0\n{flush}"))
        .replace("2:1:1:1:1:1200:", "1:1:1:1:1:800:1200:1\n2:1:1:1:1:800:40000003:0\n2:1:1:1:1:1200:");
    folder.write("flush.prv", trace);
    assert_eq!(folder.ok(&line("clocktalk --ignore-events=flush flush.prv", &[])), SHORT_FORM);
    assert!(folder.ok(&line("clocktalk flush.prv", &[])).contains("   uavg= 0.70 us\n"));
}

#[test]
fn clocktalk_writes_its_profile_and_monitors() {
    let folder = folder();
    let printed = folder.ok(&line("clocktalk -X -m window,event --wmon-len=300 late.prv", &[]));
    assert_eq!(printed, format!("Event-driven monitoring rank: 0\n{SHORT_FORM}"));
    let lines = |name: &str| folder.read(name).lines().map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(
        lines("late.prv.clocktalk.aggregated.txt"),
        [
            "rank Outside-MPI MPI Useful Flush Disabled start end nevts nsends nrecvs ncolls",
            "   0        0.70 0.50   0.70  0.00     0.00  0.00 1.20     2      1      0      0",
            "   1        0.90 0.30   0.90  0.00     0.00  0.00 1.20     2      0      1      0",
            "",
            "     Outside-MPI MPI Useful Flush Disabled start end nevts nsends nrecvs ncolls",
            " Tot        1.60 0.80   1.60  0.00     0.00  0.00 2.40  4.00   1.00   1.00   0.00",
            " Avg        0.80 0.40   0.80  0.00     0.00  0.00 1.20  2.00   0.50   0.50   0.00",
            " Max        0.90 0.50   0.90  0.00     0.00  0.00 1.20  2.00   1.00   1.00   0.00",
            " Min        0.70 0.30   0.70  0.00     0.00  0.00 1.20  2.00   0.00   0.00   0.00",
            "  LB         89% 80%    89% -nan%    -nan% -nan% 100%  100%    50%    50%  -nan%",
        ]
    );
    // Only at 900 has each rank had two events. By then they have worked 400 and 600, and rank 0 has waited 300.
    assert_eq!(
        lines("late.prv.wm.dat"),
        [
            "     #elapsed-1     max-ideal-2     avg-ideal-3    max-useful-4    avg-useful-5   elapsed-loc-6     ideal-loc-7     min-nevts-8",
            "9.000000000e+02 7.000000000e+02 6.500000000e+02 6.000000000e+02 5.000000000e+02 9.000000000e+02 7.000000000e+02 2.000000000e+00",
            "1.200000000e+03 3.000000000e+02 3.000000000e+02 3.000000000e+02 3.000000000e+02 3.000000000e+02 3.000000000e+02 0.000000000e+00",
        ]
    );
    // Rank 0 returns to work at 600, which is 400 on its ideal clock. The ranks have worked 100 and 400.
    assert_eq!(
        lines("late.prv.em.dat"),
        [
            "     #elapsed-1        traced-2         ideal-3    max-useful-4    avg-useful-5  cum-load-bal-6   cum-ser-eff-7  cum-xfer-eff-8  loc-load-bal-9  loc-ser-eff-10 loc-xfer-eff-11",
            "0.000000000e+00 0.000000000e+00 0.000000000e+00 0.000000000e+00 0.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00",
            "6.000000000e-07 6.000000000e-07 4.000000000e-07 4.000000000e-07 2.500000000e-07 6.250000000e-01 1.000000000e+00 6.666666667e-01 6.250000000e-01 1.000000000e+00 6.666666667e-01",
        ]
    );
    let printed = folder.ok(&line("clocktalk -m event --emon-rank=7 late.prv", &[]));
    assert!(printed.starts_with("Event-driven monitoring rank: 7 -> 1\n"), "{printed}");
    assert!(lines("late.prv.em.dat")[2].starts_with("7.000000000e-07 7.000000000e-07 4.000000000e-07 "));
}
