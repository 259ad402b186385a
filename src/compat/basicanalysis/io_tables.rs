//! The long I/O tables, which have several records for each trace.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use poplake_query::engine::{Session, rows};
use poplake_report::{File, spreadsheet_text};
use serde_json::Value;

use super::file;
use super::layout::UNAVAILABLE;
use super::tables::quoted;
use super::trace::Trace;
use crate::failure::Result;

/// One trace's records by file name, in the headings' units.
pub type Records = BTreeMap<String, Vec<Vec<Value>>>;

/// Each pattern's name in SQL, and its label.
const PATTERNS: [(&str, &str); 6] = [
    ("first", "First"),
    ("consecutive", "Consecutive"),
    ("strided", "Strided"),
    ("forward", "Forward"),
    ("backward", "Backward"),
    ("unknown", "Unknown offset"),
];
/// It is empty in the last interval.
const MAXIMUM_SIZE: &str = "Maximum size (bytes, excluded)";

struct Table {
    file: &'static str,
    /// The headings after `Trace`, each with its SQL expression.
    columns: Vec<(String, String)>,
    /// The query from `FROM` on.
    source: String,
    time_decimals: usize,
}

/// The tables that have records.
pub fn files(traces: &[Trace]) -> Vec<File> {
    tables().iter().filter_map(|table| Some(file(table.file, table.text(traces)?))).collect()
}

/// The records of the one run in the session.
pub async fn records(session: &Session) -> Result<Records> {
    let mut records = Records::new();
    for table in tables() {
        let columns: Vec<_> = table.columns.iter().map(|(heading, sql)| format!("{sql} AS \"{heading}\"")).collect();
        for batch in session.batches(&format!("SELECT {} FROM {}", columns.join(", "), table.source)).await? {
            records.entry(table.file.to_owned()).or_default().extend(values(&batch)?);
        }
    }
    Ok(records)
}

fn values(batch: &RecordBatch) -> Result<Vec<Vec<Value>>> {
    let mut records = vec![Vec::new(); batch.num_rows()];
    for field in batch.schema_ref().fields() {
        let cells: Vec<Value> = match field.data_type().is_numeric() {
            true => rows::reals(batch, field.name())?.iter().map(Value::from).collect(),
            false => rows::texts(batch, field.name())?.iter().map(Value::from).collect(),
        };
        records.iter_mut().zip(cells).for_each(|(record, cell)| record.push(cell));
    }
    Ok(records)
}

impl Table {
    fn text(&self, traces: &[Trace]) -> Option<String> {
        let mut lines = String::new();
        for Trace { raw, details } in traces {
            for record in details.records.get(self.file).into_iter().flatten() {
                lines += &quoted(&spreadsheet_text(&raw.trace));
                for (place, (heading, _)) in self.columns.iter().enumerate() {
                    lines += &format!(";{}", self.cell(heading, record.get(place).unwrap_or(&Value::Null)));
                }
                lines += "\n";
            }
        }
        let headings: Vec<_> = self.columns.iter().map(|(heading, _)| quoted(heading)).collect();
        (!lines.is_empty()).then(|| format!("\"Trace\";{}\n{lines}", headings.join(";")))
    }

    fn cell(&self, heading: &str, value: &Value) -> String {
        match (value.as_str(), value.as_f64()) {
            (Some(text), _) => quoted(&spreadsheet_text(text)),
            (_, Some(share)) if heading.ends_with("(%)") => format!("{share:.6}"),
            (_, Some(time)) if heading.ends_with("(us)") => format!("{time:.0$}", self.time_decimals),
            (_, Some(count)) => format!("{count:.0}"),
            _ if heading == MAXIMUM_SIZE => String::new(),
            _ => UNAVAILABLE.to_owned(),
        }
    }
}

fn tables() -> [Table; 3] {
    [request_sizes(), access_pattern(), accessed_files()]
}

fn columns(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|&(heading, sql)| (heading.to_owned(), sql.to_owned())).collect()
}

