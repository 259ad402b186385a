use std::fs;
use std::path::Path;

use poplake_model::{MAX_THREADS, Run, Totals};

use crate::support::{copy, cut_at, diagnostic, edit, fixture, kinds, partial, samples};
use crate::{error, read, read_with};

/// The whole run's runtime, and its total and largest useful time.
fn times(run: &Run) -> [f64; 3] {
    let whole = &run.totals[0];
    [whole.runtime_ns, whole.useful_total_ns, whole.useful_max_ns].map(Option::unwrap)
}

/// Copies the two partial reports as those of another execution, with other process ids.
fn add_execution(folder: &Path, base: &str, time: &str) {
    for pid in ["101", "102"] {
        let text = fs::read_to_string(folder.join(format!("talp_node_{pid}.partial.json"))).unwrap();
        let text = text.replace(pid, &format!("9{pid}")).replace("10:00:00", time).replace("600", "500");
        fs::write(folder.join(format!("{base}_node_9{pid}.partial.json")), text).unwrap();
    }
}

#[test]
fn mpi_regions() {
    let run = read(&fixture("other/talp/mpi.json")).remove(0);
    assert_eq!(
        (run.name.as_str(), run.facts.model().as_str(), run.facts.nodes, kinds(&run).len()),
        ("mpi", "MPI", 2, 0)
    );
    assert_eq!(run.facts.recorded.unwrap().to_rfc3339(), "2024-05-06T07:08:09+00:00");
    let [whole, solver] = &run.totals[..] else { panic!("a region that never ran has no totals") };
    let expected = Totals {
        runtime_ns: Some(1000.0),
        useful_total_ns: Some(2600.0),
        useful_avg_ns: Some(650.0),
        useful_max_ns: Some(800.0),
        useful_instructions: Some(7800.0),
        useful_cycles: Some(5200.0),
        cycles_time_ns: Some(2600.0),
        instruction_threads: Some(4.0),
        outside_mpi_total_ns: Some(2600.0),
        outside_mpi_avg_ns: Some(650.0),
        outside_mpi_max_ns: Some(800.0),
        outside_mpi_node_max_ns: Some(700.0),
        ..Totals::default()
    };
    assert_eq!(whole, &expected);
    assert_eq!((solver.region.as_deref(), solver.useful_max_ns), (Some("solver"), Some(480.0)));
}

#[test]
fn a_repeated_time_is_taken_from_the_processes() {
    let run = read(&fixture("other/talp/hybrid.json")).remove(0);
    assert_eq!(kinds(&run), ["talp_negative_counters", "talp_repeated_time"]);
    let it = &run.totals[0];
    assert_eq!(
        [it.omp_work_ns, it.omp_serial_ns, it.omp_imbalance_ns, it.omp_scheduling_ns],
        [2800.0, 800.0, 300.0, 100.0].map(Some)
    );
    assert_eq!([it.useful_avg_ns, it.outside_mpi_avg_ns, it.outside_mpi_max_ns], [600.0, 800.0, 900.0].map(Some));
    assert_eq!((it.useful_max_ns, it.useful_cycles), (None, None));

    let folder = copy("other/talp");
    edit(&folder.path().join("hybrid.json"), "\"region\"", "\"other\"");
    let run = read(&folder.path().join("hybrid.json")).remove(0);
    assert_eq!((run.totals[0].omp_serial_ns, run.totals[0].outside_mpi_avg_ns), (None, Some(800.0)));
    assert!(diagnostic(&run, "talp_times_disagree").unwrap().message.contains("80.0 %"));
}

#[test]
fn devices_are_units_beside_the_hosts() {
    let run = read(&fixture("other/talp/gpu.json")).remove(0);
    let it = &run.totals[0];
    assert_eq!((run.facts.devices, kinds(&run).len()), (2, 0));
    assert_eq!([it.host_useful_ns, it.outside_mpi_total_ns, it.outside_mpi_max_ns], [400.0, 1800.0, 950.0].map(Some));
    assert_eq!(
        [it.device_kernel_ns, it.device_kernel_max_ns, it.device_active_max_ns],
        [1000.0, 600.0, 750.0].map(Some)
    );
    assert_eq!(it.useful_avg_ns, Some(350.0));
}

