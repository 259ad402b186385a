//! Turns query results into HTML, CSV and text. It formats numbers and computes no metric.

pub mod basicanalysis;
pub mod clocktalk;
mod code_name;
mod diff;
pub mod export;
mod file;
mod finding_list;
mod findings;
mod focus;
mod format;
mod grade;
mod history;
mod history_site;
mod html;
mod loop_figures;
mod metrics;
mod naming;
mod number;
mod outline;
mod run_names;
mod run_notes;
mod spreadsheet;
#[cfg(test)]
mod tests;
mod text;
mod text_table;
mod tree;
mod tree_grid;
mod verdicts;

pub use diff::diff;
pub use file::File;
pub use finding_list::finding_list;
pub use focus::focus_words;
pub use format::Format;
pub use grade::Thresholds;
pub use history::histories;
pub use history_site::{outdated_files, site};
pub use html::{THEME, TIMELINE, files_with_history, html, html_with_history};
pub use metrics::{metrics_csv, metrics_json};
pub use number::{duration, format_value};
pub use spreadsheet::spreadsheet_text;
pub use text_table::table;
pub use tree::{full_tree, tree};
pub use verdicts::{comparison, notice, obstacle, summary as verdict_summary, verdicts};
