//! Dimemas's machine files: how they are read, and what is predicted on them.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use poplake_model::{Batch, MemoryBudget, ReadOptions, Reader, Result, Sink, Thread};
use poplake_paraver::Paraver;
use poplake_replay::{DEFAULT_EAGER_LIMIT, Graph, Machine, Predictor, ProgramBuilder, Scenario};
use rstest::rstest;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(path)
}

struct Collector(Mutex<ProgramBuilder>);

impl Sink for Collector {
    fn write(&self, threads: &[Thread], batch: Batch<'_>) -> Result<()> {
        match batch {
            Batch::Calls(calls, dictionary) => self.0.lock().unwrap().add_calls(threads, calls, dictionary),
            Batch::Messages(messages) => self.0.lock().unwrap().add_messages(threads, messages),
            _ => {}
        }
        Ok(())
    }

    fn restart(&self) -> Result<()> {
        *self.0.lock().unwrap() = ProgramBuilder::new(&MemoryBudget::default());
        Ok(())
    }
}

fn graph(trace: &str) -> Graph {
    let collector = Collector(Mutex::new(ProgramBuilder::new(&MemoryBudget::default())));
    let runs = Paraver.read(&fixture("traces").join(trace), &ReadOptions::default(), &collector).unwrap();
    collector.0.into_inner().unwrap().link(&runs[0], DEFAULT_EAGER_LIMIT).unwrap()
}

fn fat_nodes() -> String {
    std::fs::read_to_string(fixture("machines/fat-nodes.cfg")).unwrap()
}

fn read(text: &str) -> Result<Machine> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.cfg"), text).unwrap();
    std::fs::write(folder.path().join("round-robin"), "Policy: RR\n").unwrap();
    Machine::read(&folder.path().join("m.cfg"))
}

#[test]
fn predictions_are_within_a_quarter_percent_of_dimemas() {
    let answers = std::fs::read_to_string(fixture("machines/answers.csv")).unwrap();
    let rows: Vec<Vec<&str>> = answers.lines().skip(1).map(|line| line.split(',').collect()).collect();
    assert!(rows.len() >= 39);
    for rows in rows.chunk_by(|row, next| row[0] == next[0]) {
        let graph = graph(rows[0][0]);
        let predictor = Predictor::new(&graph);
        for row in rows {
            let machine = Machine::read(&fixture("machines").join(row[1])).unwrap();
            let predicted_ns = predictor.runtime_ns(&Scenario { machine: Some(&machine), ..Scenario::default() }, &[]);
            let error = predicted_ns.unwrap() as f64 / row[2].parse::<f64>().unwrap() - 1.0;
            assert!(error.abs() < 0.0025, "{row:?} is off by {error}");
        }
    }
}

#[rstest]
#[case::windows_line_ends("\n", "\r\n")]
#[case::no_spaces(", ", ",")]
#[case::a_field_on_each_line(", ", ",\n\t")]
#[case::one_semicolon(";;", ";")]
#[case::comments(";;\n", ";; // a remark\n/* a \"record\" {1, 2};;\n*/\n")]
#[case::a_title("#DIMEMAS", "Our cluster\n\n#DIMEMAS")]
#[case::capitals("multi node", "Multi  Node")]
#[case::no_trace_name("{\"\", \"4 TASKS", "{\"4 tasks")]
#[case::exponents("0.000002000", "2E-6")]
fn a_file_as_people_save_it_reads_the_same(#[case] from: &str, #[case] to: &str) {
    assert!(fat_nodes().contains(from));
    assert_eq!(read(&fat_nodes().replace(from, to)).unwrap(), read(&fat_nodes()).unwrap());
}

#[rstest]
#[case("{\"\", 1, 0, 4", "{\"\", 2, 0, 4", "line 2: the replay does not model several machines")]
#[case("{\"\", 1, 0, 4", "{\"\", 1, 3, 4", "does not model dedicated connections")]
#[case("\"configuration files\" {\"\"", "\"configuration files\" {\"boost\"", "does not model scheduling policies")]
#[case("\"\", \"\"};;", "\"\", \"random.cfg\"};;", "does not model random latencies")]
#[case(
    "\"\", \"\"};;",
    "\"round-robin\", \"\"};;",
    "round-robin, line 1: the replay does not model the communication policy RR"
)]
#[case("\"\", \"\"};;", "\"absent\", \"\"};;", "absent: ")]
#[case("\"configuration files\"", "\"modules information\"", "does not model \"modules information\"")]
#[case("\"configuration files\"", "\"accelerator node information\"", "does not model \"accelerator node")]
#[case("\"configuration files\"", "\"cooling\"", "line 6: \"cooling\" is not a record")]
#[case("4, 1.0,", "4, -1.0,", "does not model bursts of a fixed length")]
#[case("100.0", "100,5", "has 8 fields in place of 7")]
#[case("100.0", "100 MB/s", "line 3: the bandwidth between nodes must be a number")]
#[case("{0, 64,", "{0, 8,", "has 64 nodes, but 8 are described")]
#[case("4 TASKS", "0 TASKS", "the mapping must be")]
#[case("\"\", \"\"};;", "\"\", \"\"", "but found the end of the file")]
fn what_cannot_be_honoured_is_named(#[case] from: &str, #[case] to: &str, #[case] expected: &str) {
    assert!(fat_nodes().contains(from));
    let message = read(&fat_nodes().replace(from, to)).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_machine_too_small_for_the_run_is_refused() {
    let machine = read(&fat_nodes().replace("64", "1")).unwrap();
    let graph = graph("recorded/stencil_strong/stencil_strong_8.prv.gz");
    let refusal = Predictor::new(&graph).runtime_ns(&Scenario { machine: Some(&machine), ..Scenario::default() }, &[]);
    assert_eq!(
        refusal.unwrap_err().to_string(),
        "rank 4 would run on node 1, counted from 0, but the machine has 1 nodes"
    );
}
