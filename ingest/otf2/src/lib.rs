//! Reads OTF2 archives, which Score-P and EZTrace write.
//!
//! 1. The `archive`'s definitions give its `layout` of tasks and threads, and the meaning of its `regions`, `metrics`
//!    and `communicators`. Only `format` knows the bytes.
//! 2. A `survey` of each event file's two ends gives the run's span.
//! 3. Each worker takes one task after another, and `interpret`s its events for the flattener.
//! 4. The two ends of the `messages` are paired.

mod anomalies;
mod archive;
mod clock;
mod communicators;
mod format;
mod interpret;
mod layout;
mod lookahead;
mod messages;
mod metrics;
mod paths;
mod pipeline;
mod regions;
mod setting;
mod survey;
mod tracers;
mod usage;

use std::path::Path;

use poplake_model::{Content, Error, ReadOptions, Reader, Result, Run, Sink};

use crate::paths::NoArchive;

/// An input is an archive's anchor file, `NAME.otf2`.
pub struct Otf2;

impl Reader for Otf2 {
    fn content(&self) -> Content {
        Content::Trace
    }

    /// Also claims what Score-P leaves when there is no archive, to say why.
    fn recognises(&self, path: &Path) -> bool {
        paths::is_anchor(path) && !path.is_dir() || NoArchive::of(path).is_some()
    }

    fn read(&self, input: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Vec<Run>> {
        match NoArchive::of(input) {
            Some(cause) => Err(Error::input(input, cause)),
            None => Ok(vec![pipeline::read(input, options, sink)?]),
        }
    }

    fn run_name(&self, input: &Path) -> Option<String> {
        paths::is_anchor(input).then(|| paths::run_name(input))
    }

    fn includes(&self, input: &Path, other: &Path) -> bool {
        paths::belongs_to(input, other)
    }

    fn bytes_to_read(&self, input: &Path) -> u64 {
        paths::event_bytes(input)
    }
}
