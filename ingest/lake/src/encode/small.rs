//! The tables that do not grow with the trace, which the parquet crate encodes.

use arrow::array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::error::Result;

/// Setting up zstd for each column costs more than it saves on fewer rows.
const WORTH_COMPRESSING: usize = 500;

/// A whole file.
pub fn small_file(batch: &RecordBatch) -> Result<Vec<u8>> {
    let compression = if batch.num_rows() < WORTH_COMPRESSING {
        Compression::UNCOMPRESSED
    } else {
        Compression::ZSTD(ZstdLevel::default())
    };
    let mut properties =
        WriterProperties::builder().set_compression(compression).set_statistics_enabled(EnabledStatistics::Chunk);
    // Times and counts hardly repeat.
    for field in batch.schema_ref().fields().iter().filter(|field| field.data_type().primitive_width() == Some(8)) {
        properties = properties.set_column_dictionary_enabled(field.name().as_str().into(), false);
    }
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options)?;
    writer.write(batch)?;
    Ok(writer.into_inner()?)
}
