//! Turns rows into Parquet.

mod bits;
mod columns;
mod keys;
mod numbers;
mod tables;
#[cfg(test)]
mod tests;

use arrow::array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::{Error, Result};
pub use columns::RowGroup;
pub use tables::row_group;

/// Setting up zstd for each column costs more than it saves on fewer rows.
const WORTH_COMPRESSING: usize = 500;

/// A whole file, for the tables that do not grow with the trace.
pub fn small_file(batch: &RecordBatch) -> Result<Vec<u8>> {
    let compression = if batch.num_rows() < WORTH_COMPRESSING {
        Compression::UNCOMPRESSED
    } else {
        Compression::ZSTD(ZstdLevel::default())
    };
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .build();
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options)?;
    writer.write(batch)?;
    Ok(writer.into_inner()?)
}

pub fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    compressor(1)
        .and_then(|mut compressor| compressor.compress(bytes))
        .map_err(|cause| Error::Internal(cause.to_string()))
}

fn compressor(level: i32) -> std::io::Result<zstd::bulk::Compressor<'static>> {
    let mut compressor = zstd::bulk::Compressor::new(level)?;
    compressor.include_checksum(true)?;
    Ok(compressor)
}
