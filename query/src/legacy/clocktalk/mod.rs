//! A replayed run as ClockTalk sees it.

mod monitors;
mod profile;
mod run;
mod summary;

pub use monitors::{event_monitor, window_monitor};
pub use profile::profile;
pub use run::RankRun;
pub use summary::summary;
