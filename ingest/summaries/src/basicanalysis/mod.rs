//! BasicAnalysis's raw data. Each file layout holds records, which convert to and from facts and totals.

pub mod csv;
mod export;
mod import;
pub mod json;
mod keys;
mod record;
mod table;
mod write;

pub use export::mode;
pub use record::RawRun;
pub use write::{merged_json, rawdata_csv, rawdata_json};
