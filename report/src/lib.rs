//! Turns query results into HTML, CSV and text. It formats numbers and computes no metric.

mod diff;
mod history;
mod html;
mod metrics;
mod naming;
mod number;
mod outline;
mod spreadsheet;
#[cfg(test)]
mod tests;
mod text;
mod text_table;
mod tree;
mod verdicts;

pub use diff::diff;
pub use history::{histories, site};
pub use html::{files_with_history, html, html_with_history};
pub use metrics::{metrics_csv, metrics_json};
pub use number::{duration, format_value};
pub use spreadsheet::spreadsheet_text;
pub use text_table::table;
pub use tree::{full_tree, tree};
pub use verdicts::verdicts;

/// A file of a report or a site. Its name holds no folder and is safe on any file system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    fn new(name: impl Into<String>, text: String) -> Self {
        Self { name: name.into(), bytes: text.into_bytes() }
    }
}

/// The fractions below which an efficiency is critical or needs attention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    pub critical: f64,
    pub attention: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { critical: 0.60, attention: 0.85 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Grade {
    Critical,
    Attention,
    Good,
}

impl Thresholds {
    fn grade(self, efficiency: f64) -> Grade {
        if efficiency < self.critical {
            Grade::Critical
        } else if efficiency < self.attention {
            Grade::Attention
        } else {
            Grade::Good
        }
    }
}

/// How to print verdicts, histories and diffs. `Junit` is for verdicts; the others answer it with text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Markdown,
    Junit,
    Json,
    Csv,
}

fn pretty_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results have string keys only") + "\n"
}
