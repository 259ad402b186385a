//! Which arguments are traces.

use std::path::Path;

use super::console::Console;
use super::flags::Flags;
use crate::{Error, Result};

pub const TRACES: &str = "Paraver traces; arguments that do not end in .prv or .prv.gz are skipped";
const MIB: f64 = (1 << 20) as f64;

/// The arguments that BasicAnalysis would read, so that `modelfactors *` works.
pub fn usable_traces(arguments: Vec<String>, flags: &Flags, console: &mut Console) -> Result<Vec<String>> {
    let mut traces = Vec::new();
    for argument in arguments {
        let mib = std::fs::metadata(&argument).map_or(0.0, |metadata| metadata.len() as f64 / MIB);
        if !poplake_paraver::has_trace_name(Path::new(&argument)) {
            console.note(format!("{argument} is skipped: its name does not end in .prv or .prv.gz"));
        } else if let Some(limit) = flags.max_trace_size.filter(|limit| mib >= *limit) {
            console.note(format!("{argument} is skipped: it is not below the {limit} MiB of -ms"));
        } else {
            traces.push(argument);
        }
    }
    if traces.is_empty() { Err(Error::usage("no trace is left to analyse")) } else { Ok(traces) }
}
