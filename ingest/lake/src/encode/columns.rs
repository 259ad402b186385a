//! Builds a row group column by column, one data page each.
//!
//! The parquet crate hashes every value to build a dictionary. Our rows are numbered already, so a column that
//! follows from a key costs a table look-up per row, or nothing if it is constant. The crate still writes the page
//! headers and the footer.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use poplake_model::Interner;

use super::bits::{self, with_length};
use super::compress::pack_page;
use super::keys::{Keys, NULL};
use super::numbers::Numbers;
use crate::error::{Error, Result};
use crate::schema::{Kind, STREAMED, Table};

/// Longer texts get no statistics, which would bloat the footer.
const MAX_STATISTIC_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    Null,
    Number(i64),
    Text(String),
}

macro_rules! cells_from {
    ($($source:ty => $convert:expr),*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}
cells_from!(
    i64 => Self::Number,
    u64 => |bits| Self::Number(bits as i64),
    u32 => |number: u32| Self::Number(number.into()),
    bool => |flag: bool| Self::Number(flag.into()),
    String => Self::Text,
    &str => |text: &str| Self::Text(text.to_owned())
);

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// Encoded columns, waiting for their place in a file.
pub struct RowGroup {
    /// Index into `STREAMED`.
    pub table: usize,
    rows: usize,
    columns: Vec<(Bytes, ColumnCloseResult)>,
}

impl RowGroup {
    /// Begins with the `run_id` column. The others must follow in the schema's order.
    pub fn new(table: &Table, run_id: &str, rows: usize) -> Result<Self> {
        let table = STREAMED
            .iter()
            .position(|streamed| streamed.name == table.name)
            .ok_or_else(|| Error::Internal(table.name.into()))?;
        let mut group = Self { table, rows, columns: Vec::new() };
        group.keyed("run_id", &Keys::constant(rows), |_| run_id)?;
        Ok(group)
    }

    pub fn append_to(self, file: &mut SerializedFileWriter<Vec<u8>>) -> Result<()> {
        file.inner_mut().reserve(self.columns.iter().map(|(bytes, _)| bytes.len()).sum::<usize>() + (16 << 10));
        let mut group = file.next_row_group()?;
        self.columns.into_iter().try_for_each(|(bytes, closed)| group.append_column(&bytes, closed))?;
        group.close()?;
        Ok(())
    }

    /// A column whose value follows from each row's key.
    pub fn keyed<T: Into<Cell>>(&mut self, name: &str, keys: &Keys, value: impl Fn(u32) -> T) -> Result<()> {
        self.cells(name, keys, keys.distinct.iter().map(|key| value(*key).into()).collect())
    }

    pub fn numbers(&mut self, name: &str, numbers: Numbers) -> Result<()> {
        let (column, kind) = self.next(name)?;
        if numbers.is_optional != (column.max_def_level() > 0) {
            return Err(Error::Internal(format!("{name} is encoded with other NULLs than its schema has")));
        }
        let bounds = (numbers.count > 0).then_some((Cell::Number(numbers.least), Cell::Number(numbers.most)));
        let statistics = statistics(&column, kind, bounds, self.rows - numbers.count);
        self.push(column, None, (Encoding::DELTA_BINARY_PACKED, numbers.into_page(self.rows)), statistics)
    }

    fn cells(&mut self, name: &str, keys: &Keys, cells: Vec<Cell>) -> Result<()> {
        let (column, kind) = self.next(name)?;
        let mut dictionary = Interner::default();
        let code = |cell: &Cell| match cell {
            Cell::Null => NULL,
            Cell::Number(flag) if kind == Kind::Flag => {
                dictionary.intern(cell);
                *flag as u32
            }
            _ => dictionary.intern(cell),
        };
        let codes: Vec<u32> = cells.iter().map(code).collect();
        let mut page = Vec::new();
        if column.max_def_level() > 0 {
            let levels: Vec<u32> = codes.iter().map(|code| u32::from(*code != NULL)).collect();
            with_length(&mut page, |page| _ = keys.encode(&levels, 1, page));
        }
        let values = dictionary.values();
        let bounds = values.iter().min().cloned().zip(values.iter().max().cloned());
        if values.is_empty() {
            let statistics = statistics(&column, kind, bounds, self.rows);
            return self.push(column, None, (Encoding::PLAIN, page), statistics);
        }
        let (width, mut indices) = (bits::width(values.len() as u64 - 1).max(1), Vec::new());
        let statistics = statistics(&column, kind, bounds, self.rows - keys.encode(&codes, width, &mut indices));
        if kind == Kind::Flag {
            with_length(&mut page, |page| page.extend(indices));
            return self.push(column, None, (Encoding::RLE, page), statistics);
        }
        page.push(width as u8);
        page.extend(indices);
        let mut plain = Vec::new();
        for value in values {
            match value {
                Cell::Text(text) => with_length(&mut plain, |plain| plain.extend(text.as_bytes())),
                Cell::Number(number) if column.physical_type() == Type::INT32 => {
                    plain.extend((*number as i32).to_le_bytes())
                }
                Cell::Number(number) => plain.extend(number.to_le_bytes()),
                Cell::Null => {}
            }
        }
        self.push(column, Some((values.len(), plain)), (Encoding::RLE_DICTIONARY, page), statistics)
    }

    fn next(&self, name: &str) -> Result<(ColumnDescPtr, Kind)> {
        let (table, index) = (STREAMED[self.table], self.columns.len());
        match table.parquet().columns().get(index).filter(|column| column.name() == name) {
            Some(column) => Ok((column.clone(), table.columns().nth(index).map_or(Kind::Long, |column| column.kind))),
            None => Err(Error::Internal(format!("{}.{name} is encoded out of order", table.name))),
        }
    }

    fn push(
        &mut self,
        column: ColumnDescPtr,
        dictionary: Option<(usize, Vec<u8>)>,
        data: (Encoding, Vec<u8>),
        statistics: Statistics,
    ) -> Result<()> {
        let mut bytes = TrackedWrite::new(Vec::with_capacity(data.1.len() + 256));
        let mut pages = SerializedPageWriter::new(&mut bytes);
        let mut metadata = ColumnChunkMetaData::builder(column);
        let (mut encodings, mut uncompressed) = (vec![Encoding::RLE, data.0], 0);
        if let Some((count, plain)) = dictionary {
            let page = Page::DictionaryPage {
                buf: pack_page(&plain)?,
                num_values: count as u32,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            };
            uncompressed += pages.write_page(CompressedPage::new(page, plain.len()))?.uncompressed_size;
            metadata = metadata.set_dictionary_page_offset(Some(0));
            encodings.push(Encoding::PLAIN);
        }
        let page = Page::DataPage {
            buf: pack_page(&data.1)?,
            num_values: self.rows as u32,
            encoding: data.0,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = pages.write_page(CompressedPage::new(page, data.1.len()))?;
        let bytes = Bytes::from(bytes.into_inner()?);
        let metadata = metadata
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_encodings(encodings)
            .set_num_values(self.rows as i64)
            .set_data_page_offset(written.offset as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size((uncompressed + written.uncompressed_size) as i64)
            .set_statistics(statistics)
            .build()?;
        let (bytes_written, rows_written) = (bytes.len() as u64, self.rows as u64);
        self.columns.push((
            bytes,
            ColumnCloseResult {
                bytes_written,
                rows_written,
                metadata,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            },
        ));
        Ok(())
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
            (None, Some((ByteArray::from(least.into_bytes()), ByteArray::from(most.into_bytes()))))
        }
        _ => (None, None),
    };
    let ((least, most), (first, last)) = (numbers.unzip(), texts.unzip());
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
