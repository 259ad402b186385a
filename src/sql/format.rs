//! Writes a query's rows as they arrive.

use std::io::{IsTerminal, Write};

use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use arrow::json::writer::{JsonArray, WriterBuilder};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use clap::ValueEnum;
use datafusion::prelude::DataFrame;
use futures::TryStreamExt;
use parquet::arrow::ArrowWriter;
use poplake_report::spreadsheet_text;

use crate::failure::{Failure, Result};
use crate::output::csv_text;

/// A table is aligned in blocks of this many rows, so that a large result is never held whole.
const ROWS_PER_TABLE: usize = 10_000;

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Parquet,
}

/// Returns the number of rows. It is an error if there are more than `max_rows`.
pub async fn write(
    frame: DataFrame,
    format: Format,
    max_rows: Option<usize>,
    out: &mut (impl Write + Send),
) -> Result<usize> {
    if format == Format::Parquet && std::io::stdout().is_terminal() {
        return Err(Failure::usage("Parquet is binary; send it to a file with > FILE"));
    }
    let mut batches = frame.execute_stream().await?;
    let schema = batches.schema();
    let header: Vec<&str> = schema.fields().iter().map(|field| field.name().as_str()).collect();
    // The encoders write here, so that a closed pipe shows as itself and not as their error.
    let mut json = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    let mut parquet =
        (format == Format::Parquet).then(|| ArrowWriter::try_new(Vec::new(), schema.clone(), None)).transpose()?;
    let mut pending = Vec::from_iter(
        (format == Format::Csv).then(|| header.iter().map(|name| spreadsheet_text(name).into_owned()).collect()),
    );
    let mut rows = 0;
    loop {
        let batch = batches.try_next().await?;
        rows += batch.as_ref().map_or(0, RecordBatch::num_rows);
        if let Some(limit) = max_rows.filter(|limit| rows > *limit) {
            return Err(too_many_rows(limit));
        }
        let bytes = match (&mut parquet, format, &batch) {
            (Some(parquet), _, batch) => {
                batch.as_ref().map_or(Ok(()), |batch| parquet.write(batch))?;
                batch.is_none().then(|| parquet.finish()).transpose()?;
                std::mem::take(parquet.inner_mut())
            }
            (_, Format::Json, batch) => {
                batch.as_ref().map_or(Ok(()), |batch| json.write(batch))?;
                batch.is_none().then(|| json.finish().map(|()| json.get_mut().push(b'\n'))).transpose()?;
                std::mem::take(json.get_mut())
            }
            (_, _, batch) => {
                pending.extend(batch.as_ref().map(|batch| cells(batch, format)).transpose()?.into_iter().flatten());
                match format {
                    Format::Csv => csv_text(pending.drain(..))?.into_bytes(),
                    _ if pending.len() >= ROWS_PER_TABLE || batch.is_none() && (rows == 0 || !pending.is_empty()) => {
                        poplake_report::table(&header, &std::mem::take(&mut pending)).into_bytes()
                    }
                    _ => Vec::new(),
                }
            }
        };
        out.write_all(&bytes)?;
        if batch.is_none() {
            out.flush()?;
            return Ok(rows);
        }
    }
}

pub fn too_many_rows(limit: usize) -> Failure {
    Failure::usage(format!("the result has more than the limit of {limit} rows; add a LIMIT or an aggregate"))
}

fn cells(batch: &RecordBatch, format: Format) -> Result<Vec<Vec<String>>> {
    let options = FormatOptions::default();
    let formatters = batch
        .columns()
        .iter()
        .map(|column| ArrayFormatter::try_new(column, &options))
        .collect::<Result<Vec<_>, _>>()?;
    let is_text = |data_type: &DataType| {
        data_type.is_string() || matches!(data_type, DataType::Dictionary(_, values) if values.is_string())
    };
    let cell = |row, (formatter, column): (&ArrayFormatter, &arrow::array::ArrayRef)| {
        let text = formatter.value(row).to_string();
        if format == Format::Csv && is_text(column.data_type()) { spreadsheet_text(&text).into_owned() } else { text }
    };
    Ok((0..batch.num_rows())
        .map(|row| formatters.iter().zip(batch.columns()).map(|column| cell(row, column)).collect())
        .collect())
}
