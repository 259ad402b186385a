//! Reads TAU profiles and MAQAO ONE View experiments: time per function and thread, without a timeline.
//! A private part of poplake, whose interface is not promised.

mod folder;
mod maqao;
mod tau;
mod usage;

use std::path::Path;

use poplake_model::{CUT_OFF, Content, ReadOptions, Reader, Result, Run, Sink};

/// An input is a TAU folder, one of its profiles, or a MAQAO experiment folder.
pub struct Profiles;

impl Reader for Profiles {
    fn content(&self) -> Content {
        Content::Profile
    }

    fn recognises(&self, path: &Path) -> bool {
        maqao::recognises(path) || tau::recognises(path)
    }

    fn read(&self, input: &Path, options: &ReadOptions, _: &dyn Sink) -> Result<Vec<Run>> {
        let mut runs =
            if maqao::recognises(input) { maqao::read(input, options)? } else { vec![tau::read(input, options)?] };
        for run in &mut runs {
            run.facts.partial = run.diagnostics.count(&CUT_OFF) > 0;
            run.facts.no_replay = Some("a profile has no timeline to replay".to_owned());
        }
        Ok(runs)
    }

    fn includes(&self, input: &Path, other: &Path) -> bool {
        tau::includes(input, other) || (other.starts_with(input) && maqao::recognises(input))
    }
}
