//! The stand-ins for BasicAnalysis and ClockTalk.

mod basicanalysis;
mod clocktalk;
mod io_tables;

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

fn worked(name: &str) -> String {
    trace(&format!("worked/{name}.prv"))
}

fn known_answer(trace: &str, metric: &str) -> f64 {
    let (answers, key) = (std::fs::read_to_string(recorded("answers.csv")).unwrap(), format!("{trace},{metric},"));
    let rest = answers.lines().find_map(|line| line.strip_prefix(&key)).unwrap_or_else(|| panic!("no answer {key}"));
    rest.split(',').next().unwrap().parse().unwrap()
}

#[test]
fn a_link_acts_as_the_tool_that_it_is_named_after() {
    let folder = folder();
    let link = |name| {
        std::os::unix::fs::symlink(BINARY, folder.path(name)).unwrap();
        folder.path(name)
    };
    assert_eq!(outcome(folder.program(link("clocktalk")).args(["-XE1", "late.prv"])).stdout, SHORT_FORM);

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
