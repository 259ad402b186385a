//! Judges parallel runs by the POP efficiency model, and keeps their traces in a Parquet lake.
//!
//! [`open`] gives a [`Lake`]. Its methods are the verbs that the `poplake` command and the service offer.
//!
//! ```
//! use poplake::{IngestOptions, Select, StudyOptions};
//!
//! let folder = tempfile::tempdir()?;
//! poplake::block_on(async {
//!     let lake = poplake::open(folder.path().to_str().unwrap()).await?;
//!     let ingested = lake.ingest(&["tests/traces/recorded/pipeline"], &IngestOptions::default()).await?;
//!     assert!(ingested.failures.is_empty());
//!     let study = lake.study(&Select::default(), &StudyOptions::default()).await?;
//!     assert_eq!(study.runs[0].value("ideal_runtime_ns"), Some(164_451_677.0));
//!     Ok(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What is promised
//!
//! What this page lists keeps working in later releases. Options, results and enums gain members: build options with
//! `..Default::default()`, only read results, and give a `match` a last arm. The `poplake-*` crates are this one's
//! private parts, and change without notice.

mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod error;
mod event;
mod git;
mod lake;
mod options;
mod output;
mod run;
mod runtime;
mod scratch;
mod serve;
mod signals;
mod units;
mod verbs;

#[doc(hidden)]
pub use cli::main as command_line;
pub use error::{Error, Result};
pub use event::{Event, Listener};
pub use lake::{Lake, Settings, open};
pub use options::{Ideal, IngestOptions, Part, Scaling, Select, SeriesOptions, StudyOptions, WindowOptions};
pub use poplake_query::select::Condition;
pub use poplake_results::structure::{Cause, Finding, Structure};
pub use poplake_results::{Comparison, Diff, History, Iterations, Measure, RunResult, Status, Study, Verdict};
pub use run::Run;
pub use runtime::{STACK_BYTES, block_on};
pub use units::{Age, Date, Given, Label, Nanoseconds, Size};
pub use verbs::edit::{Change, Targets};
pub use verbs::history::{CheckOptions, Judging};
pub use verbs::ingest::{Ingested, IngestedRun, Outcome};
pub use verbs::replay::{Ignored, ReplayOptions, Replayed};
pub use verbs::sql::RowFormat;
pub use verbs::upkeep::{Copied, Garbage, Recomputed, Verified};
