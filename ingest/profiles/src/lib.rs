//! Reads TAU profiles and MAQAO ONE View experiments: time per function and thread, without a timeline.

mod folder;
mod maqao;
mod tau;
mod usage;

use std::path::Path;

use poplake_model::input::ReadOptions;
use poplake_model::{CUT_OFF, Result, Run};

/// Whether `path` is a TAU folder, one of its profiles, or a MAQAO experiment folder.
pub fn recognises(path: &Path) -> bool {
    maqao::recognises(path) || tau::recognises(path)
}

/// Reads one run, or each run of a MAQAO experiment that has several.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    let mut runs = if maqao::recognises(path) { maqao::read(path, options)? } else { vec![tau::read(path, options)?] };
    for run in &mut runs {
        run.facts.partial = run.diagnostics.count(&CUT_OFF) > 0;
        run.facts.no_replay = Some("a profile has no timeline to replay".to_owned());
    }
    Ok(runs)
}
