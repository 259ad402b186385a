//! What the stand-ins for BasicAnalysis and ClockTalk show beside a study.

mod clocktalk;
mod io;

pub use clocktalk::*;
pub use io::*;
