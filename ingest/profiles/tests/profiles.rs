mod support;

use std::fs;
use std::path::Path;

use poplake_model::input::ReadOptions;
use poplake_model::{Run, Totals};
use poplake_profiles::recognises;
use support::{copy, cut_at, diagnostic, edit, fixture, kinds, mutate, partial, samples, save_carelessly};

const PROFILER: &str = "shared/lprof_npsu_run_0";

fn read(path: &Path) -> Run {
    assert!(recognises(path));
    poplake_profiles::read(path, &ReadOptions::default()).unwrap().remove(0)
}

fn error(path: &Path) -> String {
    assert!(recognises(path));
    poplake_profiles::read(path, &ReadOptions::default()).unwrap_err().to_string()
}

/// Runtime, and the total and the largest useful time.
fn times(run: &Run, unit_ns: f64) -> [f64; 3] {
    let totals = &run.totals[0];
    [totals.runtime_ns, totals.useful_total_ns, totals.useful_max_ns].map(|ns| ns.unwrap().round() / unit_ns)
}

#[test]
fn tau_mpi_counts_flat_rows_only() {
    let run = read(&fixture("other/tau"));
    let expected = Totals {
        runtime_ns: Some(1000e3),
        useful_total_ns: Some(1400e3),
        useful_avg_ns: Some(700e3),
        useful_max_ns: Some(800e3),
        outside_mpi_total_ns: Some(1400e3),
        outside_mpi_avg_ns: Some(700e3),
        outside_mpi_max_ns: Some(800e3),
        outside_mpi_node_max_ns: Some(800e3),
        mpi_io_ns: Some(50e3),
        mpi_io_max_ns: Some(50e3),
        ..Totals::default()
    };
    assert_eq!(run.totals, [expected]);
    assert_eq!((run.name.as_str(), run.facts.model().as_str(), run.facts.ranks, run.facts.nodes), ("tau", "MPI", 2, 2));
    assert_eq!((run.profile.len(), kinds(&run).len()), (8, 0));
    let solve = &run.profile[1];
    assert_eq!((solve.name.as_str(), solve.source.as_deref()), ("void solve(int, double *) C", Some("solve.c:10-42")));
    assert_eq!((solve.calls, solve.exclusive, solve.measure.as_str()), (Some(4.0), 700e3, "time"));
    assert_eq!(read(&fixture("other/tau/profile.1.0.0")).content_hash, run.content_hash);
}

#[test]
fn tau_barriers_and_idle_workers_are_not_useful() {
    let run = read(&fixture("other/tau-multi"));
    assert_eq!((run.facts.model().as_str(), times(&run, 1e3)), ("OpenMP", [1000.0, 1200.0, 900.0]));
    let Totals { useful_instructions, useful_cycles, cycles_time_ns, .. } = run.totals[0];
    assert_eq!([useful_instructions, useful_cycles, cycles_time_ns], [Some(3.6e6), Some(2.4e6), Some(1.2e6)]);
    assert_eq!((run.profile[1].name.as_str(), run.profile.len()), ("for (loop body) at blur.c:5-9", 18));
    assert_eq!(kinds(&read(&fixture("other/tau-multi/MULTI__PAPI_TOT_INS"))), ["tau_no_clock"]);
}

#[test]
fn tau_times_that_wrapped_are_corrected_only_on_evidence() {
    let folder = copy("other/tau");
    let file = |rank: u32| folder.path().join(format!("profile.{rank}.0.0"));
    edit(&file(0), " 100 1000 ", " 100 4294968296 ");
    edit(&file(0), " 150 150 ", " 4294967446 4294967446 ");
    let run = read(folder.path());
    assert_eq!((times(&run, 1e3), diagnostic(&run, "tau_wrapped_time").unwrap().count), ([1000.0, 1400.0, 800.0], 2));
    for rank in [0, 1] {
        edit(&file(rank), "Starting Timestamp", "Other");
    }
    assert_eq!(kinds(&read(folder.path())), ["tau_suspect_time"]);
}

#[test]
fn tau_damage_is_named() {
    let folder = copy("other/tau");
    let file = folder.path().join("profile.1.0.0");
    fs::remove_file(folder.path().join("profile.0.0.0")).unwrap();
    edit(&file, " 400 400 ", " 300 300 ");
    assert_eq!(kinds(&read(folder.path())), ["missing_ranks", "tau_times_disagree"]);
    cut_at(&file, "GROUP");
    assert!(error(folder.path()).contains("profile.1.0.0, line 7: the file is cut off (it has 4 of 5 functions)"));
    assert!(poplake_profiles::read(folder.path(), &partial()).unwrap()[0].facts.partial);
    edit(&file, " 300 300 ", " 3o0 300 ");
    assert!(error(folder.path()).contains("line 6: function 4 of 5: expected a number, found \"3o0\""));
}

#[test]
fn maqao_gives_totals_a_profile_and_hints() {
    let run = read(&fixture("other/maqao"));
    assert_eq!((run.facts.model().as_str(), times(&run, 1e9), kinds(&run).len()), ("MPI", [10.0, 14.0, 8.0], 0));
    assert_eq!(run.facts.recorded.unwrap().to_rfc3339(), "2024-05-06T07:08:09+00:00");
    let first = run.profile.iter().filter(|row| row.task == 1);
    let rows: Vec<_> = first.map(|row| (row.kind.as_str(), row.name.as_str(), row.exclusive)).collect();
    assert_eq!(rows, [("function", "relax", 8e9), ("function", "MPI_Wait", 2e9), ("loop", "Loop 7 in relax", 6.25e9)]);
    let hints: Vec<_> =
        run.hints.iter().map(|it| (it.target.as_str(), it.speedup, it.coverage, it.vectorisation_ratio)).collect();
    assert_eq!(hints, [("whole run", 1.65, Some(1.0), None), ("Loop 7 in relax", 4.0, Some(0.525), Some(0.25))]);
}

