//! Results go to stdout or to files; everything else goes to stderr.

mod files;
mod table;

use std::fmt::Display;
use std::io::{IsTerminal, Write};

pub use files::{Draft, publish};
use poplake_lake::Entry;
pub use table::{csv_text, readable_table, table};

use crate::failure::Result;

pub fn print(text: impl AsRef<str>) -> Result<()> {
    let (text, mut out) = (text.as_ref(), std::io::stdout().lock());
    out.write_all(text.as_bytes())?;
    if !text.is_empty() && !text.ends_with('\n') {
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

/// A line on stderr. Names from traces may hold escape sequences, which must not reach the terminal.
pub fn say(line: impl Display) {
    let line: String = line.to_string().chars().map(|c| if c.is_control() && c != '\n' { '?' } else { c }).collect();
    // There is nowhere left to report a failure to.
    writeln!(std::io::stderr(), "{line}").ok();
}

pub fn warn(message: impl Display) {
    say(format!("warning: {message}"));
}

/// For results that have no place for a note of their own.
pub fn warn_if_partial(entry: &Entry) {
    if entry.manifest.facts.partial {
        warn(format!("{} is partial: its input was cut off", entry.manifest.name));
    }
}

/// Whether to colour stdout, and its width.
pub fn terminal() -> (bool, usize) {
    let is_terminal = std::io::stdout().is_terminal();
    let width = terminal_size::terminal_size().filter(|_| is_terminal).map_or(200, |(width, _)| width.0.into());
    (is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()), width)
}
