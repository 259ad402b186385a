//! A folder or a bucket prefix, behind the few operations that the lake needs.

mod access;
mod credentials;
mod folder;
mod patience;
mod secrets;
mod upload;

pub use access::{CONCURRENCY, Store, is_url};
pub use upload::Upload;
