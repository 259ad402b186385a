//! Reads Paraver traces.
//!
//! Bytes become slabs of whole lines (`slabs`), slabs become records (`parse`), and each task's records become
//! changes for a flattener (`shard`). Slabs are parsed in chunks and flattened in shards of tasks, on all cores
//! (`pipeline`). A trace is read again if a guess about it proves wrong (`passes`): for one, through `sort` if its
//! records are not in time order within a task.

mod anomalies;
mod buffers;
mod companions;
mod conclude;
mod event_map;
mod foreign;
mod header;
mod health;
mod labels;
mod layout;
mod meanings;
mod names;
mod parse;
mod passes;
mod pipeline;
mod record;
mod row_file;
mod setting;
mod shard;
mod slabs;
mod sort;
mod stop;
mod survey;
mod task_runtime;
#[cfg(test)]
mod tests;
mod value_names;

use std::path::Path;

use poplake_model::{Content, ReadOptions, Reader, Result, Run, Sink, input};

pub use buffers::Buffers;
use companions::Companions;
pub use event_map::EventMap;

/// The reader of `.prv` files. It also says best what is wrong with a file that no reader recognises.
pub struct Paraver;

impl Reader for Paraver {
    fn content(&self) -> Content {
        Content::Trace
    }

    fn recognises(&self, path: &Path) -> bool {
        let is_header = |start: String| input::starts_like(start.trim_start(), "#paraver");
        (has_trace_name(path) && !path.is_dir()) || input::peek(path, 64).is_ok_and(is_header)
    }

    fn read(&self, input: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Vec<Run>> {
        Ok(vec![read_with(Buffers::fitting(options), input, options, sink)?])
    }

    fn run_name(&self, input: &Path) -> Option<String> {
        input::stem(input, ".prv")
    }

    fn includes(&self, input: &Path, other: &Path) -> bool {
        let name = self.run_name(input);
        let is_companion = |extension| name.is_some() && input::stem(other, extension) == name;
        other == input || (other.parent() == input.parent() && companions::EXTENSIONS.into_iter().any(is_companion))
    }
}

/// Whether the file is named like a trace, compressed or not.
pub fn has_trace_name(path: &Path) -> bool {
    Paraver.run_name(path).is_some()
}

/// As [`Paraver::read`], with buffers of a chosen size.
pub fn read_with(buffers: Buffers, path: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Run> {
    let file_name = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = Paraver.run_name(path).unwrap_or_else(file_name);
    let companions = Companions::read(path, &name, options)?;
    let run = passes::Trace { path, name: &name, companions: &companions, options, buffers, sink }.read()?;
    Ok(Run { name, settings: companions.digests, ..run })
}
