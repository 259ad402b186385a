//! BasicAnalysis's layouts: what it prints, its CSV files and its images.

mod comparison;
mod images;
mod io_records;
mod io_tables;
mod layout;
mod line;
mod names;
mod overview;
mod rows;
mod tables;
mod trace;

pub use layout::Options;
use poplake_results::Study;
pub use trace::{Details, Shape, Trace};

use crate::file::File;
use crate::html::html;
use layout::Layout;

/// What goes to standard output. `traces` are the study's runs, in its order.
pub fn overview(study: &Study, traces: &[Trace], options: Options) -> String {
    overview::text(&Layout::new(study, traces, options))
}

/// The tables, the images and the report, under BasicAnalysis's names.
pub fn files(study: &Study, traces: &[Trace], options: Options) -> Vec<File> {
    let layout = Layout::new(study, traces, options);
    let mut files = tables::files(&layout);
    files.extend(io_tables::files(traces));
    files.extend(images::files(&layout));
    files.push(File::new("basicanalysis_interactive_report.html", html(study, options.thresholds)));
    files
}
