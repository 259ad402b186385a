use std::fs;

use poplake_model::ReadOptions;

use crate::support::{copy, diagnostic, edit, fixture, kinds, samples};
use crate::{error, read, read_all, times};

const PROFILER: &str = "shared/lprof_npsu_run_0";
const CATEGORIES: &str = "shared/lprof_npsu_run_0/lprof_categorization.csv";

#[test]
fn an_experiment_gives_totals_a_profile_and_hints() {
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
    edit(&second.path().join(CATEGORIES), ";10;", ";5;");
    fs::rename(second.path().join(PROFILER), folder.path().join("shared/lprof_npsu_run_1")).unwrap();
    let runs = read_all(folder.path(), &ReadOptions::default()).unwrap();
    assert_eq!(runs.iter().map(|run| times(run, 1e9)[0]).collect::<Vec<_>>(), [10.0, 5.0]);
    assert!(runs[1].name.ends_with("_run_1") && runs[0].content_hash != runs[1].content_hash);
}

#[test]
fn damage_is_named() {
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
        edit(&folder.path().join(CATEGORIES), from, to);
        assert!(error(folder.path()).contains(expected), "{}", error(folder.path()));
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

#[test]
fn version_2_21_has_exclusive_and_inclusive_times() {
    let run = read(&fixture("field/maqao-2.21-columns"));
    assert_eq!(times(&run, 1e9), [4.0, 5.6, 3.2]);
    let rows: Vec<_> = run.profile[..2].iter().map(|row| (row.name.as_str(), row.exclusive, row.inclusive)).collect();
    assert_eq!(rows, [("main", 1e9, Some(4e9)), ("work", 3e9, Some(3e9))]);
}

#[test]
fn the_wall_time_may_be_in_either_lua_file() {
    let folder = copy("field/maqao-wall-time-in-lua");
    for file in ["global_metrics.lua", "time.lua"] {
        let message = diagnostic(&read(folder.path()), "maqao_partly_sampled").unwrap().message;
        assert!(message.contains("1.00 s of the run's 5.00 s"), "{message}");
        fs::remove_file(folder.path().join("shared/run_0").join(file)).unwrap();
    }
}

#[test]
fn helper_threads_are_no_resources_but_starved_workers_are() {
    let folder = copy("field/maqao-helper-threads");
    let run = read(folder.path());
    assert_eq!((run.facts.model().as_str(), run.facts.host_threads), ("MPI", 2));
    assert_eq!((times(&run, 1e9), diagnostic(&run, "helper_threads").unwrap().count), ([10.0, 14.0, 8.0], 2));
    edit(&folder.path().join(CATEGORIES), "12;0;0;0;100", "12;100;0;0;0");
    edit(&folder.path().join(CATEGORIES), "node;11;13", "node;9;9");
    let facts = read(folder.path()).facts;
    assert_eq!((facts.model().as_str(), facts.ranks, facts.host_threads), ("MPI+Pthreads", 2, 3));
}

#[test]
fn the_runs_of_an_experiment_have_one_model() {
    let folder = copy("field/maqao-stray-openmp-sample");
    let models = || -> Vec<String> {
        read_all(folder.path(), &ReadOptions::default()).unwrap().iter().map(|run| run.facts.model()).collect()
    };
    assert_eq!(models(), ["MPI", "MPI"]);
    edit(&folder.path().join("shared/lprof_npsu_run_1/lprof_categorization.csv"), "23;23", "22;23");
    assert_eq!(models(), ["MPI+OpenMP", "MPI+OpenMP"]);
}
