//! Streams the records of one PE's log.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use poplake_model::input::{self, Fingerprint, ReadOptions};
use poplake_model::{Error, MAX_LINE_BYTES, Result};

use crate::record::{self, Body, Change, Mark, Record};
use crate::sts::Sts;

const HEADER: &[u8] = b"PROJECTIONS-RECORD";

pub struct Log<'a> {
    path: &'a Path,
    sts: &'a Sts,
    options: &'a ReadOptions,
    source: BufReader<Box<dyn Read + Send>>,
    buffer: Vec<u8>,
    /// The number of the line last read.
    pub line: u64,
    pub fingerprint: Fingerprint,
    /// Known once `next` has returned `None`.
    pub cut_off: bool,
    has_header: bool,
    has_ended: bool,
    stream_broke: bool,
    latest_us: i64,
    /// Bytes of a note's text that are still to come.
    note_bytes: usize,
}

impl<'a> Log<'a> {
    pub fn open(path: &'a Path, sts: &'a Sts, options: &'a ReadOptions, progress: &Arc<AtomicU64>) -> Result<Self> {
        options.check_interrupt()?;
        Ok(Self {
            path,
            sts,
            options,
            source: BufReader::with_capacity(64 << 10, input::open(path, progress)?),
            buffer: Vec::new(),
            line: 0,
            fingerprint: Fingerprint::default(),
            cut_off: false,
            has_header: false,
            has_ended: false,
            stream_broke: false,
            latest_us: 0,
            note_bytes: 0,
        })
    }

    pub fn next(&mut self) -> Result<Option<Record>> {
        while self.read_line()? {
            let whole = self.buffer.ends_with(b"\n");
            let line = self.buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.buffer);
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if line.trim_ascii().is_empty() {
                continue;
            }
            if !self.has_header {
                if whole || !HEADER.starts_with(line) {
                    check_header(line.trim_ascii()).map_err(|cause| Error::at_line(self.path, self.line, cause))?;
                }
                self.has_header = true;
                continue;
            }
            let parsed = record::parse(line, self.sts);
            // Without its line break a record may have lost digits. Only the last one shows by its time that it has not.
            let is_sound_end = |record: &Record| {
                matches!(record.body, Body::Change(Change::EndComputation)) && record.time_us >= self.latest_us
            };
            if !whole && !self.has_ended && !parsed.as_ref().is_ok_and(is_sound_end) {
                break;
            }
            match parsed {
                Ok(record) => return Ok(Some(self.track(record))),
                Err(_) if line.len() <= self.note_bytes => self.note_bytes -= line.len(),
                Err(cause) => return Err(Error::at_line(self.path, self.line, cause)),
            }
        }
        self.cut_off = self.stream_broke || !self.has_ended;
        if self.cut_off && !self.options.allow_partial {
            let evidence = if self.stream_broke {
                "the compressed stream ends early"
            } else {
                "the computation has no end record"
            };
            return Err(Error::cut_off(self.path, self.line.max(1), evidence));
        }
        Ok(None)
    }

    fn track(&mut self, record: Record) -> Record {
        self.note_bytes = 0;
        match record.body {
            Body::Change(change) => {
                self.latest_us = self.latest_us.max(record.time_us);
                self.has_ended |= matches!(change, Change::EndComputation);
            }
            Body::Mark(Mark::Note { missing, .. }) => self.note_bytes = missing,
            _ => {}
        }
        record
    }

    fn read_line(&mut self) -> Result<bool> {
        self.buffer.clear();
        if self.stream_broke {
            return Ok(false);
        }
        match self.source.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut self.buffer) {
            Ok(_) => {}
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => self.stream_broke = true,
            Err(cause) => return Err(Error::at_line(self.path, self.line + 1, cause)),
        }
        if self.buffer.is_empty() {
            return Ok(false);
        }
        self.line += 1;
        if self.buffer.len() > MAX_LINE_BYTES {
            let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            return Err(Error::at_line(self.path, self.line, cause));
        }
        if self.line.is_multiple_of(65_536) {
            self.options.check_interrupt()?;
        }
        self.fingerprint.add(&self.buffer);
        Ok(true)
    }
}

fn check_header(line: &[u8]) -> Result<(), &'static str> {
    if !line.starts_with(HEADER) {
        Err("expected PROJECTIONS-RECORD; logs written with +binary-trace cannot be read")
    } else if line.contains(&b'\r') {
        Err("its lines end in CR alone; convert them to LF")
    } else if line.ends_with(b"DELTA") {
        Err("logs with relative times (DELTA) cannot be read")
    } else {
        Ok(())
    }
}