fn request_sizes() -> Table {
    let interval = "CASE min_bytes WHEN 1 THEN '1 B' WHEN 2147483648 THEN '>= 2 GiB' ELSE concat(
        min_bytes >> (10 * scale), '-', 2 * (min_bytes >> (10 * scale)), ' ', (ARRAY['B', 'KiB', 'MiB', 'GiB'])[scale + 1]) END";
    let columns = columns(&[
        ("API", "CASE api WHEN 'mpi' THEN 'MPI-IO' ELSE 'POSIX/ANSI C' END"),
        ("Operation", "operation"),
        ("Interval", interval),
        ("Minimum size (bytes)", "min_bytes"),
        (MAXIMUM_SIZE, "nullif(2 * min_bytes, 4294967296)"),
        ("Requests", "requests"),
        ("Time (us)", "time_ns / 1e3"),
        ("Bytes", "bytes"),
        ("Requests (%)", "1e2 * request_share"),
        ("Time (%)", "1e2 * time_share"),
        ("Bytes (%)", "1e2 * byte_share"),
    ]);
    let source = "(SELECT *, CAST(round(log2(CAST(min_bytes AS DOUBLE))) AS INT) / 10 AS scale FROM _io_size_shares)
        ORDER BY operation, api DESC, min_bytes";
    Table { file: "io_request_sizes.csv", columns, source: source.to_owned(), time_decimals: 3 }
}

fn access_pattern() -> Table {
    let labels = PATTERNS.map(|(pattern, label)| format!("WHEN '{pattern}' THEN '{label}'"));
    let columns = columns(&[
        ("Operation", "operation"),
        ("Class", &format!("CASE pattern {} END", labels.join(" "))),
        ("Requests", "requests"),
        ("Bytes", "bytes"),
        ("Time (us)", "time_ns / 1e3"),
        ("Requests (%)", "1e2 * request_share"),
        ("Bytes (%)", "1e2 * byte_share"),
        ("Time (%)", "1e2 * time_share"),
    ]);
    let source = "_io_pattern_shares ORDER BY operation, place".to_owned();
    Table { file: "io_access_pattern.csv", columns, source, time_decimals: 3 }
}

fn accessed_files() -> Table {
    let mut columns = columns(&[
        ("File", "coalesce(f.file, '(descriptors without a traced open)')"),
        ("Processes", "tasks"),
        ("Opens", "opens"),
        ("I/O time (us)", "time_ns / 1e3"),
        ("Read requests", "read_requests"),
        ("Read bytes", "read_bytes"),
        ("Read time (us)", "read_ns / 1e3"),
        ("Reading processes", "reading_tasks"),
        ("Write requests", "write_requests"),
        ("Write bytes", "write_bytes"),
        ("Write time (us)", "write_ns / 1e3"),
        ("Writing processes", "writing_tasks"),
        ("Main process bytes", "CASE WHEN f.file IS NOT NULL THEN main_task_bytes END"),
        ("Main process bytes (%)", "1e2 * main_task_share"),
        ("I/O time (%)", "1e2 * time_share"),
        ("Bytes (%)", "1e2 * byte_share"),
    ]);
    let mut pivot = Vec::new();
    for (operation, operation_label) in [("read", "Read"), ("write", "Write")] {
        for (pattern, label) in PATTERNS {
            for (share, unit) in [("request_share", "requests"), ("byte_share", "bytes")] {
                let name = format!("{operation}_{pattern}_{share}");
                pivot.push(format!(
                    "max({share}) FILTER (WHERE operation = '{operation}' AND pattern = '{pattern}') AS {name}"
                ));
                columns
                    .push((format!("{operation_label} {} {unit} (%)", label.to_lowercase()), format!("1e2 * {name}")));
            }
        }
    }
    let source = format!(
        "_io_file_shares f
        LEFT JOIN (SELECT file, {} FROM _io_file_pattern_shares GROUP BY file) p ON (f.file IS NOT DISTINCT FROM p.file)
        ORDER BY f.file IS NULL, time_ns DESC, f.file",
        pivot.join(", ")
    );
    Table { file: "io_files.csv", columns, source, time_decimals: 6 }
}
