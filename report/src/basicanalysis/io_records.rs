//! The columns of the long I/O tables, and one trace's records in them.

use std::collections::{BTreeMap, HashMap};

use poplake_results::legacy::{FilePatternShare, FileShare, IoBreakdown, PatternShare, SizeShare};
use serde_json::Value;

/// One trace's records by file name, in the headings' units.
pub type Records = BTreeMap<String, Vec<Vec<Value>>>;

pub const SIZES_FILE: &str = "io_request_sizes.csv";
pub const PATTERNS_FILE: &str = "io_access_pattern.csv";
pub const FILES_FILE: &str = "io_files.csv";

/// It is empty in the last interval.
pub const MAXIMUM_SIZE: &str = "Maximum size (bytes, excluded)";

/// Each name in SQL, and its label.
const OPERATIONS: [(&str, &str); 2] = [("read", "Read"), ("write", "Write")];
const PATTERNS: [(&str, &str); 6] = [
    ("first", "First"),
    ("consecutive", "Consecutive"),
    ("strided", "Strided"),
    ("forward", "Forward"),
    ("backward", "Backward"),
    ("unknown", "Unknown offset"),
];

/// A heading, and how a row fills it.
type Column<Row> = (&'static str, fn(&Row) -> Value);

const SIZE_COLUMNS: [Column<SizeShare>; 11] = [
    ("API", |size| if size.api == "mpi" { "MPI-IO" } else { "POSIX/ANSI C" }.into()),
    ("Operation", |size| size.operation.clone().into()),
    ("Interval", |size| interval(size).into()),
    ("Minimum size (bytes)", |size| count(size.min_bytes)),
    (MAXIMUM_SIZE, |size| size.end_bytes.map(count).into()),
    ("Requests", |size| count(size.requests)),
    ("Time (us)", |size| microseconds(size.time_ns)),
    ("Bytes", |size| size.bytes.into()),
    ("Requests (%)", |size| percent(size.request_share)),
    ("Time (%)", |size| percent(size.time_share)),
    ("Bytes (%)", |size| percent(size.byte_share)),
];

const PATTERN_COLUMNS: [Column<PatternShare>; 8] = [
    ("Operation", |class| class.operation.clone().into()),
    ("Class", |class| pattern_label(&class.pattern).into()),
    ("Requests", |class| count(class.requests)),
    ("Bytes", |class| class.bytes.into()),
    ("Time (us)", |class| microseconds(class.time_ns)),
    ("Requests (%)", |class| percent(class.request_share)),
    ("Bytes (%)", |class| percent(class.byte_share)),
    ("Time (%)", |class| percent(class.time_share)),
];

/// Two columns for each operation and pattern follow these.
const FILE_COLUMNS: [Column<FileShare>; 16] = [
    ("File", |file| file.file.as_deref().unwrap_or("(descriptors without a traced open)").into()),
    ("Processes", |file| count(file.tasks)),
    ("Opens", |file| count(file.opens)),
    ("I/O time (us)", |file| microseconds(file.time_ns)),
    ("Read requests", |file| count(file.read_requests)),
    ("Read bytes", |file| file.read_bytes.into()),
    ("Read time (us)", |file| microseconds(file.read_ns)),
    ("Reading processes", |file| count(file.reading_tasks)),
    ("Write requests", |file| count(file.write_requests)),
    ("Write bytes", |file| file.write_bytes.into()),
    ("Write time (us)", |file| microseconds(file.write_ns)),
    ("Writing processes", |file| count(file.writing_tasks)),
    ("Main process bytes", |file| file.main_task_bytes.into()),
    ("Main process bytes (%)", |file| percent(file.main_task_share)),
    ("I/O time (%)", |file| percent(file.time_share)),
    ("Bytes (%)", |file| percent(file.byte_share)),
];

pub fn size_headings() -> Vec<String> {
    headings(&SIZE_COLUMNS)
}

pub fn pattern_headings() -> Vec<String> {
    headings(&PATTERN_COLUMNS)
}

pub fn file_headings() -> Vec<String> {
    let mut headings = headings(&FILE_COLUMNS);
    for (_, operation) in OPERATIONS {
        for (_, pattern) in PATTERNS {
            let class = format!("{operation} {}", pattern.to_lowercase());
            headings.extend([format!("{class} requests (%)"), format!("{class} bytes (%)")]);
        }
    }
    headings
}

/// Tables without a row are left out.
pub fn records(io: &IoBreakdown) -> Records {
    let mut records = Records::from([
        (SIZES_FILE.to_owned(), io.sizes.iter().map(|size| record(&SIZE_COLUMNS, size)).collect()),
        (PATTERNS_FILE.to_owned(), io.patterns.iter().map(|class| record(&PATTERN_COLUMNS, class)).collect()),
        (FILES_FILE.to_owned(), file_records(&io.files, &io.file_patterns)),
    ]);
    records.retain(|_, rows| !rows.is_empty());
    records
}

fn file_records(files: &[FileShare], patterns: &[FilePatternShare]) -> Vec<Vec<Value>> {
    let shares: HashMap<_, _> =
        patterns.iter().map(|share| ((&share.file, share.operation.as_str(), share.pattern.as_str()), share)).collect();
    let file_record = |file: &FileShare| {
        let mut record = record(&FILE_COLUMNS, file);
        for (operation, _) in OPERATIONS {
            for (pattern, _) in PATTERNS {
                let share = shares.get(&(&file.file, operation, pattern));
                record.push(percent(share.and_then(|share| share.request_share)));
                record.push(percent(share.and_then(|share| share.byte_share)));
            }
        }
        record
    };
    files.iter().map(file_record).collect()
}

fn headings<Row>(columns: &[Column<Row>]) -> Vec<String> {
    columns.iter().map(|(heading, _)| (*heading).to_owned()).collect()
}

fn record<Row>(columns: &[Column<Row>], row: &Row) -> Vec<Value> {
    columns.iter().map(|(_, fill)| fill(row)).collect()
}

/// `1 B`, `4-8 KiB` or `>= 2 GiB`.
fn interval(size: &SizeShare) -> String {
    let power = size.min_bytes.max(1).ilog(1024).min(3);
    let unit = ["B", "KiB", "MiB", "GiB"][power as usize];
    let in_unit = |bytes: i64| bytes / 1024_i64.pow(power);
    match size.end_bytes {
        _ if size.min_bytes == 1 => "1 B".to_owned(),
        Some(end) => format!("{}-{} {unit}", in_unit(size.min_bytes), in_unit(end)),
        None => format!(">= {} {unit}", in_unit(size.min_bytes)),
    }
}

fn pattern_label(pattern: &str) -> Option<&'static str> {
    PATTERNS.iter().find(|(name, _)| *name == pattern).map(|(_, label)| *label)
}

fn count(count: i64) -> Value {
    (count as f64).into()
}

fn microseconds(ns: i64) -> Value {
    (ns as f64 / 1e3).into()
}

fn percent(share: Option<f64>) -> Value {
    share.map(|share| 1e2 * share).into()
}
