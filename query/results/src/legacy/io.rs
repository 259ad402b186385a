//! A run's file I/O, with the shares that BasicAnalysis's long tables give.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct IoBreakdown {
    /// The known cells of the view `io_by_operation`, as `operation.column`.
    pub operations: BTreeMap<String, f64>,
    pub sizes: Vec<SizeShare>,
    pub patterns: Vec<PatternShare>,
    /// The most costly first.
    pub files: Vec<FileShare>,
    pub file_patterns: Vec<FilePatternShare>,
}

/// Requests of at least `min_bytes`. The shares are of their operation, over both APIs.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct SizeShare {
    /// `posix` or `mpi`.
    pub api: String,
    pub operation: String,
    pub min_bytes: i64,
    /// The first size beyond the interval. The last interval has none.
    pub end_bytes: Option<i64>,
    pub requests: i64,
    pub time_ns: i64,
    pub bytes: f64,
    pub request_share: Option<f64>,
    pub time_share: Option<f64>,
    pub byte_share: Option<f64>,
}

/// Requests of one access pattern. The shares are of their operation.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct PatternShare {
    pub operation: String,
    pub pattern: String,
    pub requests: i64,
    pub bytes: f64,
    pub time_ns: i64,
    pub request_share: Option<f64>,
    pub byte_share: Option<f64>,
    pub time_share: Option<f64>,
}

/// One file. The shares are of the run.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct FileShare {
    /// `None` for descriptors that no traced open names.
    pub file: Option<String>,
    pub tasks: i64,
    pub opens: i64,
    pub time_ns: i64,
    pub read_requests: i64,
    pub read_bytes: f64,
    pub read_ns: i64,
    pub reading_tasks: i64,
    pub write_requests: i64,
    pub write_bytes: f64,
    pub write_ns: i64,
    pub writing_tasks: i64,
    pub main_task_bytes: Option<f64>,
    pub main_task_share: Option<f64>,
    pub time_share: Option<f64>,
    pub byte_share: Option<f64>,
}

/// One access pattern's shares of a file's reads, or of its writes.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct FilePatternShare {
    pub file: Option<String>,
    pub operation: String,
    pub pattern: String,
    pub request_share: Option<f64>,
    pub byte_share: Option<f64>,
}
