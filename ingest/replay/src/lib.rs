//! Replays MPI calls on an ideal or a modelled network. A private part of poplake, with no promised interface.
//!
//! Each task keeps one clock. Time between calls is copied, and a call may not end before certain other calls have
//! begun. A [`ProgramBuilder`] takes a run's calls and messages and links them into a [`Graph`] of those
//! dependences, which can be run any number of times. A run costs time linear in calls and messages, and its result
//! does not depend on how tasks are numbered.
//!
//! Tasks count from 1 in all that is public, as in the lake, and from 0 inside.

mod builder;
pub mod dimemas;
mod link;
mod machine;
mod pace;
mod program;
mod recorder;
mod rules;
mod run;
mod simulation;
#[cfg(test)]
mod tests;
mod timeline;
mod what_if;

pub use builder::{ProgramBuilder, TooLarge};
pub use link::graph::{DEFAULT_EAGER_LIMIT, Graph};
pub use machine::hardware::Machine;
pub use machine::placement::PlacementError;
pub use machine::settings::Settings;
pub use pace::Change;
pub use recorder::{Recorder, Recording, is_skipped, skip};
pub use run::replay::Replay;
pub use timeline::Timeline;
pub use what_if::combine::combine;
pub use what_if::fit::Fit;
pub use what_if::predictor::{Predictor, Scenario};
pub use what_if::remedy::{Burst, Remedy};
pub use what_if::sweep::{Curve, Sweeps};
