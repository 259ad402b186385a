//! Standard output and standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{Error, Event, Listener, Result};

/// Ends the text with a line break. A reader that has gone is no failure, and must not hide the command's status.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    let text = text.as_ref();
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let mut out = std::io::stdout().lock();
    match write!(out, "{text}{ending}").and_then(|()| out.flush()).map_err(Error::output) {
        Err(Error::ClosedOutput) => Ok(()),
        outcome => outcome,
    }
}

/// A line on stderr. Names from traces may hold escape sequences, which must not reach the terminal.
pub fn say(line: impl Display) {
    let line = line.to_string().replace(|c: char| c.is_control() && c != '\n', "?");
    // There is nowhere left to report a failure to.
    writeln!(std::io::stderr(), "{line}").ok();
}

pub fn warn(message: impl Display) {
    say(format!("warning: {message}"));
}

/// Shows the verbs' events on stderr.
pub fn listener() -> Listener {
    let bar = Mutex::new(None);
    Listener::new(move |event| match event {
        Event::Warning(message) => warn(message),
        Event::Failure(error) => say(format!("error: {error}")),
        Event::Progress { read_bytes, total_bytes, .. } => {
            show_progress(&mut bar.lock().unwrap_or_else(PoisonError::into_inner), read_bytes, total_bytes);
        }
    })
}

/// The bar draws only on a terminal.
fn show_progress(bar: &mut Option<ProgressBar>, read_bytes: u64, total_bytes: u64) {
    if read_bytes < total_bytes {
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta}").expect("a valid template");
        bar.get_or_insert_with(|| ProgressBar::new(total_bytes).with_style(style)).set_position(read_bytes);
    } else if let Some(bar) = bar.take() {
        bar.finish_and_clear();
    }
}

/// Whether to colour stdout, and its width.
pub fn terminal() -> (bool, usize) {
    const WIDTH_OF_PIPE: usize = 200;
    if !std::io::stdout().is_terminal() {
        return (false, WIDTH_OF_PIPE);
    }
    let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    (wants_colour, terminal_size::terminal_size().map_or(WIDTH_OF_PIPE, |(width, _)| width.0.into()))
}

/// "1 run" or "3 runs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
