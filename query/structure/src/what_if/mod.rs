//! Takes the gains of findings from replays of the mended program, since what is off the critical path gains nothing.
//!
//! The rules say which ranks would compute for how much less or more without a cause: its [`Remedy`]. `spells` finds
//! where in the run that would be, and the replay says what it saves.

mod growth;
mod remedy;
mod savings;
mod spells;
mod trials;

pub use growth::{SpeedUp, SpeedUps};
pub use remedy::{Cut, Remedy};
pub use trials::Trials;

use crate::trace::Subject;

/// A replay follows the ranks' first threads. It knows no devices, and one rank has nobody to wait for.
fn is_worth_replaying(subject: &Subject) -> bool {
    subject.is_replayed && subject.uses_mpi && subject.streams().is_empty() && subject.first_threads().len() > 1
}
