//! Findings in words.

mod evidence;
mod headline;
mod location;

pub use evidence::evidence;
pub use headline::{headline, metric};
pub use location::location;
