//! Runs the SQL library over a lake and compares runs. It is a private part of the `poplake` crate.
//!
//! A module imports only those above it in this table.
//!
//! | Module | Job |
//! |---|---|
//! | `tables` | the schemas of the tables that have no files |
//! | `library` | the views of `sql/`, and what their comments say |
//! | `select` | choosing runs |
//! | `compare` | all that involves several runs, as Polars lazy plans over their metrics |
//! | `structure` | a stored run's loop, phases and causes, and its bursts with their phases |
//! | `engine` | the lake and the library as one DataFusion database |
//! | `graph`, `gains` | a stored run as the replay's graph; the replays behind findings |
//! | `measure` | a run, or a part of one, down to its metrics |
//! | `replay` | what is predicted from a stored run |
//! | `study` | the results that `metrics`, `report` and `diff` show |
//! | `gate` | the verdicts of `check` |
//! | `timeline` | what the explorer draws |
//! | `export`, `legacy` | the streams of the exports, and the figures of the old tools' commands |

pub mod compare;
pub mod engine;
mod error;
pub mod export;
mod gains;
pub mod gate;
mod graph;
pub mod legacy;
pub mod library;
pub mod measure;
pub mod replay;
pub mod select;
mod structure;
pub mod study;
mod tables;
pub mod timeline;

pub use error::{Error, Fault, Result};
pub use library::DEFINITIONS_VERSION;
