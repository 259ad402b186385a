//! Reads Paraver traces.
//!
//! Bytes become slabs of whole lines (`slabs`), slabs become records (`parse`), and each task's records become
//! intervals and calls (`flatten`). Slabs are parsed in chunks and flattened in shards of tasks, on all cores.
//! A trace whose records turn out not to be in time order within a task is read again through `sort`.

mod anomalies;
mod conclude;
mod event_map;
mod flatten;
mod header;
mod labels;
mod lanes;
mod layout;
mod meanings;
mod names;
mod parse;
mod pipeline;
mod row_file;
mod scan;
mod slabs;
mod sort;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use poplake_model::input::{self, ReadOptions};
use poplake_model::{Content, Error, Reader, Result, Run, Sink};

pub use event_map::EventMap;

/// The reader of `.prv` files. It also says best what is wrong with a file that no reader recognises.
pub struct Paraver;

impl Reader for Paraver {
    fn content(&self) -> Content {
        Content::Trace
    }

    fn recognises(&self, path: &Path) -> bool {
        (has_trace_name(path) && !path.is_dir()) || recognises(path)
    }

    fn read(&self, input: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Vec<Run>> {
        let read_map = |path| EventMap::parse(&input::read_text(path)?).map_err(|cause| Error::input(path, cause));
        let options = Options {
            read: options.clone(),
            event_map: options.event_map.as_deref().map(read_map).transpose()?.unwrap_or_default(),
            ..options.memory_limit.map_or_else(Options::default, Options::within)
        };
        Ok(vec![read(input, &options, sink)?])
    }

    fn run_name(&self, input: &Path) -> Option<String> {
        input::stem(input, ".prv")
    }

    fn includes(&self, input: &Path, other: &Path) -> bool {
        let name = self.run_name(input);
        let is_companion = |extension| name.is_some() && input::stem(other, extension) == name;
        other == input || (other.parent() == input.parent() && (is_companion(".pcf") || is_companion(".row")))
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub read: ReadOptions,
    /// The user's choice of event types, which wins over labels and usual numbers.
    pub event_map: EventMap,
    /// Records held in memory while sorting, in bytes; the rest goes through scratch files.
    pub sort_bytes: usize,
    /// Text read at a time. No result depends on it.
    pub slab_bytes: usize,
    /// The most groups of tasks that are flattened side by side. No result depends on it.
    pub shards: usize,
}

/// What a shard's batches, sums and encoder take when all are full.
const SHARD_BYTES: usize = 24 << 20;

impl Default for Options {
    fn default() -> Self {
        Self {
            read: ReadOptions::default(),
            event_map: EventMap::default(),
            sort_bytes: 64 << 20,
            slab_bytes: (rayon::current_num_threads() << 20).clamp(2 << 20, 64 << 20),
            shards: 2 * rayon::current_num_threads(),
        }
    }
}

impl Options {
    /// Buffers that leave room for the program and the replay within a memory limit, however many cores there are.
    pub fn within(memory_bytes: usize) -> Self {
        let unlimited = Self::default();
        Self {
            sort_bytes: (memory_bytes / 8).max(1 << 20),
            slab_bytes: unlimited.slab_bytes.min(memory_bytes / 128).max(1 << 20),
            shards: unlimited.shards.min(memory_bytes / 3 / SHARD_BYTES).max(1),
            ..unlimited
        }
    }
}

/// Whether the file is named like a trace, compressed or not.
pub fn has_trace_name(path: &Path) -> bool {
    input::stem(path, ".prv").is_some()
}

/// Whether the file begins like a trace, whatever its name.
pub fn recognises(path: &Path) -> bool {
    input::peek(path, 64).is_ok_and(|start| start.trim_start().to_ascii_lowercase().starts_with("#paraver"))
}

/// Streams the trace's large tables into `sink`, and returns the rest.
pub fn read(path: &Path, options: &Options, sink: &dyn Sink) -> Result<Run> {
    let file_name = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = input::stem(path, ".prv").unwrap_or_else(file_name);
    let read_sibling = |extension| sibling(path, &name, extension).map(|path| input::read_text(&path)).transpose();
    let labels = read_sibling("pcf")?.map(|text| labels::Labels::parse(&text)).unwrap_or_default();
    let rows = read_sibling("row")?.map(|text| row_file::RowFile::parse(&text)).unwrap_or_default();
    pipeline::Trace { path, name: &name, labels: &labels, rows: &rows, options, sink }.read()
}

fn sibling(trace: &Path, name: &str, extension: &str) -> Option<PathBuf> {
    let spellings = [extension.to_owned(), extension.to_uppercase(), format!("{extension}.gz")];
    spellings.iter().map(|extension| trace.with_file_name(format!("{name}.{extension}"))).find(|path| path.exists())
}
