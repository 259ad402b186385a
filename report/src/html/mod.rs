//! The report: one HTML file that needs no network, and a CSV file for each of its tables.
//!
//! `views` turns results into cards, `panel` renders them, `fit` keeps what fits the size limit, and `page` frames it.

mod advice;
mod assets;
pub mod bounded;
pub mod card;
pub mod chart;
mod evidence;
mod fit;
mod glossary;
mod grid;
mod heading;
pub mod page;
pub mod panel;
mod selection;
mod sheets;
pub mod table;
mod table_html;
mod topics;
pub mod views;

pub use assets::{THEME, TIMELINE};
use poplake_results::{History, Study};

use crate::file::File;
use crate::grade::Thresholds;
use crate::metrics::metrics_csv;

/// The report, under 3 MB. It says so where it had to leave something out.
pub fn html(study: &Study, thresholds: Thresholds) -> String {
    html_with_history(study, &[], thresholds)
}

/// As [`html`], with a History view if a history has two points or more.
pub fn html_with_history(study: &Study, histories: &[History], thresholds: Thresholds) -> String {
    fit::report(study, &with_trend(histories), thresholds)
}

/// `report.html`, `metrics.csv` and a CSV file for every table, histories included. The CSV files leave nothing out.
pub fn files_with_history(study: &Study, histories: &[History], thresholds: Thresholds) -> Vec<File> {
    let mut files = vec![
        File::new("report.html", html_with_history(study, histories, thresholds)),
        File::new("metrics.csv", metrics_csv(study)),
    ];
    files.extend(sheets::all(study, &with_trend(histories)));
    files
}

fn with_trend(histories: &[History]) -> Vec<&History> {
    histories.iter().filter(|history| history.points.len() >= 2).collect()
}
