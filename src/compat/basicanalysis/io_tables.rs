//! The long I/O tables. Each query's columns are the file's, and its rows are in the file's order within a run.

use arrow::array::{Array, AsArray};
use arrow::datatypes::{DataType, Float64Type};
use poplake_lake::Entry;
use poplake_query::engine::{Engine, Session, rows};
use poplake_report::{File, spreadsheet_text};
use poplake_results::Study;

use super::file;
use super::layout::quoted;
use crate::failure::Result;

const SIZES: &str = r#"
    WITH bins AS (SELECT *, least(CAST(round(log2(CAST(min_bytes AS DOUBLE))) AS INT) / 10, 3) AS scale FROM _detail_io_sizes),
    named AS (
        SELECT *, min_bytes >> (10 * scale) AS low, (ARRAY['B', 'KiB', 'MiB', 'GiB'])[scale + 1] AS unit FROM bins
    )
    SELECT run_id, CASE api WHEN 'mpi' THEN 'MPI-IO' ELSE 'POSIX/ANSI C' END AS "API", initcap(operation) AS "Operation",
        CASE min_bytes WHEN 1 THEN '1 B' WHEN 2147483648 THEN '>= 2 GiB' ELSE concat(low, '-', 2 * low, ' ', unit) END AS "Interval",
        min_bytes AS "Minimum size (bytes)", nullif(2 * min_bytes, 4294967296) AS "Maximum size (bytes, excluded)",
        requests AS "Requests", time_ns / 1e3 AS "Time (us)", bytes AS "Bytes",
        1e2 * requests / sum(requests) OVER kind AS "Requests (%)",
        1e2 * time_ns / nullif(sum(time_ns) OVER kind, 0) AS "Time (%)", 1e2 * bytes / sum(bytes) OVER kind AS "Bytes (%)"
    FROM named
    WINDOW kind AS (PARTITION BY run_id, api, operation)
    ORDER BY 2 DESC, 3, 5"#;

const PATTERNS: &str = r#"
    SELECT run_id, initcap(operation) AS "Operation",
        CASE pattern WHEN 'unknown' THEN 'Unknown offset' ELSE initcap(pattern) END AS "Class",
        requests AS "Requests", bytes AS "Bytes", time_ns / 1e3 AS "Time (us)",
        1e2 * requests / sum(requests) OVER kind AS "Requests (%)", 1e2 * bytes / sum(bytes) OVER kind AS "Bytes (%)",
        1e2 * time_ns / nullif(sum(time_ns) OVER kind, 0) AS "Time (%)"
    FROM _detail_io_patterns
    WINDOW kind AS (PARTITION BY run_id, operation)
    ORDER BY 2, strpos('first consecutive strided forward backward unknown', pattern)"#;

const FILES: &str = r#"
    SELECT run_id, coalesce(file, '(unnamed)') AS "File", tasks AS "Processes", opens AS "Opens", time_ns / 1e3 AS "I/O time (us)",
        read_requests AS "Read requests", read_bytes AS "Read bytes", read_ns / 1e3 AS "Read time (us)",
        reading_tasks AS "Reading processes",
        write_requests AS "Write requests", write_bytes AS "Write bytes", write_ns / 1e3 AS "Write time (us)",
        writing_tasks AS "Writing processes", main_task_bytes AS "Main process bytes",
        1e2 * main_task_bytes / nullif(read_bytes + write_bytes, 0) AS "Main process bytes (%)",
        1e2 * time_ns / nullif(sum(time_ns) OVER run, 0) AS "I/O time (%)",
        1e2 * (read_bytes + write_bytes) / nullif(sum(read_bytes + write_bytes) OVER run, 0) AS "Bytes (%)"
    FROM _io_by_file
    WINDOW run AS (PARTITION BY run_id)
    ORDER BY 5 DESC, 2"#;

/// The tables that have rows.
pub async fn files(engine: &Engine, study: &Study, runs: Vec<Entry>) -> Result<Vec<File>> {
    let mut files = Vec::new();
    if runs.iter().flat_map(Entry::files).any(|file| file.table() == "io_calls") {
        let session = engine.local_session(runs)?;
        let tables =
            [("io_request_sizes.csv", SIZES, 3), ("io_access_pattern.csv", PATTERNS, 3), ("io_files.csv", FILES, 6)];
        for (name, sql, time_decimals) in tables {
            files.extend(table(&session, study, sql, time_decimals).await?.map(|text| file(name, text)));
        }
    }
    Ok(files)
}

async fn table(session: &Session, study: &Study, sql: &str, time_decimals: usize) -> Result<Option<String>> {
    let (mut heading, mut by_run) = (None, vec![String::new(); study.runs.len()]);
    for batch in session.batches(sql).await?.into_iter().filter(|batch| batch.num_rows() > 0) {
        let fields = &batch.schema_ref().fields()[1..];
        heading = Some(fields.iter().fold(quoted("Trace"), |line, field| format!("{line};{}", quoted(field.name()))));
        let mut columns = Vec::new();
        for (field, column) in fields.iter().zip(&batch.columns()[1..]) {
            let decimals = match field.name() {
                name if name.ends_with("(%)") => 6,
                name if name.ends_with("(us)") => time_decimals,
                _ => 0,
            };
            columns.push(cells(column, decimals)?);
        }
        for (row, run_id) in rows::texts(&batch, "run_id")?.iter().enumerate() {
            if let Some(place) = study.runs.iter().position(|result| Some(result.run.run_id.as_str()) == run_id) {
                let trace = quoted(&spreadsheet_text(&study.runs[place].run.source));
                by_run[place] += &(columns.iter().fold(trace, |line, cells| format!("{line};{}", cells[row])) + "\n");
            }
        }
    }
    Ok(heading.map(|heading| format!("{heading}\n{}", by_run.concat())))
}

fn cells(column: &dyn Array, decimals: usize) -> Result<Vec<String>> {
    Ok(if column.data_type().is_numeric() {
        let numbers = arrow::compute::cast(column, &DataType::Float64)?;
        let cell = |number: Option<f64>| number.map(|number| format!("{number:.decimals$}")).unwrap_or_default();
        numbers.as_primitive::<Float64Type>().iter().map(cell).collect()
    } else {
        let texts = arrow::compute::cast(column, &DataType::Utf8)?;
        texts.as_string::<i32>().iter().map(|text| quoted(&spreadsheet_text(text.unwrap_or_default()))).collect()
    })
}
