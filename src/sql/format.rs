//! Writes a query's rows as they arrive.

use std::io::{IsTerminal, Write};
use std::mem::take;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, SchemaRef};
use arrow::json::writer::{JsonArray, Writer, WriterBuilder};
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
    let (mut encoder, mut rows) = (Encoder::new(format, batches.schema())?, 0);
    while let Some(batch) = batches.try_next().await? {
        rows += batch.num_rows();
        if let Some(limit) = max_rows.filter(|limit| rows > *limit) {
            return Err(too_many_rows(limit));
        }
        out.write_all(&encoder.encode(&batch)?)?;
    }
    out.write_all(&encoder.finish(rows)?)?;
    out.flush()?;
    Ok(rows)
}

/// Encodes into memory, so that a closed pipe shows as itself and not as an encoder's error.
enum Encoder {
    Table {
        schema: SchemaRef,
        pending: Vec<Vec<String>>,
    },
    /// The header, until it is written.
    Csv(Option<Vec<String>>),
    Json(Writer<Vec<u8>, JsonArray>),
    Parquet(Box<ArrowWriter<Vec<u8>>>),
}

impl Encoder {
    fn new(format: Format, schema: SchemaRef) -> Result<Self> {
        Ok(match format {
            Format::Table => Self::Table { schema, pending: Vec::new() },
            Format::Csv => {
                Self::Csv(Some(header(&schema).iter().map(|name| spreadsheet_text(name).into_owned()).collect()))
            }
            Format::Json => Self::Json(WriterBuilder::new().with_explicit_nulls(true).build(Vec::new())),
            Format::Parquet => Self::Parquet(Box::new(ArrowWriter::try_new(Vec::new(), schema, None)?)),
        })
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Table { schema, pending } => {
                pending.extend(cells(batch, Format::Table)?);
                if pending.len() < ROWS_PER_TABLE {
                    return Ok(Vec::new());
                }
                poplake_report::table(&header(schema), &take(pending)).into_bytes()
            }
            Self::Csv(header) => csv_text(header.take().into_iter().chain(cells(batch, Format::Csv)?))?.into_bytes(),
            Self::Json(writer) => {
                writer.write(batch)?;
                take(writer.get_mut())
            }
            Self::Parquet(writer) => {
                writer.write(batch)?;
                take(writer.inner_mut())
            }
        })
    }

    fn finish(self, rows: usize) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Table { pending, .. } if pending.is_empty() && rows > 0 => Vec::new(),
            Self::Table { schema, pending } => poplake_report::table(&header(&schema), &pending).into_bytes(),
            Self::Csv(header) => csv_text(header.into_iter())?.into_bytes(),
            Self::Json(mut writer) => {
                writer.finish()?;
                writer.get_mut().push(b'\n');
                writer.into_inner()
            }
            Self::Parquet(mut writer) => {
                writer.finish()?;
                take(writer.inner_mut())
            }
        })
    }
}

fn header(schema: &SchemaRef) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name().as_str()).collect()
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
