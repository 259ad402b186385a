//! What the doors share to show results. Results go to stdout or to files; everything else goes to stderr.

mod console;
mod files;
pub mod parts;
pub mod runs;
mod table;

pub use console::{counted, listener, print, say, terminal, warn};
pub use files::{Draft, publish, publish_site};
pub use table::{ListFormat, TableFormat, readable_table, table};
