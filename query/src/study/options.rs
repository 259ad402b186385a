//! What a study is asked for.

use poplake_results::Focus;

use crate::compare::series::SeriesOptions;
use crate::measure::Depth;

#[derive(Clone, Debug)]
pub struct StudyOptions {
    pub focus: Focus,
    pub series: SeriesOptions,
    /// Take the ideal runtime from a linked Dimemas simulation.
    pub uses_dimemas: bool,
    pub depth: Depth,
    /// Adds what only a report shows: exact timelines, and replays on a range of networks.
    pub is_for_report: bool,
}
