//! Builds a row group column by column, one data page each.
//!
//! The parquet crate hashes every value to build a dictionary. Our rows are numbered already, so a column that
//! follows from a key costs a table look-up per row, or nothing if it is constant. The crate still writes the page
//! headers and the footer.

use parquet::basic::{Encoding, Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnDescPtr;
use poplake_model::Interner;

use super::bits::{self, with_length};
use super::cell::Cell;
use super::chunk::{Chunk, DictionaryPage, Pages};
use super::keys::{Keys, NULL};
use super::numbers::Numbers;
use crate::error::{Error, Result};
use crate::schema::{Kind, STREAMED, Table};

/// Encoded columns, waiting for their place in a file.
pub struct RowGroup {
    /// Index into `STREAMED`.
    pub table: usize,
    rows: usize,
    columns: Vec<Chunk>,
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
        file.inner_mut().reserve(self.columns.iter().map(|chunk| chunk.bytes.len()).sum::<usize>() + (16 << 10));
        let mut group = file.next_row_group()?;
        self.columns.into_iter().try_for_each(|chunk| group.append_column(&chunk.bytes, chunk.summary))?;
        group.close()?;
        Ok(())
    }

    /// A column whose value follows from each row's key.
    pub fn keyed<'a, T: Into<Cell<'a>>>(&mut self, name: &str, keys: &Keys, value: impl Fn(u32) -> T) -> Result<()> {
        let cells: Vec<Cell> = keys.distinct.iter().map(|key| value(*key).into()).collect();
        let (column, kind) = self.next_column(name)?;
        let pages = keyed_pages(&column, keys, &cells, self.rows);
        self.columns.push(pages.into_chunk(column, kind)?);
        Ok(())
    }

    pub fn numbers(&mut self, name: &str, numbers: Numbers) -> Result<()> {
        let (column, kind) = self.next_column(name)?;
        if numbers.is_optional != is_optional(&column) {
            return Err(Error::Internal(format!("{name} is encoded with other NULLs than its schema has")));
        }
        let pages = Pages {
            dictionary: None,
            encoding: Encoding::DELTA_BINARY_PACKED,
            rows: self.rows,
            nulls: self.rows - numbers.count,
            bounds: (numbers.count > 0).then_some((Cell::Number(numbers.least), Cell::Number(numbers.most))),
            data: numbers.into_page(self.rows),
        };
        self.columns.push(pages.into_chunk(column, kind)?);
        Ok(())
    }

    /// The column that is due, which must have this name.
    fn next_column(&self, name: &str) -> Result<(ColumnDescPtr, Kind)> {
        let table = STREAMED[self.table];
        let due = table.parquet().columns().iter().zip(table.columns()).nth(self.columns.len());
        match due {
            Some((descriptor, column)) if column.name == name => Ok((descriptor.clone(), column.kind)),
            _ => Err(Error::Internal(format!("{}.{name} is encoded out of order", table.name))),
        }
    }
}

/// `cells` has the value of each distinct key.
fn keyed_pages<'a>(column: &ColumnDescPtr, keys: &Keys, cells: &'a [Cell], rows: usize) -> Pages<'a> {
    let is_flag = column.physical_type() == Type::BOOLEAN;
    let mut dictionary = Interner::default();
    let code = |cell: &'a Cell| match cell {
        Cell::Null => NULL,
        // Flags have no dictionary page: they are their own codes.
        Cell::Number(flag) if is_flag => {
            dictionary.intern(&cell);
            *flag as u32
        }
        _ => dictionary.intern(&cell),
    };
    let codes: Vec<u32> = cells.iter().map(code).collect();
    let values = dictionary.values();
    let bounds = values.iter().copied().min().cloned().zip(values.iter().copied().max().cloned());
    let mut pages = Pages { dictionary: None, encoding: Encoding::PLAIN, data: Vec::new(), rows, nulls: rows, bounds };
    if is_optional(column) {
        let levels: Vec<u32> = codes.iter().map(|code| u32::from(*code != NULL)).collect();
        with_length(&mut pages.data, |data| _ = keys.encode(&levels, 1, data));
    }
    if values.is_empty() {
        return pages;
    }
    let width = bits::width(values.len() as u64 - 1).max(1);
    if is_flag {
        pages.encoding = Encoding::RLE;
        with_length(&mut pages.data, |data| pages.nulls -= keys.encode(&codes, width, data));
    } else {
        pages.encoding = Encoding::RLE_DICTIONARY;
        pages.dictionary = Some(dictionary_page(column, values));
        pages.data.push(width as u8);
        pages.nulls -= keys.encode(&codes, width, &mut pages.data);
    }
    pages
}

fn dictionary_page(column: &ColumnDescPtr, values: &[&Cell]) -> DictionaryPage {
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
    DictionaryPage { count: values.len(), plain }
}

fn is_optional(column: &ColumnDescPtr) -> bool {
    column.max_def_level() > 0
}