#[test]
fn a_failed_division_is_no_value() {
    let folder = copy("other/talp");
    let path = folder.path().join("mpi.json");
    edit(&path, "5200", "-nan");
    edit(&path, "solver", "a \\\" nan");
    let run = read(&path).remove(0);
    assert_eq!((run.totals[0].useful_cycles, run.totals[1].region.as_deref()), (None, Some("a \" nan")));
}

#[test]
fn faults_are_named() {
    let cases = [
        ("2600", "-2600", "region \"Global\" has a negative time"),
        ("2600", "\"much\"", "expected a number under \"usefulTime\""),
        ("\"numCpus\": 4", "\"numCpus\": 4000000000", &format!("limit of {MAX_THREADS}")),
        ("\"Application\"", "\"node\"", "--talp-summary=pop-metrics"),
    ];
    let folder = copy("other/talp");
    let path = folder.path().join("mpi.json");
    for (from, to, expected) in cases {
        edit(&path, from, to);
        assert!(error(&path).contains(expected), "{}", error(&path));
        edit(&path, to, from);
    }
    cut_at(&path, "\"usefulTime\"");
    assert!(error(&path).contains("cut off"));
}

#[test]
fn public_reports() {
    let Some(folder) = samples() else { return };
    let cases = [
        ("genex/talp.small", 36, 224, 45_069_867_217.0, 5_562_811_266_601.0),
        ("genex/talp.bigger", 32, 224, 152_399_640_341.0, 13_402_120_682_799.0),
        ("genex/talp.4x56", 32, 224, 56_128_587_524.0, 8_017_356_252_792.0),
        ("fixtures/dlb_version_351", 1, 2, 10_002_805_067.0, 12_514_719_683.0),
        ("fixtures/mpi_base", 1, 2, 10_002_805_067.0, 12_514_719_683.0),
        ("fixtures/mpi_double", 1, 4, 24_002_805_067.0, 24_514_719_683.0),
        ("fixtures/no_ressources", 1, 2, 10_002_805_067.0, 12_514_719_683.0),
        ("fixtures/gpu_base", 1, 2, 10_002_805_067.0, 12_514_719_683.0),
        ("fixtures/gpu_double", 1, 4, 24_002_805_067.0, 24_514_719_683.0),
    ];
    for (name, regions, cpus, elapsed, useful) in cases {
        let run = read(&folder.join(format!("talp-{name}.json"))).remove(0);
        let whole = &run.totals[0];
        assert_eq!((run.totals.len(), run.facts.host_threads), (regions, cpus), "{name}");
        assert_eq!((whole.runtime_ns, whole.host_useful_ns.or(whole.useful_total_ns)), (Some(elapsed), Some(useful)));
    }
    let run = read(&folder.join("talp-genex/talp.4x56.json")).remove(0);
    assert_eq!(kinds(&run), ["talp_negative_counters", "talp_repeated_time"]);
    let it = &run.totals[0];
    let all = [it.omp_work_ns, it.omp_serial_ns, it.omp_imbalance_ns, it.omp_scheduling_ns]
        .into_iter()
        .flatten()
        .sum::<f64>();
    assert!((all / 224.0 / it.runtime_ns.unwrap() - 1.0).abs() < 0.02);
}

#[test]
fn a_region_may_run_on_some_ranks_only() {
    let run = read(&fixture("field/talp-region-on-some-ranks/report.json")).remove(0);
    assert_eq!((times(&run), kinds(&run)), ([1000.0, 1400.0, 800.0], vec!["talp_region_on_some_ranks".to_owned()]));
    let dump = &run.totals[1];
    assert_eq!([dump.runtime_ns, dump.useful_avg_ns, dump.outside_mpi_total_ns], [Some(100.0); 3]);
}

#[test]
fn partial_reports_are_one_run_however_they_are_named() {
    let folder = fixture("field/talp-partial-output");
    let [run] = &read(&folder)[..] else { panic!("one run") };
    assert_eq!(
        (run.name.as_str(), run.facts.ranks, times(run), kinds(run).len()),
        ("talp", 2, [1000.0, 1400.0, 800.0], 0)
    );
    assert_eq!(run.thread_totals.iter().map(|thread| thread.mpi_ns).collect::<Vec<_>>(), [400, 200]);
    assert_eq!(read(&folder.join("talp_node_102.partial.json"))[0].content_hash, run.content_hash);
}

