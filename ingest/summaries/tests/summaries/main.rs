mod basicanalysis;
#[path = "../../../profiles/tests/profiles/support.rs"]
mod support;
mod talp;

use std::path::Path;

use poplake_model::{MemorySink, ReadOptions, Reader, Result, Run};
use poplake_summaries::Summaries;

fn read_with(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    Summaries.read(path, options, &MemorySink::default())
}

fn read(path: &Path) -> Vec<Run> {
    assert!(Summaries.recognises(path));
    read_with(path, &ReadOptions::default()).unwrap()
}

fn error(path: &Path) -> String {
    assert!(Summaries.recognises(path));
    read_with(path, &ReadOptions::default()).unwrap_err().to_string()
}

#[test]
fn other_files_are_not_recognised() {
    for name in ["other/talp", "other/maqao/shared/run_0/local_vars.csv", "other/projections/ring.sts", "absent.json"] {
        assert!(!Summaries.recognises(&support::fixture(name)), "{name}");
    }
}

#[test]
fn any_damage_gives_an_error_or_finite_totals() {
    for name in ["other/talp", "other/basicanalysis", "field/talp-csv", "field/talp-partial-output"] {
        support::mutate(name, 400, |_, file| {
            let Ok(runs) = read_with(file, &support::partial()) else { return false };
            for run in runs {
                assert_eq!(run.threads.len(), run.facts.processes() as usize);
                assert!(run.totals[0].useful_avg_ns.is_none_or(f64::is_finite));
            }
            Summaries.recognises(file)
        });
    }
}
