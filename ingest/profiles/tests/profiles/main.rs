mod maqao;
mod support;
mod tau;

use std::path::Path;

use poplake_model::{MemorySink, ReadOptions, Reader, Result, Run};
use poplake_profiles::Profiles;
use support::{copy, fixture, mutate, partial, save_carelessly};

fn read_all(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    Profiles.read(path, options, &MemorySink::default())
}

fn read(path: &Path) -> Run {
    assert!(Profiles.recognises(path));
    read_all(path, &ReadOptions::default()).unwrap().remove(0)
}

fn error(path: &Path) -> String {
    assert!(Profiles.recognises(path));
    read_all(path, &ReadOptions::default()).unwrap_err().to_string()
}

/// Runtime, and the total and the largest useful time.
fn times(run: &Run, unit_ns: f64) -> [f64; 3] {
    let totals = &run.totals[0];
    [totals.runtime_ns, totals.useful_total_ns, totals.useful_max_ns].map(|ns| ns.unwrap().round() / unit_ns)
}

#[test]
fn files_saved_by_an_editor_give_the_same_result() {
    for name in ["other/tau", "other/tau-multi", "other/maqao"] {
        let folder = copy(name);
        save_carelessly(folder.path());
        let (saved, clean) = (read(folder.path()), read(&fixture(name)));
        assert_eq!(
            (saved.facts, saved.totals, saved.profile, saved.hints),
            (clean.facts, clean.totals, clean.profile, clean.hints)
        );
    }
}

#[test]
fn other_folders_are_not_recognised() {
    for name in ["other", "other/projections", "other/maqao/shared", "other/talp/mpi.json", "absent"] {
        assert!(!Profiles.recognises(&fixture(name)), "{name}");
    }
}

#[test]
fn any_damage_gives_an_error_or_finite_totals() {
    for name in ["other/tau", "other/tau-multi", "other/maqao"] {
        mutate(name, 200, |folder, _| {
            let Ok(runs) = read_all(folder, &partial()) else { return false };
            assert!(runs[0].totals[0].useful_avg_ns.is_none_or(|ns| ns.is_finite() && ns >= 0.0));
            true
        });
    }
}
