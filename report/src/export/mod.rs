//! A run in the formats of timeline viewers. Traces are large, so these write to a stream.

pub mod paraver;
pub mod perfetto;
