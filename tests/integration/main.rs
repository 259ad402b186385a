//! The one integration-test binary: each link of DataFusion and Polars is slow.

mod answers;
#[cfg(feature = "cluster")]
mod cluster;
mod compat;
mod damage;
mod docs;
mod generated;
mod history;
mod parts;
mod properties;
mod selecting;
mod service;
mod slt;
mod storage;
mod support;
