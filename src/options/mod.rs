//! Options that several verbs take.
//!
//! Each type is at once the library's argument, a group of flags and a group of HTTP parameters, under the same names.
//! So a field's comment is also its help text. `Default` is what no flag means.

mod ingest;
mod part;
mod select;
mod series;

pub use ingest::IngestOptions;
pub use part::{Part, WindowOptions};
pub use select::Select;
pub use series::{Ideal, Scaling, SeriesOptions, StudyOptions};
