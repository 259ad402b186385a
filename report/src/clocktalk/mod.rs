//! ClockTalk's layouts: its two output forms, its profile and its monitors.

mod monitors;
mod profile;
mod summary;

pub use monitors::{event_monitor, window_monitor};
pub use profile::profile;
pub use summary::{long_form, short_form};
