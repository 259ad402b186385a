//! The one integration-test binary: each link of DataFusion and Polars is slow.

mod answers;
#[cfg(feature = "cluster")]
mod cluster;
mod compat;
mod damage;
mod docs;
mod export;
mod field;
mod generated;
mod history;
mod otf2;
mod parts;
mod profiles;
mod properties;
mod selecting;
mod roll_up;
mod service;
mod slt;
mod storage;
mod structure;
mod support;
mod what_if;
