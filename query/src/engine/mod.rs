//! One database over the lake's files, its catalog and the SQL library.
//!
//! Tables and views are planned when a query first names them, so opening a session costs nothing per run.

mod backlog;
pub(crate) mod clip;
mod database;
mod files;
mod kept;
mod manifest_tables;
mod memory;
mod needs;
mod optimizer;
mod providers;
mod regional;
mod resolver;
pub mod rows;
mod session;
mod stores;

pub use database::Engine;
pub(crate) use files::LakeTable;
pub use manifest_tables::run_row;
pub(crate) use memory::pool_bytes;
pub(crate) use providers::memory_table;
pub(crate) use resolver::Measuring;
pub use session::Session;
pub use stores::{LAKE_URL, read_only};

pub use crate::tables::table_docs;

pub(crate) fn cores() -> usize {
    tokio::runtime::Handle::current().metrics().num_workers()
}
