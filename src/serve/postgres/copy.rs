//! `COPY ... TO STDOUT`, which is what psql's `\copy` sends.

use arrow::array::RecordBatch;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::prelude::SessionContext;
use datafusion::sql::sqlparser::ast::{CopyLegacyCsvOption, CopyLegacyOption, CopyOption, CopySource};
use datafusion_postgres::pgwire::api::results::{CopyResponse, Response};
use datafusion_postgres::pgwire::messages::copy::CopyData;

use crate::{Error, Result};

const TEXT_PROTOCOL: i8 = 0;

pub async fn copy_out(
    source: &CopySource,
    options: &[CopyOption],
    legacy_options: &[CopyLegacyOption],
    context: &SessionContext,
) -> Result<Response> {
    let layout = Layout::new(options, legacy_options)?;
    let frame = context.sql(&query(source)).await?;
    let names: Vec<_> = frame.schema().fields().iter().map(|field| Some(field.name().clone())).collect();
    let mut lines = Vec::from_iter(layout.has_header.then(|| layout.line(&names)));
    for batch in frame.collect().await? {
        lines.extend(rows(&batch)?.iter().map(|row| layout.line(row)));
    }
    let messages = futures::stream::iter(lines.into_iter().map(|line| Ok(CopyData::new(line.into()))));
    Ok(Response::CopyOut(CopyResponse::new(TEXT_PROTOCOL, names.len(), messages)))
}

fn query(source: &CopySource) -> String {
    match source {
        CopySource::Query(query) => query.to_string(),
        CopySource::Table { table_name, columns } if columns.is_empty() => format!("SELECT * FROM {table_name}"),
        CopySource::Table { table_name, columns } => {
            let columns: Vec<String> = columns.iter().map(ToString::to_string).collect();
            format!("SELECT {} FROM {table_name}", columns.join(", "))
        }
    }
}

fn rows(batch: &RecordBatch) -> Result<Vec<Vec<Option<String>>>> {
    let mut rows = vec![Vec::new(); batch.num_rows()];
    for column in batch.columns() {
        let formatter = ArrayFormatter::try_new(column, &FormatOptions::default()).map_err(Error::unusable)?;
        let nulls = column.logical_nulls();
        for (index, row) in rows.iter_mut().enumerate() {
            let is_valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index));
            row.push(is_valid.then(|| formatter.value(index).to_string()));
        }
    }
    Ok(rows)
}

/// PostgreSQL's text format, or its CSV. What is `None` is that format's default.
#[derive(Default)]
struct Layout {
    is_csv: bool,
    has_header: bool,
    delimiter: Option<char>,
    null: Option<String>,
}

impl Layout {
    fn new(options: &[CopyOption], legacy_options: &[CopyLegacyOption]) -> Result<Self> {
        let mut layout = Self::default();
        for option in options {
            match option {
                CopyOption::Format(name) if name.value.eq_ignore_ascii_case("csv") => layout.is_csv = true,
                CopyOption::Format(name) if name.value.eq_ignore_ascii_case("text") => layout.is_csv = false,
                CopyOption::Header(has_header) => layout.has_header = *has_header,
                CopyOption::Delimiter(delimiter) => layout.delimiter = Some(*delimiter),
                CopyOption::Null(null) => layout.null = Some(null.clone()),
                other => return Err(unsupported(other)),
            }
        }
        for option in legacy_options {
            match option {
                CopyLegacyOption::Csv(more) if more.iter().all(|option| *option == CopyLegacyCsvOption::Header) => {
                    layout.is_csv = true;
                    layout.has_header |= !more.is_empty();
                }
                CopyLegacyOption::Header => layout.has_header = true,
                CopyLegacyOption::Delimiter(delimiter) => layout.delimiter = Some(*delimiter),
                CopyLegacyOption::Null(null) => layout.null = Some(null.clone()),
                other => return Err(unsupported(other)),
            }
        }
        Ok(layout)
    }

    fn line(&self, cells: &[Option<String>]) -> String {
        let delimiter = self.delimiter.unwrap_or(if self.is_csv { ',' } else { '\t' });
        let null = self.null.as_deref().unwrap_or(if self.is_csv { "" } else { "\\N" });
        let field = |cell: &Option<String>| match cell {
            None => null.to_owned(),
            Some(text) if !self.is_csv => escaped(text, delimiter),
            Some(text) if text == null || text.contains([delimiter, '"', '\n', '\r']) => {
                format!("\"{}\"", text.replace('"', "\"\""))
            }
            Some(text) => text.clone(),
        };
        cells.iter().map(field).collect::<Vec<_>>().join(&delimiter.to_string()) + "\n"
    }
}

fn escaped(text: &str, delimiter: char) -> String {
    let text = text.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
    text.replace(delimiter, &format!("\\{delimiter}"))
}

fn unsupported(option: impl std::fmt::Display) -> Error {
    Error::usage(format!("COPY takes the formats text and csv, with HEADER, DELIMITER and NULL, but not {option}"))
}
