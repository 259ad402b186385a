//! What it takes to have the real Dimemas simulate a run on an ideal network.

use std::fmt::Write;

use poplake_model::Facts;

/// A machine file with a node for each rank, and no costs.
pub fn ideal_machine(facts: &Facts) -> String {
    let nodes = facts.ranks;
    let processors = facts.threads + facts.streams;
    let mut text = format!(
        "#DIMEMAS_CONFIGURATION\n\
        \"wide area network information\" {{\"\", 1, 0, 4, 0.0, 0.0, 1}};;\n\
        \"environment information\" {{\"\", 0, \"\", {nodes}, 0.0, 0, 1}};;\n\
        \"multi node information\" {{0, {nodes}, \"ideal\", {processors}, 1.0, 0.0, 0.0, 0, 1, 0, 0.0, 1, 1, 0.0}};;\n"
    );
    // Dimemas wants a device for each stream, and any rank may have all of the run's.
    let devices = facts.streams;
    for node in (0..nodes).filter(|_| devices > 0) {
        writeln!(text, "\"accelerator node information\" {{{node}, {devices}, 0.0, 0.0, 0.0, 0, 1.0}};;").ok();
    }
    text + "\"predefined mapping information\" {\"\", \"1 TASKS_PER_NODE\"};;\n\
        \"configuration files\" {\"\", \"\", \"\", \"\"};;\n"
}

/// The flags that make Dimemas follow each task's first thread alone, as the replay does.
pub fn flags(facts: &Facts, eager_limit: u64) -> Vec<String> {
    let mut flags = vec!["-S".to_owned(), eager_limit.to_string()];
    for (runtime, flag) in [("OpenMP", "--disable-openmp"), ("CUDA", "--disable-cuda")] {
        if facts.uses(runtime) {
            flags.push(flag.to_owned());
        }
    }
    flags
}

/// The line of Dimemas's output which shows that it got stuck. It only warns, and exits with 0.
///
/// It also warns of a pending collective whenever a communicator's last was a reduction, but then of 0 tasks in it.
pub fn sign_of_deadlock(output: &str) -> Option<&str> {
    output.lines().map(str::trim).find(|line| {
        let line = line.to_lowercase();
        let holds_tasks = line.ends_with(" tasks involved") && !line.ends_with(" 0 tasks involved");
        holds_tasks || ["deadlock", "blocked", "waiting to recv"].iter().any(|sign| line.contains(sign))
    })
}
