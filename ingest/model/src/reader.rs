//! What a format has to provide.

use std::path::Path;

use crate::{ReadOptions, Result, Run, Sink};

/// Reads one format, or one family of them. An *input* is the file or folder that stands for a run, such as a
/// `.prv` file or a folder of profiles.
pub trait Reader: Send + Sync {
    fn content(&self) -> Content;

    /// Whether the file or folder is an input of this format, even a damaged one.
    fn recognises(&self, path: &Path) -> bool;

    /// Streams the large tables into `sink`, and returns the rest with each run's name and content hash.
    /// An input of several runs has no large tables.
    fn read(&self, input: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Vec<Run>>;

    /// The run's name, if the path alone shows that it is an input of this format. The file need not exist.
    fn run_name(&self, _input: &Path) -> Option<String> {
        None
    }

    /// Whether the file or folder `other` belongs to the input, by their paths alone. A download fetches what
    /// belongs to an input, and a search does not look for further inputs in it.
    fn includes(&self, input: &Path, other: &Path) -> bool {
        other.starts_with(input)
    }

    /// The count that [`ReadOptions::progress`] will reach.
    fn bytes_to_read(&self, input: &Path) -> u64 {
        input.metadata().map_or(0, |metadata| metadata.len())
    }
}

/// How much of a run a format keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A timeline.
    Trace,
    /// Time per function and thread.
    Profile,
    /// Another tool's results. Beside traces they describe the same runs, so a search leaves them out.
    Summary,
}
