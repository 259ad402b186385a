//! Scaling series: order, reference run, strong or weak scaling, scalabilities and speedup.

mod comparison;
mod formulas;
mod notes;
mod options;
mod plots;
mod projection;

pub use comparison::{Compared, PER_ITERATION, compare, compare_parts, table_rows};
pub use options::{Scaling, SeriesOptions};
pub use plots::add_plots;
