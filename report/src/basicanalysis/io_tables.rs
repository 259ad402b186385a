//! The long I/O tables, which have several records for each trace.

use serde_json::Value;

use super::io_records::{
    FILES_FILE, MAXIMUM_SIZE, PATTERNS_FILE, SIZES_FILE, file_headings, pattern_headings, size_headings,
};
use super::line::{Missing, quoted};
use super::trace::Trace;
use crate::file::File;
use crate::spreadsheet::spreadsheet_text;

/// The tables that have records.
pub fn files(traces: &[Trace]) -> Vec<File> {
    let tables = [
        Table { file: SIZES_FILE, headings: size_headings(), time_decimals: 3 },
        Table { file: PATTERNS_FILE, headings: pattern_headings(), time_decimals: 3 },
        Table { file: FILES_FILE, headings: file_headings(), time_decimals: 6 },
    ];
    tables.iter().filter_map(|table| table.file(traces)).collect()
}

struct Table {
    file: &'static str,
    /// Those after `Trace`.
    headings: Vec<String>,
    time_decimals: usize,
}

impl Table {
    fn file(&self, traces: &[Trace]) -> Option<File> {
        let mut lines = String::new();
        for trace in traces {
            let records = trace.details.records.get(self.file).into_iter().flatten();
            lines.extend(records.map(|record| self.line(trace, record)));
        }
        let headings: Vec<_> = self.headings.iter().map(|heading| quoted(heading)).collect();
        (!lines.is_empty()).then(|| File::new(self.file, format!("\"Trace\";{}\n{lines}", headings.join(";"))))
    }

    /// The record may come from a user's JSON file, and so be too short or too long.
    fn line(&self, trace: &Trace, record: &[Value]) -> String {
        let values = record.iter().chain(std::iter::repeat(&Value::Null));
        let cells: Vec<_> =
            self.headings.iter().zip(values).map(|(heading, value)| self.cell(heading, value)).collect();
        format!("{};{}\n", quoted(&spreadsheet_text(&trace.path)), cells.join(";"))
    }

    fn cell(&self, heading: &str, value: &Value) -> String {
        match (value.as_str(), value.as_f64()) {
            (Some(text), _) => quoted(&spreadsheet_text(text)),
            (_, Some(share)) if heading.ends_with("(%)") => format!("{share:.6}"),
            (_, Some(time)) if heading.ends_with("(us)") => format!("{time:.0$}", self.time_decimals),
            (_, Some(count)) => format!("{count:.0}"),
            _ if heading == MAXIMUM_SIZE => String::new(),
            _ => Missing::Unavailable.text().to_owned(),
        }
    }
}
