//! The one integration-test binary: each link of DataFusion and Polars is slow.

mod answers;
#[cfg(feature = "cluster")]
mod cluster;
mod compat;
mod damage;
mod definitions;
mod docs;
mod export;
mod field;
mod focus;
mod gate;
mod generated;
mod history;
mod library;
mod memory_limit;
mod otf2;
mod parts;
mod profiles;
mod properties;
mod rereading;
mod roll_up;
mod selecting;
mod service;
mod signals;
mod slt;
mod storage;
mod structure;
mod support;
mod what_if;
mod wide_and_long;
