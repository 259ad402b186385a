use std::fs;
use std::path::Path;

use poplake_model::Reader;
use poplake_model::{Facts, MAX_THREADS, Run, Totals};
use poplake_summaries::{RawRun, Summaries, merged_json, rawdata_csv, rawdata_json, read_raw};

use crate::support::{copy, cut_at, edit, fixture, kinds, partial, samples, save_carelessly};
use crate::{error, read};

const FOLDER: &str = "other/basicanalysis";

fn clean(name: &str) -> Vec<Run> {
    read(&fixture(FOLDER).join(name))
}

fn results(runs: Vec<Run>) -> Vec<(String, Facts, Vec<Totals>)> {
    runs.into_iter().map(|run| (run.content_hash, run.facts, run.totals)).collect()
}

fn through_file<T>(text: &str, read: impl Fn(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("result"), text).unwrap();
    read(&folder.path().join("result"))
}

fn gpu_run() -> RawRun {
    let runtimes = vec!["MPI".to_owned(), "CUDA".to_owned()];
    let (format, duration_ns) = ("paraver".to_owned(), 1_000_003);
    let facts = Facts {
        format,
        runtimes,
        ranks: 2,
        threads: 1,
        host_threads: 2,
        streams: 6,
        devices: 2,
        nodes: 1,
        duration_ns,
        has_states: true,
        ..Facts::default()
    };
    let totals = Totals {
        runtime_ns: Some(1_000_003.0),
        useful_total_ns: Some(1_400_000.0),
        useful_avg_ns: Some(350_000.0),
        useful_max_ns: Some(600_000.0),
        outside_mpi_node_max_ns: Some(2_000_000.0 / 3.0),
        host_useful_ns: Some(400_000.0),
        host_useful_max_ns: Some(250_000.0),
        device_kernel_ns: Some(1_000_000.0),
        device_kernel_max_ns: Some(600_000.0),
        ..Totals::default()
    };
    RawRun { trace: "a \"b\"/gpu.prv".to_owned(), facts, totals }
}

#[test]
fn merged_json_keeps_its_order_and_the_identity_of_its_runs() {
    let runs = clean("merged_rawdata.json");
    let shapes: Vec<_> = runs
        .iter()
        .map(|run| format!("{} {} {}x{}", run.name, run.facts.model(), run.facts.ranks, run.facts.threads))
        .collect();
    assert_eq!(shapes, ["heat_4 MPI 4x1", "heat_2x4 MPI+OpenMP 2x4"]);
    let (mpi, hybrid) = (&runs[0].totals[0], &runs[1].totals[0]);
    assert_eq!(
        [mpi.runtime_ns, mpi.ideal_runtime_ns, mpi.useful_max_ns],
        [1_000_500.0, 900_250.0, 800_000.0].map(Some)
    );
    assert_eq!((mpi.omp_serial_ns, hybrid.omp_serial_ns, hybrid.useful_cycles), (None, Some(900e3), None));
    assert_eq!((runs[0].facts.no_replay.is_some(), runs[1].facts.no_replay.is_some()), (false, true));
    assert_eq!(results(clean("heat_4.rawdata.json"))[..], results(runs)[..1]);
}

#[test]
fn the_csv_gives_what_the_json_gives() {
    assert_eq!(clean("rawdata.csv")[1].name, "rawdata_8");
    assert_eq!(results(clean("rawdata.csv")), results(clean("merged_rawdata.json")));
    let old = clean("modelfactors.csv").remove(1);
    assert_eq!((old.facts.model().as_str(), old.facts.ranks, old.totals[0].cycles_time_ns), ("MPI", 2, Some(900e3)));
}

#[test]
fn a_spreadsheet_does_not_change_the_result() {
    let text = fs::read_to_string(fixture(FOLDER).join("rawdata.csv")).unwrap();
    let quoted = |separator: &str| {
        text.lines().map(|line| format!("\"{}\"\n", line.replace(';', &format!("\"{separator}\"")))).collect::<String>()
    };
    let saved = [
        text.replace(".00", "").replace('.', ","),
        text.replace("1000.50", "1000,5"),
        text.replace(';', "\t").replace("7800000.00", "7.8E+06"),
        text.replace("7800000.00", "7,800,000.00").replace('\n', ",\n"),
        quoted(",").replace('.', ",").replace("1000,50", "1.000,50"),
        format!("sep=;\nResults;;\n;;\n{}", text.replace('\n', ";;\r")),
        text.trim_end().to_owned(),
    ];
    for saved in saved {
        assert_eq!(results(through_file(&saved, read)), results(clean("rawdata.csv")), "{saved}");
    }
    let rounded = through_file(&text.replace("7800000.00", "7.8E+06"), read);
    assert_eq!(kinds(&rounded[0]), ["model_inferred", "rounded_values"]);

    let folder = copy(FOLDER);
    save_carelessly(folder.path());
    for name in ["rawdata.csv", "modelfactors.csv", "merged_rawdata.json"] {
        assert_eq!(results(read(&folder.path().join(name))), results(clean(name)));
    }
}

