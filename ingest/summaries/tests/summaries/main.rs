mod basicanalysis;
#[path = "../../../profiles/tests/support/mod.rs"]
mod support;
mod talp;

use std::path::Path;

use poplake_model::Run;
use poplake_model::input::ReadOptions;
use poplake_summaries::recognises;

fn read(path: &Path) -> Vec<Run> {
    assert!(recognises(path));
    poplake_summaries::read(path, &ReadOptions::default()).unwrap()
}

fn error(path: &Path) -> String {
    assert!(recognises(path));
    poplake_summaries::read(path, &ReadOptions::default()).unwrap_err().to_string()
}

#[test]
fn other_files_are_not_recognised() {
    for name in ["other/talp", "other/maqao/shared/run_0/local_vars.csv", "other/projections/ring.sts", "absent.json"] {
        assert!(!recognises(&support::fixture(name)), "{name}");
    }
}

#[test]
fn any_damage_gives_an_error_or_finite_totals() {
    for name in ["other/talp", "other/basicanalysis"] {
        support::mutate(name, 400, |_, file| {
            let Ok(runs) = poplake_summaries::read(file, &support::partial()) else { return false };
            for run in runs {
                assert_eq!(run.threads.len(), run.facts.processes() as usize);
                assert!(run.totals[0].useful_avg_ns.is_none_or(f64::is_finite));
            }
            recognises(file)
        });
    }
}
