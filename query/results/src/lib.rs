//! What queries return and reports show. Times are nanoseconds and efficiencies are fractions.
//!
//! These types are a crate of their own so that `report` builds without the query engines.

mod detail;
pub mod export;
mod focus;
mod gate;
mod history;
pub mod legacy;
mod metric;
mod network;
pub mod structure;
mod study;
pub mod timeline;

pub use detail::*;
pub use focus::*;
pub use gate::*;
pub use history::*;
pub use metric::*;
pub use network::*;
pub use study::*;
