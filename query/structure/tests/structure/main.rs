//! The analysis from a trace's text to its findings, without a lake.

mod in_memory;
mod parts;
mod planted;
mod program;
mod recording;
mod replayed;
