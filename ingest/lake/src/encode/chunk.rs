//! One column of a row group: an optional dictionary page, one data page, and what the footer says of them.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::cell::Cell;
use super::compress::pack_page;
use crate::error::Result;
use crate::schema::Kind;

/// Longer texts get no statistics, which would bloat the footer.
const MAX_STATISTIC_BYTES: usize = 128;

/// A column's pages before compression.
pub struct Pages<'a> {
    pub dictionary: Option<DictionaryPage>,
    pub encoding: Encoding,
    pub data: Vec<u8>,
    pub rows: usize,
    pub nulls: usize,
    /// The least and the greatest value.
    pub bounds: Option<(Cell<'a>, Cell<'a>)>,
}

pub struct DictionaryPage {
    pub count: usize,
    /// The values in the plain encoding.
    pub plain: Vec<u8>,
}

pub struct Chunk {
    pub bytes: Bytes,
    pub summary: ColumnCloseResult,
}

impl Pages<'_> {
    pub fn into_chunk(self, column: ColumnDescPtr, kind: Kind) -> Result<Chunk> {
        let statistics = statistics(&column, kind, self.bounds, self.nulls);
        let mut bytes = TrackedWrite::new(Vec::with_capacity(self.data.len() + 256));
        let mut writer = SerializedPageWriter::new(&mut bytes);
        let mut metadata = ColumnChunkMetaData::builder(column);
        let mut encodings = vec![Encoding::RLE, self.encoding];
        let mut uncompressed_bytes = 0;
        if let Some(DictionaryPage { count, plain }) = self.dictionary {
            let page = Page::DictionaryPage {
                buf: pack_page(&plain)?,
                num_values: count as u32,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            };
            uncompressed_bytes += writer.write_page(CompressedPage::new(page, plain.len()))?.uncompressed_size;
            metadata = metadata.set_dictionary_page_offset(Some(0));
            encodings.push(Encoding::PLAIN);
        }
        let page = Page::DataPage {
            buf: pack_page(&self.data)?,
            num_values: self.rows as u32,
            encoding: self.encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = writer.write_page(CompressedPage::new(page, self.data.len()))?;
        let bytes = Bytes::from(bytes.into_inner()?);
        let metadata = metadata
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_encodings(encodings)
            .set_num_values(self.rows as i64)
            .set_data_page_offset(written.offset as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size((uncompressed_bytes + written.uncompressed_size) as i64)
            .set_statistics(statistics)
            .build()?;
        let summary = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: self.rows as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(Chunk { bytes, summary })
    }
}

fn statistics(column: &ColumnDescPtr, kind: Kind, bounds: Option<(Cell, Cell)>, nulls: usize) -> Statistics {
    let nulls = Some(nulls as u64);
    let (numbers, texts) = match bounds {
        // Signed bounds are wrong for unsigned values from 2^63 up.
        Some((Cell::Number(least), Cell::Number(most))) if kind != Kind::Unsigned || least >= 0 => {
            (Some((least, most)), None)
        }
        Some((Cell::Text(least), Cell::Text(most))) if least.len().max(most.len()) <= MAX_STATISTIC_BYTES => {
            (None, Some((ByteArray::from(&*least), ByteArray::from(&*most))))
        }
        _ => (None, None),
    };
    let (least, most) = numbers.unzip();
    let (first, last) = texts.unzip();
    match column.physical_type() {
        Type::BOOLEAN => {
            Statistics::boolean(least.map(|flag| flag != 0), most.map(|flag| flag != 0), None, nulls, false)
        }
        Type::INT32 => {
            Statistics::int32(least.map(|number| number as i32), most.map(|number| number as i32), None, nulls, false)
        }
        Type::INT64 => Statistics::int64(least, most, None, nulls, false),
        _ => Statistics::byte_array(first, last, None, nulls, false),
    }
}