#[test]
fn partial_reports_of_several_executions_are_told_apart_or_refused() {
    for (base, time) in [("talp", "10:00:07"), ("talp", "18:00:00"), ("the_other", "10:00:00")] {
        let folder = copy("field/talp-partial-output");
        add_execution(folder.path(), base, time);
        let useful: Vec<f64> = read(folder.path()).iter().map(|run| times(run)[1]).collect();
        assert_eq!(useful, [1400.0, 1300.0], "{base} at {time}");
    }
    let folder = copy("field/talp-partial-output");
    add_execution(folder.path(), "talp", "10:00:07");
    fs::remove_file(folder.path().join("talp_node_101.partial.json")).unwrap();
    assert!(error(folder.path()).contains("cannot be told apart"));
}

#[test]
fn a_missing_partial_report_is_warned_of() {
    let folder = copy("field/talp-partial-output");
    fs::remove_file(folder.path().join("talp_node_101.partial.json")).unwrap();
    let run = read(folder.path()).remove(0);
    assert_eq!((times(&run), kinds(&run)), ([1000.0, 800.0, 800.0], vec!["missing_ranks".to_owned()]));
}

#[test]
fn each_execution_in_a_csv_report_is_a_run() {
    let folder = copy("field/talp-csv");
    let path = folder.path().join("talp.csv");
    let first = read(&path).remove(0);
    assert_eq!((first.name.as_str(), times(&first)), ("talp", [1000.0, 1400.0, 800.0]));

    let text = fs::read_to_string(&path).unwrap();
    let slower = text.lines().nth(1).unwrap().replace("1000,1400,600", "1100,1600,600");
    let appended = format!("{text}{slower}\n{}\n", slower.replace("Global", "solve, inner"));
    fs::write(&path, &appended).unwrap();
    let runs = read(&path);
    assert_eq!((&runs[0].content_hash, times(&runs[1])), (&first.content_hash, [1100.0, 1600.0, 900.0]));
    assert_eq!((runs.len(), runs[1].totals[1].region.as_deref()), (2, Some("solve, inner")));

    fs::write(&path, &appended[..appended.len() - 9]).unwrap();
    assert!(error(&path).contains("line 4: the file is cut off"));
    assert!(read_with(&path, &partial()).unwrap()[1].facts.partial);
}

#[test]
fn a_csv_report_may_have_been_through_a_spreadsheet() {
    let folder = copy("field/talp-csv");
    let path = folder.path().join("talp.csv");
    let clean = read(&path).remove(0);
    let text =
        fs::read_to_string(&path).unwrap().replace(',', ";").replace(";1400;", ";1.400,00;").replace("name", "Name");
    fs::write(&path, format!("Nightly results;;\r\n;;\r\n{text}")).unwrap();
    assert_eq!(read(&path)[0].content_hash, clean.content_hash);
}

#[test]
fn time_in_device_calls_is_kept_apart_from_openmps_losses() {
    let run = read(&fixture("field/talp-offload-with-openmp/report.json")).remove(0);
    assert_eq!((run.totals[0].host_useful_ns, run.totals[0].host_gpu_call_ns), (Some(4000.0), Some(200.0)));
}

#[test]
fn git_fields_become_labels_unless_they_are_placeholders() {
    let folder = copy("other/talp");
    let path = folder.path().join("mpi.json");
    let fields =
        r#""metadata": {"gitCommit": "c0ffee", "gitBranch": "unkown branch", "gitTimestamp": "2024-05-01T08:00:00"},"#;
    edit(&path, "\"resources\"", &format!("{fields} \"resources\""));
    let run = read(&path).remove(0);
    assert_eq!(Vec::from_iter(run.labels), [("commit".to_owned(), "c0ffee".to_owned())]);
    assert_eq!(run.commit_time.unwrap().to_rfc3339(), "2024-05-01T08:00:00+00:00");
}
