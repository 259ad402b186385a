//! The description of a table, from which its Arrow and Parquet schemas follow.

use std::sync::{Arc, OnceLock};

use arrow::array::{RecordBatch, StringArray};
use arrow::compute::concat_batches;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ArrowSchemaConverter;
use parquet::schema::types::SchemaDescriptor;
use serde::Serialize;

use crate::error::Result;

/// So many rows of a small table are turned into columns in one piece, which stays in the cache.
const ROWS_AT_ONCE: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Int,
    Long,
    Unsigned,
    Real,
    Text,
    Time,
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub nullable: bool,
    pub meaning: &'static str,
}

pub const fn column(name: &'static str, kind: Kind, meaning: &'static str) -> Column {
    Column { name, kind, nullable: false, meaning }
}

pub const fn optional(name: &'static str, kind: Kind, meaning: &'static str) -> Column {
    Column { name, kind, nullable: true, meaning }
}

/// A table whose first column is `run_id`.
#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    /// What one row is.
    pub meaning: &'static str,
    columns: &'static [Column],
    parquet: OnceLock<SchemaDescriptor>,
}

impl Table {
    pub const fn new(name: &'static str, meaning: &'static str, columns: &'static [Column]) -> Self {
        Self { name, meaning, columns, parquet: OnceLock::new() }
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        std::iter::once(column("run_id", Kind::Text, "The run.")).chain(self.columns.iter().copied())
    }

    pub fn arrow(&self) -> SchemaRef {
        self.arrow_with_text(DataType::Utf8)
    }

    pub fn arrow_with_text(&self, text: DataType) -> SchemaRef {
        let field = |column: Column| {
            let data_type = match column.kind {
                Kind::Flag => DataType::Boolean,
                Kind::Int => DataType::Int32,
                Kind::Long => DataType::Int64,
                Kind::Unsigned => DataType::UInt64,
                Kind::Real => DataType::Float64,
                Kind::Text => text.clone(),
                Kind::Time => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            };
            Field::new(column.name, data_type, column.nullable)
        };
        Arc::new(Schema::new(self.columns().map(field).collect::<Vec<_>>()))
    }

    /// Rows whose fields are named like the columns, `run_id` included.
    pub fn rows<T: Serialize>(&self, rows: &[T]) -> Result<RecordBatch> {
        decode(self.arrow(), rows)
    }

    /// Rows of one run, whose fields are named like the other columns.
    pub fn batch<T: Serialize>(&self, run_id: &str, rows: &[T]) -> Result<(&Self, RecordBatch)> {
        let schema = self.arrow();
        let mut columns = decode(Arc::new(Schema::new(&schema.fields()[1..])), rows)?.columns().to_vec();
        columns.insert(0, Arc::new(StringArray::from_iter_values(std::iter::repeat_n(run_id, rows.len()))));
        Ok((self, RecordBatch::try_new(schema, columns)?))
    }

    pub(crate) fn parquet(&self) -> &SchemaDescriptor {
        self.parquet
            .get_or_init(|| ArrowSchemaConverter::new().convert(&self.arrow()).expect("every kind has a Parquet type"))
    }
}

/// Rows as a batch, matching fields to columns by name.
pub fn decode<T: Serialize>(schema: SchemaRef, rows: &[T]) -> Result<RecordBatch> {
    let pieces = rows.chunks(ROWS_AT_ONCE).map(|piece| decode_piece(Arc::clone(&schema), piece));
    Ok(concat_batches(&schema, &pieces.collect::<Result<Vec<_>>>()?)?)
}

fn decode_piece<T: Serialize>(schema: SchemaRef, rows: &[T]) -> Result<RecordBatch> {
    let mut decoder =
        arrow::json::ReaderBuilder::new(Arc::clone(&schema)).with_batch_size(rows.len()).build_decoder()?;
    decoder.serialize(rows)?;
    Ok(decoder.flush()?.unwrap_or_else(|| RecordBatch::new_empty(schema)))
}