#[test]
fn each_maqao_run_is_a_run() {
    let (folder, second) = (copy("other/maqao"), copy("other/maqao"));
    edit(&second.path().join(PROFILER).join("lprof_categorization.csv"), ";10;", ";5;");
    fs::rename(second.path().join(PROFILER), folder.path().join("shared/lprof_npsu_run_1")).unwrap();
    let runs = poplake_profiles::read(folder.path(), &ReadOptions::default()).unwrap();
    assert_eq!(runs.iter().map(|run| times(run, 1e9)[0]).collect::<Vec<_>>(), [10.0, 5.0]);
    assert!(runs[1].name.ends_with("_run_1") && runs[0].content_hash != runs[1].content_hash);
}

#[test]
fn maqao_damage_is_named() {
    let cases = [
        ("Time (s)", "Tim", "line 1: the header has no column \"Time (s)\""),
        ("99;99;80;20;0;10", "99;99;80;20;0;ten", "line 5: expected a number of 0 or more under \"Time (s)\""),
        ("99;99;80;20;0", "99;99;80;20;90", "add up to 110 %"),
        ("100;100;60;40;0;10;0;\n", "100;100;60;4", "line 7: the file is cut off"),
        ("100;100;60;40;0;10;0;\n", "100;100;60;40;0;10;0", "line 7: the file is cut off"),
        ("100;100;", "99;99;", "listed twice"),
    ];
    for (from, to, expected) in cases {
        let folder = copy("other/maqao");
        edit(&folder.path().join(PROFILER).join("lprof_categorization.csv"), from, to);
        assert!(error(folder.path()).contains(expected), "{}", error(folder.path()));
    }
}

#[test]
fn files_saved_by_an_editor_give_the_same_result() {
    for name in ["other/tau", "other/tau-multi", "other/maqao"] {
        let folder = copy(name);
        save_carelessly(folder.path());
        let (saved, clean) = (read(folder.path()), read(&fixture(name)));
        assert_eq!(
            (saved.facts, saved.totals, saved.profile, saved.hints),
            (clean.facts, clean.totals, clean.profile, clean.hints)
        );
    }
}

#[test]
fn other_folders_are_not_recognised() {
    for name in ["other", "other/projections", "other/maqao/shared", "other/talp/mpi.json", "absent"] {
        assert!(!recognises(&fixture(name)), "{name}");
    }
}

#[test]
fn any_damage_gives_an_error_or_finite_totals() {
    for name in ["other/tau", "other/tau-multi", "other/maqao"] {
        mutate(name, 200, |folder, _| {
            let Ok(runs) = poplake_profiles::read(folder, &partial()) else { return false };
            assert!(runs[0].totals[0].useful_avg_ns.is_none_or(|ns| ns.is_finite() && ns >= 0.0));
            true
        });
    }
}

/// The expected values were summed from the files by a separate script.
#[test]
fn public_tau_profiles() {
    let Some(folder) = samples() else { return };
    let cases: [(_, _, _, &[&str]); 5] = [
        ("tau-mpi-cpi", 4, [55_329.0, 1706.0, 449.0], &[]),
        ("tau-mpi-series/np4", 4, [41_567_924.0, 31_262_160.0, 26_215_918.0], &[]),
        ("tau-mpi-series/np16", 16, [44_198_329.0, 34_042_872.0, 26_246_604.0], &[]),
        ("tau-mpi-series/np40", 40, [59_713_937.0, 39_086_292.0, 25_273_537.0], &[]),
        ("tau-openmp-multi", 12, [90_386.0, 11_789.0, 2276.0], &["tau_wrapped_time_unused"]),
    ];
    for (name, threads, us, anomalies) in cases {
        let run = read(&folder.join(name));
        assert_eq!((run.facts.host_threads, times(&run, 1e3)), (threads, us), "{name}");
        assert_eq!(kinds(&run), anomalies, "{name}");
    }
}

/// The expected speedups are those that MAQAO itself reports for perfect runtimes, and perfect balance too.
#[test]
fn public_maqao_experiments() {
    let Some(folder) = samples() else { return };
    let cases = [
        ("maqao-2.12-serial", 0.21, [1.0, 1.0], [5, 11]),
        ("maqao-2.20-serial", 33.49, [1.0, 1.0], [1, 1]),
        ("maqao-threads", 24.87, [1.200_922_783_852, 1.535_634_784_925], [1339, 163]),
    ];
    for (name, seconds, speedups, rows) in cases {
        let run = read(&folder.join(name));
        let [runtime, total, largest] = times(&run, 1e9);
        assert_eq!(runtime, seconds);
        assert!((runtime / largest - speedups[0]).abs() < 1e-8, "{name}");
        assert!((runtime / total * f64::from(run.facts.host_threads) - speedups[1]).abs() < 1e-8, "{name}");
        assert_eq!(["function", "loop"].map(|kind| run.profile.iter().filter(|row| row.kind == kind).count()), rows);
        assert!(!run.hints.is_empty());
        // The tables of single threads leave out the smallest loops.
        for hint in run.hints.iter().filter(|hint| hint.target != "whole run" && hint.coverage >= Some(0.001)) {
            assert!(run.profile.iter().any(|row| row.name == hint.target), "{}", hint.target);
        }
    }
}
