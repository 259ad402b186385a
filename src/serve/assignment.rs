//! What the service and a worker say to each other, as JSON.
//!
//! The worker reads one [`Assignment`] from standard input. If it fails, the last line of its standard output is the
//! [`Error`](crate::Error).

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::limits::Limits;
use crate::verbs::ingest::Origin;
use crate::{Error, IngestOptions, IngestedRun, Outcome, RowFormat, Size};

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub location: String,
    pub sql_dir: Option<PathBuf>,
    pub memory_limit: Option<Size>,
    /// Whether the process ends if it passes that limit.
    pub is_capped: bool,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Standard output gets the rows.
    Query { statement: String, format: RowFormat, max_rows: usize },
    /// Standard output is a PostgreSQL client's socket.
    Postgres { limits: Limits, token: Option<String> },
    /// Standard output gets one [`IngestNews`] a line.
    Ingest { origin: Origin, options: Box<IngestOptions> },
}

#[derive(Serialize, Deserialize)]
pub enum IngestNews {
    /// The share of the current input that is read.
    Progress(f64),
    Warning(String),
    Failure(Error),
    Run(RunOutcome),
}

/// What became of one run of an ingest.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct RunOutcome {
    /// The file or folder that it came from.
    pub source: String,
    pub name: String,
    pub run_id: String,
    /// `ingested`, `already_ingested` or `replaced`.
    #[schema(value_type = String)]
    pub outcome: Outcome,
    /// How a run that was stored already was read differently. `replace` reads it again.
    pub differences: Vec<String>,
}

impl From<IngestedRun> for RunOutcome {
    fn from(IngestedRun { run, source, outcome, differences, .. }: IngestedRun) -> Self {
        Self { source, name: run.name().to_owned(), run_id: run.id().to_owned(), outcome, differences }
    }
}
