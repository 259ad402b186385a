//! Prints, and keeps a copy for the log file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use poplake_results::Study;

use super::flags::Flags;
use crate::cli::compat::file::write;
use crate::output::{print, say};
use crate::{Error, Result};

pub const LOG: &str = "basicanalysis.log";

pub struct Console {
    log: Option<PathBuf>,
    lines: Vec<String>,
}

impl Console {
    pub fn new(flags: &Flags, default_log: Option<&str>) -> Self {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").or_else(|_| std::env::var("HOSTNAME"));
        let command: Vec<_> = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let mut console = Self {
            log: flags.output.clone().or(default_log.map(Into::into)).filter(|_| !flags.no_log),
            lines: vec![
                format!("Version: poplake {}", env!("CARGO_PKG_VERSION")),
                format!("Date: {}", chrono::Utc::now().format("%Y-%m-%d %H:%M:%S UTC")),
                format!("Host: {}", host.as_deref().map_or("unknown", str::trim)),
                format!("Directory: {}", std::env::current_dir().as_deref().unwrap_or(Path::new("unknown")).display()),
                format!("Command: {}\n", command.join(" ")),
            ],
        };
        flags.idle.given().for_each(|(flag, reason)| console.has_no_effect(flag, reason));
        console
    }

    pub fn has_no_effect(&mut self, flag: &str, reason: &str) {
        self.note(format!("{flag} has no effect: {reason}"));
    }

    pub fn note(&mut self, message: impl Display) {
        let line = format!("note: {message}");
        say(&line);
        self.lines.push(line);
    }

    /// Logs the failures that have been printed already.
    pub fn copy_failures(&mut self, failures: &[Error]) {
        self.lines.extend(failures.iter().map(|failure| format!("error: {failure}")));
    }

    /// Logs the warnings that have been printed already.
    pub fn copy_warnings(&mut self, study: &Study) {
        for result in &study.runs {
            let warnings = result.health.iter().filter(|health| health.is_warning);
            self.lines.extend(warnings.map(|health| format!("warning: {}: {}", result.run.name, health.message)));
        }
        self.lines.extend(study.series.iter().filter_map(|series| Some(format!("warning: {}", series.note.as_ref()?))));
    }

    /// Writes the log, then prints the results.
    pub fn finish(mut self, results: &str) -> Result<()> {
        self.lines.push(results.to_owned());
        let logged = self.log.map_or(Ok(()), |path| write(&path, &self.lines.join("\n")));
        let printed = print(results);
        logged.and(printed)
    }
}
