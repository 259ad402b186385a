//! Tells apart the runs that share a name and a size, as those of a nightly job do.

use poplake_results::{RunResult, RunSummary};

use crate::naming::{abbreviated_commit, short_time};

/// For each run its date and commit, if another has its name and configuration; and its id, if those are shared too.
fn versions(runs: &[&RunResult]) -> Vec<Option<String>> {
    let stamps: Vec<String> = runs.iter().map(|result| stamp(&result.run)).collect();
    let version = |(own, stamp): (&&RunResult, &String)| {
        let is_namesake =
            |other: &RunSummary| other.name == own.run.name && other.configuration == own.run.configuration;
        let namesakes: Vec<&String> =
            runs.iter().zip(&stamps).filter(|(other, _)| is_namesake(&other.run)).map(|(_, stamp)| stamp).collect();
        let is_repeat = namesakes.iter().filter(|other| **other == stamp).count() > 1;
        (namesakes.len() > 1).then(|| if is_repeat { format!("{stamp} {}", own.run.run_id) } else { stamp.clone() })
    };
    runs.iter().zip(&stamps).map(version).collect()
}

/// Each run's name, with its version if it needs one.
pub fn distinct_names(runs: &[&RunResult]) -> Vec<String> {
    let name = |(result, version): (&&RunResult, Option<String>)| match version {
        Some(version) => format!("{}, {version}", result.run.name),
        None => result.run.name.clone(),
    };
    runs.iter().zip(versions(runs)).map(name).collect()
}

fn stamp(run: &RunSummary) -> String {
    let time = short_time(&run.time);
    match run.labels.get("commit") {
        Some(commit) => format!("{time} {}", abbreviated_commit(commit)),
        None => time,
    }
}
