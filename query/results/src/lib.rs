//! What queries return and reports show. Times are nanoseconds and efficiencies are fractions.
//!
//! These types are a crate of their own so that `report` builds without the query engines.

mod detail;
mod history;
mod study;

pub use detail::*;
pub use history::*;
pub use study::*;
