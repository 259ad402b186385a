//! A table in a temporary file, for what would otherwise grow in memory with the trace.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use poplake_model::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;

/// Rows of `N` numbers. Small tables never reach the disk.
#[derive(Default)]
pub struct Scratch<const N: usize> {
    file: Option<File>,
    written_bytes: u64,
    buffer: Vec<u8>,
}

impl<const N: usize> Scratch<N> {
    const ROW_BYTES: u64 = 8 * N as u64;

    pub fn rows(&self) -> u64 {
        (self.written_bytes + self.buffer.len() as u64) / Self::ROW_BYTES
    }

    pub fn push(&mut self, row: [i64; N]) -> Result<()> {
        self.buffer.extend(row.iter().flat_map(|number| number.to_ne_bytes()));
        if self.buffer.len() >= BUFFER_BYTES {
            self.spill().map_err(Error::scratch)?;
        }
        Ok(())
    }

    pub fn read(&mut self, rows: Range<u64>) -> Result<Vec<[i64; N]>> {
        let (start, end) = (rows.start * Self::ROW_BYTES, rows.end * Self::ROW_BYTES);
        let mut bytes = vec![0; end.min(self.written_bytes).saturating_sub(start) as usize];
        if let Some(file) = &mut self.file {
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).map_err(Error::scratch)?;
        }
        let buffered = |offset: u64| offset.saturating_sub(self.written_bytes) as usize;
        bytes.extend_from_slice(&self.buffer[buffered(start)..buffered(end)]);
        let numbers = bytes.as_chunks::<8>().0;
        Ok(numbers.as_chunks::<N>().0.iter().map(|row| row.map(i64::from_ne_bytes)).collect())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(self.written_bytes))?;
        file.write_all(&self.buffer)?;
        self.written_bytes += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}
