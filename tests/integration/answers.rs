//! The numbers of the reference tools, and series built from them.

use crate::support::*;

#[test]
fn every_answer_holds() {
    for folder in ["recorded", "quirks"] {
        let answers: Vec<_> = csv::Reader::from_path(trace(&format!("{folder}/answers.csv")))
            .unwrap()
            .records()
            .map(Result::unwrap)
            .collect();
        let sandbox = Sandbox::new();
        let mut paths: Vec<_> = answers.iter().map(|answer| trace(&format!("{folder}/{}", &answer[0]))).collect();
        paths.dedup();
        // Some quirks differ in their labels only, which makes them one run.
        let ingested = sandbox.ok(&[vec!["ingest"], paths.iter().map(String::as_str).collect()].concat());
        let ids: Vec<_> = ingested
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|word| word.len() == 12 && word.starts_with('r'))
            .collect();
        assert_eq!(ids.len(), paths.len());
        let rows = sandbox.sql("SELECT run_id, metric, value FROM run_metrics");
        // A run by itself has its parallel efficiency as its global efficiency.
        for answer in &answers {
            let id = ids[paths.iter().position(|path| path.ends_with(&format!("/{}", &answer[0]))).unwrap()];
            let metric = answer[1].replace("global_efficiency", "parallel_efficiency");
            let got = rows
                .iter()
                .find(|row| row["run_id"] == id && row["metric"] == metric)
                .and_then(|row| row["value"].as_f64());
            let (wanted, tolerance) = (answer[2].parse::<f64>().ok(), answer[3].parse().unwrap_or(0.0));
            assert!(
                got.zip(wanted).map_or(got == wanted, |(got, wanted)| (got - wanted).abs() <= tolerance * wanted),
                "{answer:?}: {got:?}"
            );
        }
    }
}

#[test]
fn series_match_basicanalysis() {
    let mut expected = csv::Reader::from_path(trace("recorded/expected.csv")).unwrap();
    let expected: Vec<_> = expected.records().map(Result::unwrap).filter(|row| &row[1] == "modelfactors").collect();
    for (folder, scaling) in [("stencil_strong", "Strong"), ("stencil_weak", "Weak")] {
        let sandbox = Sandbox::new();
        assert!(
            sandbox
                .ok(&["analyze", &trace(&format!("recorded/{folder}"))])
                .contains(&format!("{scaling} scaling (detected)"))
        );
        assert_eq!(sandbox.read("report/metrics.csv"), sandbox.ok(&["metrics", "--format", "csv"]));
        let mut compared = 0;
        for (name, metrics) in sandbox.metrics(&[]) {
            for row in expected.iter().filter(|row| {
                row[0].contains(&format!("{name}.")) && (row[2].contains("scalability") || row[2].contains("global"))
            }) {
                let metric = row[2].to_lowercase().replace(' ', "_");
                assert!((100.0 * value(&metrics, &metric) - row[3].parse::<f64>().unwrap()).abs() < 0.01, "{row:?}");
                compared += 1;
            }
        }
        assert!(compared >= 12, "{compared}");
    }
}

#[test]
fn workloads_and_the_reference_run_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[
        "ingest",
        &barrier_trace(&sandbox, "small", [100, 100]),
        &barrier_trace(&sandbox, "large", [700, 700]),
    ]);
    let large = &sandbox.metrics(&["--run", "small", "--run", "large", "--workload", "1,8"])["large"];
    assert_close(value(large, "computation_scalability"), 8.0 * 400.0 / 1600.0);
    assert_close(value(large, "speedup"), 8.0 * 210.0 / 810.0);
    assert_close(value(&sandbox.metrics(&["--reference", "large"])["small"], "speedup"), 810.0 / 210.0);
    sandbox.fails(&["metrics", "--workload", "1,2,3"], 2, &["3 values", "2 runs"]);
}

#[test]
fn a_missing_metric_says_why() {
    let sandbox = Sandbox::new();
    let inputs = ["recorded/burst", "recorded/no_counters", "quirks/mpi-beside-hybrid"].map(trace);
    sandbox.ok(&["ingest", &inputs[0], &inputs[1], &inputs[2]]);
    let why = |runs: &[&str], metric: &str| {
        sandbox.metrics(&runs.iter().flat_map(|run| ["--run", run]).collect::<Vec<_>>())[runs[0]][metric].clone()
    };
    assert!(matches!(why(&["burst_4"], "transfer_efficiency"), (None, note) if note.contains("burst")));
    assert!(matches!(why(&["no_counters_4"], "ipc"), (None, note) if note.contains("no hardware counters")));
    assert!(matches!(why(&["no_counters_4"], "speedup"), (None, note) if note.contains("one run only")));
    assert!(
        matches!(why(&["hybrid_2x2", "mpi_2x1"], "global_efficiency"), (None, note) if note.contains("different models"))
    );
    assert_close(why(&["hybrid_2x2", "mpi_2x1"], "speedup").0.unwrap(), 1000.0 / 600.0);
}

#[test]
fn doubtful_counters_and_lost_messages_raise_warnings() {
    let sandbox = Sandbox::new();
    let warnings = |path: &str| sandbox.run(&["ingest", path]).stderr;
    assert!(warnings(&trace("quirks/implausible-counters")).contains("implausible IPC, up to 32"));
    assert!(warnings(&trace("quirks/unmatched-message")).contains("2 send or receive calls have no message record"));
    let one_sided = sandbox.read(&barrier_trace(&sandbox, "t", [100, 200])) + "2:1:1:1:1:310:42000050:5:42000059:5\n";
    assert!(warnings(&sandbox.write("t.prv", one_sided)).contains("only 1 of 2 running threads"));
}

#[test]
fn other_tools_results_work_in_every_command() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["analyze", &trace("other"), &trace("quirks/projections-flush")]);
    let rows = sandbox.sql("SELECT DISTINCT format FROM runs JOIN run_metrics USING (run_id) WHERE metric = 'parallel_efficiency' AND value > 0 ORDER BY 1");
    assert_eq!(
        rows.iter().map(|row| row["format"].as_str().unwrap()).collect::<Vec<_>>(),
        ["basicanalysis", "maqao", "projections", "talp", "tau"]
    );
    let ids = sandbox.sql("SELECT run_id FROM runs ORDER BY format");
    sandbox.ok(&["diff", ids[0]["run_id"].as_str().unwrap(), ids[ids.len() - 1]["run_id"].as_str().unwrap()]);
    sandbox.ok(&["history", "--out", "site"]);
}
