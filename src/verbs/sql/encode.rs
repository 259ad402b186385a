//! Turns a query's rows into bytes, batch by batch.

use std::borrow::Cow;
use std::fmt::Display;
use std::mem::take;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, SchemaRef};
use arrow::ipc::writer::StreamWriter;
use arrow::json::writer::{JsonArray, Writer, WriterBuilder};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use clap::ValueEnum;
use parquet::arrow::ArrowWriter;
use poplake_report::spreadsheet_text;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A table is aligned in blocks of this many rows, so that a large result is never held whole.
const ROWS_PER_TABLE: usize = 10_000;

/// How the rows of a query are written.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RowFormat {
    #[default]
    Table,
    Csv,
    Json,
    Parquet,
    /// An Arrow IPC stream
    Arrow,
    /// A JSON array of texts for each line, the header first, in which columns may share a name
    Lines,
}

/// Encodes into memory, so that a closed pipe shows as itself and not as an encoder's error.
pub enum Encoder {
    Table { schema: SchemaRef, pending: Vec<Vec<String>> },
    Csv { unwritten_header: Vec<u8> },
    Lines { unwritten_header: Vec<u8> },
    Json(Writer<Vec<u8>, JsonArray>),
    Parquet(Box<ArrowWriter<Vec<u8>>>),
    Arrow(Box<StreamWriter<Vec<u8>>>),
}

impl Encoder {
    pub fn new(format: RowFormat, schema: SchemaRef) -> Result<Self> {
        Ok(match format {
            RowFormat::Table => Self::Table { schema, pending: Vec::new() },
            RowFormat::Csv => Self::Csv { unwritten_header: csv_header(&schema)? },
            RowFormat::Lines => Self::Lines { unwritten_header: json_line(&header(&schema))? },
            RowFormat::Json => Self::Json(WriterBuilder::new().with_explicit_nulls(true).build(Vec::new())),
            RowFormat::Parquet => Self::Parquet(ArrowWriter::try_new(Vec::new(), schema, None).map_err(unfit)?.into()),
            RowFormat::Arrow => Self::Arrow(StreamWriter::try_new(Vec::new(), &schema).map_err(unfit)?.into()),
        })
    }

    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        match self {
            Self::Table { schema, pending } => {
                pending.extend(cells(batch)?);
                Ok(if pending.len() < ROWS_PER_TABLE { Vec::new() } else { table(schema, &take(pending)) })
            }
            Self::Csv { unwritten_header } => csv_rows(batch, take(unwritten_header)),
            Self::Lines { unwritten_header } => {
                let lines: Vec<_> = cells(batch)?.iter().map(json_line).collect::<Result<_>>()?;
                Ok([take(unwritten_header), lines.concat()].concat())
            }
            Self::Json(writer) => writer.write(batch).map(|()| take(writer.get_mut())).map_err(unfit),
            Self::Parquet(writer) => writer.write(batch).map(|()| take(writer.inner_mut())).map_err(unfit),
            Self::Arrow(writer) => writer.write(batch).map(|()| take(writer.get_mut())).map_err(unfit),
        }
    }

    pub fn finish(self, rows: usize) -> Result<Vec<u8>> {
        match self {
            Self::Table { pending, .. } if pending.is_empty() && rows > 0 => Ok(Vec::new()),
            Self::Table { schema, pending } => Ok(table(&schema, &pending)),
            Self::Csv { unwritten_header } | Self::Lines { unwritten_header } => Ok(unwritten_header),
            Self::Json(mut writer) => {
                writer.finish().map_err(unfit)?;
                writer.get_mut().push(b'\n');
                Ok(writer.into_inner())
            }
            Self::Parquet(writer) => writer.into_inner().map_err(unfit),
            Self::Arrow(writer) => writer.into_inner().map_err(unfit),
        }
    }
}

fn unfit(cause: impl Display) -> Error {
    Error::unusable(format!("the rows cannot be written in this format: {cause}"))
}

fn header(schema: &SchemaRef) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name().as_str()).collect()
}

fn table(schema: &SchemaRef, rows: &[Vec<String>]) -> Vec<u8> {
    poplake_report::table(&header(schema), rows).into_bytes()
}

fn json_line(cells: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string(cells)? + "\n").into_bytes())
}

fn csv_header(schema: &SchemaRef) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header(schema).into_iter().map(|name| spreadsheet_text(name).into_owned())).map_err(unfit)?;
    writer.into_inner().map_err(unfit)
}

/// Appends the rows to `out`. All cells share one buffer, since allocating them would take most of the time.
fn csv_rows(batch: &RecordBatch, out: Vec<u8>) -> Result<Vec<u8>> {
    let formatters = formatters(batch)?;
    let may_pass_for_formula = Vec::from_iter(batch.columns().iter().map(is_text));
    let mut writer = csv::Writer::from_writer(out);
    let mut record = csv::ByteRecord::new();
    let mut cell = String::new();
    for row in 0..batch.num_rows() {
        record.clear();
        for (formatter, may_pass_for_formula) in formatters.iter().zip(&may_pass_for_formula) {
            cell.clear();
            formatter.value(row).write(&mut cell).map_err(unfit)?;
            let safe = if *may_pass_for_formula { spreadsheet_text(&cell) } else { Cow::from(&cell) };
            record.push_field(safe.as_bytes());
        }
        writer.write_byte_record(&record).map_err(unfit)?;
    }
    writer.into_inner().map_err(unfit)
}

fn cells(batch: &RecordBatch) -> Result<Vec<Vec<String>>> {
    let formatters = formatters(batch)?;
    let cell = |formatter: &ArrayFormatter, row| formatter.value(row).try_to_string().map_err(unfit);
    (0..batch.num_rows()).map(|row| formatters.iter().map(|formatter| cell(formatter, row)).collect()).collect()
}

fn formatters(batch: &RecordBatch) -> Result<Vec<ArrayFormatter<'_>>> {
    let options = FormatOptions::new();
    batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).map_err(unfit)).collect()
}

fn is_text(column: &ArrayRef) -> bool {
    match column.data_type() {
        DataType::Dictionary(_, values) => values.is_string(),
        plain => plain.is_string(),
    }
}
