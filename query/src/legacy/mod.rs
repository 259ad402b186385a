//! What the stand-ins for BasicAnalysis and ClockTalk need beside a study. Their SQL is in `sql/legacy`.

pub mod clocktalk;
mod io;

pub use io::io_breakdown;
