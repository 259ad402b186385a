//! Takes the gains of findings from replays of the mended program, since what is off the critical path gains nothing.
//!
//! The rules say which ranks would compute for how much less or more without a cause: its remedy. `spells` finds
//! where in the run that would be, and the replay says what it saves.

mod growth;
mod sample;
mod savings;
mod schedule;
mod spells;
mod trials;

pub use growth::{SpeedUp, SpeedUps};
pub use sample::{MOST_BURSTS, Sample};
pub use trials::Trials;
