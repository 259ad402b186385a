//! Reads query results into Rust values.

use arrow::array::{AsArray, Float64Array, Int64Array, RecordBatch, StringArray, UInt64Array};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::{cast, filter_record_batch};
use arrow::datatypes::DataType;
pub use poplake_lake::batch::cell;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Matches columns to fields by name. A field of floating point needs such a column.
pub fn decode<T: DeserializeOwned>(batches: &[RecordBatch]) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    for batch in batches.iter().filter(|batch| batch.num_rows() > 0) {
        rows.extend(serde_arrow::from_record_batch::<Vec<T>>(batch)?);
    }
    Ok(rows)
}

/// The same for the rows of one run.
pub fn of_run<T: DeserializeOwned>(batches: &[RecordBatch], run_id: &str) -> Result<Vec<T>> {
    let mut own = Vec::new();
    for batch in batches {
        let is_own = eq(&texts(batch, "run_id")?, &StringArray::new_scalar(run_id))?;
        own.push(filter_record_batch(batch, &is_own)?);
    }
    decode(&own)
}

pub fn texts(batch: &RecordBatch, name: &str) -> Result<StringArray> {
    Ok(column(batch, name, &DataType::Utf8)?.as_string().clone())
}

pub fn integers(batch: &RecordBatch, name: &str) -> Result<Int64Array> {
    Ok(column(batch, name, &DataType::Int64)?.as_primitive().clone())
}

pub fn unsigned(batch: &RecordBatch, name: &str) -> Result<UInt64Array> {
    Ok(column(batch, name, &DataType::UInt64)?.as_primitive().clone())
}

pub fn reals(batch: &RecordBatch, name: &str) -> Result<Float64Array> {
    Ok(column(batch, name, &DataType::Float64)?.as_primitive().clone())
}

/// Several integer columns at once.
pub fn all_integers<const N: usize>(batch: &RecordBatch, names: [&str; N]) -> Result<[Int64Array; N]> {
    let columns: Vec<_> = names.iter().map(|name| integers(batch, name)).collect::<Result<_>>()?;
    Ok(std::array::from_fn(|index| columns[index].clone()))
}

fn column(batch: &RecordBatch, name: &str, wanted: &DataType) -> Result<arrow::array::ArrayRef> {
    let column = batch.column_by_name(name).ok_or_else(|| Error::Usage(format!("the result has no column {name}")))?;
    Ok(cast(column, wanted)?)
}

/// A string literal for SQL.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