#[test]
fn faults_are_named() {
    let cases = [
        ("modelfactors.csv", "1000.00;600.00", "1000.00", "line 5: #Runtime (us): the row has 1 values"),
        ("modelfactors.csv", "600.00", "6oo", "expected a number, found \"6oo\""),
        ("modelfactors.csv", "1000.00;600.00", "1000,00;600.000", "decimal mark or a thousands separator"),
        ("modelfactors.csv", ";1;2", ";;2", "\"1000.00\" has no process count above it"),
        ("modelfactors.csv", "Number of processes", "Ranks", "with the header \"Number of processes\""),
        ("modelfactors.csv", "600.00", "NaN", "modelfactors_2: it has no runtime"),
        ("modelfactors.csv", "450.00", "-450.00", "useful_avg is negative"),
        ("modelfactors.csv", ";1;2", ";1;4000000000", &format!("limit of {MAX_THREADS}")),
        ("heat_4.rawdata.json", "\"trace_tasks\": 4", "\"trace_tasks\": 5", "4 processes cannot be 5 tasks"),
        ("merged_rawdata.json", "\"trace_list\"", "\"list\"", "neither a \"trace\" nor"),
    ];
    for (name, from, to, expected) in cases {
        let folder = copy(FOLDER);
        edit(&folder.path().join(name), from, to);
        let message = error(&folder.path().join(name));
        assert!(message.contains(expected), "{message}");
    }
    let ambiguous = through_file("Number of processes;1\n#Runtime (us);1,234\n", error);
    assert!(ambiguous.contains("decimal mark or a thousands separator"), "{ambiguous}");
}

#[test]
fn a_cut_off_csv_is_not_taken_for_whole() {
    let folder = copy(FOLDER);
    let path = folder.path().join("modelfactors.csv");
    cut_at(&path, "000.00");
    assert!(error(&path).contains("line 12: the file is cut off"));
    let run = crate::read_with(&path, &partial()).unwrap().remove(1);
    assert_eq!((run.facts.partial, run.totals[0].useful_cycles), (true, None));

    cut_at(&path, "#Runtime (us)");
    assert!(!Summaries.recognises(&path), "the rawdata.csv beside it has the same runs");
    fs::remove_file(folder.path().join("rawdata.csv")).unwrap();
    assert!(error(&path).contains("no raw rows"));
}

#[test]
fn written_json_reads_back_exactly() {
    let mut runs = read_raw(&fixture(FOLDER).join("merged_rawdata.json")).unwrap();
    runs.insert(0, gpu_run());
    let read_back = |text: String| through_file(&text, |path| read_raw(path).unwrap());
    assert_eq!(read_back(merged_json(&runs)), runs);
    assert_eq!(read_back(rawdata_json(&runs[0]))[..], runs[..1]);
    let imported = through_file(&rawdata_json(&runs[0]), read).remove(0);
    assert_eq!((imported.facts.format.as_str(), imported.facts.has_states), ("basicanalysis", false));
    assert_eq!(imported.content_hash, through_file(&merged_json(&runs), read)[0].content_hash);

    let twins = [runs[0].clone(), RawRun { trace: runs[0].trace.clone(), ..runs[1].clone() }];
    assert_eq!(
        read_back(merged_json(&twins)).into_iter().map(|run| run.totals).collect::<Vec<_>>(),
        twins.map(|run| run.totals)
    );
}

#[test]
fn edited_values_win_over_our_own_copy() {
    let text = rawdata_json(&gpu_run()).replace("\"useful_device\": 1000.0", "\"useful_device\": 1200.0");
    let run = through_file(&text, read).remove(0);
    assert_eq!((run.facts.model().as_str(), run.facts.host_threads, run.facts.streams), ("MPI+CUDA", 2, 6));
    assert_eq!((run.totals[0].useful_avg_ns, run.totals[0].useful_max_ns), (Some(400e3), Some(600e3)));
}

#[test]
fn written_csv_has_the_layout_and_reads_back() {
    let runs = read_raw(&fixture(FOLDER).join("merged_rawdata.json")).unwrap();
    let text = rawdata_csv(&runs);
    assert!(
        text.starts_with("Number of processes;4;8\n#Runtime (us);1000.50;600.00\n#Runtime (ideal);900.25;Non-Avail\n")
    );
    let content = |runs: Vec<RawRun>| runs.into_iter().map(|run| (run.facts, run.totals)).collect::<Vec<_>>();
    assert_eq!(content(through_file(&text, |path| read_raw(path).unwrap())), content(runs));
}

/// The expected percentages and frequencies are the file's own metric rows, which the reader does not use.
#[test]
fn public_modelfactors() {
    let Some(folder) = samples() else { return };
    let path = folder.join("extrae-mpi-epoch/modelfactors.csv");
    let (runs, text) = (read(&path), fs::read_to_string(&path).unwrap());
    assert_eq!(runs.iter().map(|run| run.facts.ranks).collect::<Vec<_>>(), [1, 2, 4, 8, 16]);
    let check = |label: &str, scale: f64, ratio: fn(&Totals) -> [Option<f64>; 2]| {
        let ratios = runs.iter().map(|run| ratio(&run.totals[0]).map(Option::unwrap));
        let cells: Vec<_> = ratios.map(|[above, below]| format!("{:.6}", scale * above / below)).collect();
        assert!(text.contains(&format!("{label};{}\n", cells.join(";"))), "{label}: {cells:?}");
    };
    check("Parallel efficiency", 100.0, |it| [it.useful_avg_ns, it.runtime_ns]);
    check("Load balance", 100.0, |it| [it.useful_avg_ns, it.useful_max_ns]);
    check("Average IPC", 1.0, |it| [it.useful_instructions, it.useful_cycles]);
    check("Average frequency (GHz)", 1.0, |it| [it.useful_cycles, it.cycles_time_ns]);
}
