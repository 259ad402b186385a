//! Splits a file of definitions or events into records.
//!
//! A file is a series of chunks of one size. Each has a header, whole records, and padding. Only a window of the file
//! is in memory, and the file is open only while the window moves, so any number can be read side by side.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use poplake_model::input::Fingerprint;
use poplake_model::{Error, Result};

use super::fields::{ByteOrder, ESCAPE, Fields};

const END_OF_CHUNK: u8 = 0;
const END_OF_FILE: u8 = 2;
const CHUNK_HEADER: u8 = 3;
/// Its type, the byte order, and the numbers of its first and last event.
const CHUNK_HEADER_BYTES: usize = 18;
pub const WINDOW_BYTES: usize = 128 << 10;

/// How the length of a record's fields is known.
#[derive(Clone, Copy)]
pub enum Framing {
    /// It stands before them.
    Length,
    /// They are one number that begins with its count.
    Counted,
    /// They are eight bytes.
    Fixed,
}

/// The framing of each record type.
pub type Framings = [Framing; 256];
pub const DEFINITION_FRAMINGS: Framings = [Framing::Length; 256];

/// Where a file stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Whole,
    CutOff,
}

/// What the bytes at a position turn out to be.
enum Frame {
    Record {
        kind: u8,
        fields: Range<usize>,
    },
    EndOfChunk,
    EndOfFile,
    /// More than the window holds.
    Incomplete,
}

pub struct Records {
    path: PathBuf,
    file_bytes: u64,
    chunk_bytes: u64,
    framings: &'static Framings,
    order: ByteOrder,
    /// Never reaches past the end of its chunk.
    window: Vec<u8>,
    window_bytes: usize,
    /// Where the window begins in the file.
    window_start: u64,
    chunk_end: u64,
    /// The current record's fields in the window. The next record follows them.
    current: Range<usize>,
    fingerprint: Fingerprint,
    declared_events: u64,
    end: Option<End>,
}

impl Records {
    pub fn open(path: &Path, chunk_bytes: u64, framings: &'static Framings, window_bytes: usize) -> io::Result<Self> {
        let metadata = path.metadata()?;
        // Opening a named pipe would block.
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(Self {
            path: path.to_owned(),
            file_bytes: metadata.len(),
            chunk_bytes,
            framings,
            order: ByteOrder::Little,
            window: Vec::new(),
            window_bytes,
            window_start: 0,
            chunk_end: 0,
            current: 0..0,
            fingerprint: Fingerprint::default(),
            declared_events: 0,
            end: None,
        })
    }

    /// Moves to the next record and returns its type, or `None` at the end.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<Option<u8>> {
        loop {
            match self.frame() {
                Frame::Record { kind, fields } => {
                    self.current = fields;
                    return Ok(Some(kind));
                }
                _ if self.end.is_some() => return Ok(None),
                frame => self.pass(frame)?,
            }
        }
    }

    /// As `advance`, if the window holds the next record and that `is_wanted`.
    #[inline(always)]
    pub fn advance_if(&mut self, is_wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let Frame::Record { kind, fields } = self.frame() else { return None };
        is_wanted(kind).then(|| {
            self.current = fields;
            kind
        })
    }

    /// The same for a record of [`Framing::Fixed`]. Returns its number.
    #[inline(always)]
    pub fn advance_to_word(&mut self, kind: u8) -> Option<u64> {
        let start = self.current.end;
        let [own_kind, word @ ..]: [u8; 9] = self.window.get(start..start + 9)?.try_into().ok()?;
        (own_kind == kind).then(|| {
            self.current = start + 1..start + 9;
            self.order.word(word)
        })
    }

    /// Those of the current record.
    #[inline(always)]
    pub fn fields(&self) -> Fields<'_> {
        Fields::new(&self.window[self.current.clone()], self.order)
    }

    pub fn chunks(&self) -> u64 {
        self.file_bytes.div_ceil(self.chunk_bytes)
    }

    /// Makes the next record the first of a chunk.
    pub fn seek(&mut self, chunk: u64) {
        self.window.clear();
        self.current = 0..0;
        self.window_start = chunk * self.chunk_bytes;
        self.chunk_end = self.window_start;
        self.end = None;
    }

    pub fn is_cut_off(&self) -> bool {
        self.end == Some(End::CutOff)
    }

    pub fn position(&self) -> u64 {
        self.window_start + self.current.end as u64
    }

    /// How many events the headers of the chunks so far have announced.
    pub fn declared_events(&self) -> u64 {
        self.declared_events
    }

    /// Of all records, once the last has been read. Padding does not count.
    pub fn content_hash(&self) -> String {
        self.fingerprint.finish()
    }

    /// Blames the current record.
    #[cold]
    pub fn damage(&self, kind: u8, cause: impl Display) -> Error {
        self.damage_at(self.window_start + self.current.start as u64, format!("a record of type {kind}: {cause}"))
    }

    pub fn cut_off_evidence(&self) -> String {
        format!("it stops after {} bytes, without its end mark", self.file_bytes)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    #[inline(always)]
    fn frame(&self) -> Frame {
        let start = self.current.end;
        let Some((&kind, rest)) = self.window[start..].split_first() else { return Frame::Incomplete };
        match kind {
            END_OF_CHUNK => return Frame::EndOfChunk,
            END_OF_FILE => return Frame::EndOfFile,
            _ => {}
        }
        let (skipped, length) = match (self.framings[usize::from(kind)], rest) {
            (Framing::Fixed, _) => (0, 8),
            (Framing::Counted, [ESCAPE, ..]) => (0, 1),
            (Framing::Counted, [count, ..]) => (0, 1 + u64::from(*count)),
            (Framing::Length, [ESCAPE, long @ ..]) => match long.first_chunk() {
                Some(length) => (9, self.order.word(*length)),
                None => return Frame::Incomplete,
            },
            (Framing::Length, [length, ..]) => (1, u64::from(*length)),
            (_, []) => return Frame::Incomplete,
        };
        if length > (rest.len() - skipped) as u64 {
            return Frame::Incomplete;
        }
        let first = start + 1 + skipped;
        Frame::Record { kind, fields: first..first + length as usize }
    }

    /// Deals with what is no record.
    #[cold]
    fn pass(&mut self, frame: Frame) -> Result<()> {
        self.drop_read_bytes();
        let window_end = self.window_start + self.window.len() as u64;
        match frame {
            Frame::EndOfFile if self.chunk_end < self.file_bytes => {
                return Err(self.damage_at(self.window_start, "an end mark stands before the last chunk"));
            }
            Frame::EndOfFile => self.end = Some(End::Whole),
            Frame::EndOfChunk => self.begin_chunk()?,
            _ if self.window_start == self.chunk_end => self.begin_chunk()?,
            _ if window_end == self.file_bytes => self.end = Some(End::CutOff),
            _ if window_end == self.chunk_end => {
                return Err(self.damage_at(self.window_start, "a record reaches past the end of its chunk"));
            }
            _ => self.extend_window()?,
        }
        Ok(())
    }

    fn drop_read_bytes(&mut self) {
        let read = self.current.end;
        self.fingerprint.add(&self.window[..read]);
        self.window.drain(..read);
        self.window_start += read as u64;
        self.current = 0..0;
    }

    fn begin_chunk(&mut self) -> Result<()> {
        self.window.clear();
        self.window_start = self.chunk_end;
        self.chunk_end += self.chunk_bytes;
        if self.file_bytes < self.window_start + CHUNK_HEADER_BYTES as u64 {
            self.end = Some(End::CutOff);
            return Ok(());
        }
        self.extend_window()?;
        let (order, events) = chunk_header(&self.window)
            .ok_or_else(|| self.damage_at(self.window_start, "no chunk of OTF2 records begins here"))?;
        self.order = order;
        self.declared_events = self.declared_events.saturating_add(events);
        self.current = CHUNK_HEADER_BYTES..CHUNK_HEADER_BYTES;
        Ok(())
    }

    /// The window doubles for a record that is larger than it.
    fn extend_window(&mut self) -> Result<()> {
        let held = self.window.len();
        let available = self.chunk_end.min(self.file_bytes) - self.window_start;
        self.window.resize(self.window_bytes.max(2 * held).min(available as usize), 0);
        let offset = self.window_start + held as u64;
        File::open(&self.path)
            .and_then(|file| file.read_exact_at(&mut self.window[held..], offset))
            .map_err(|cause| Error::input(&self.path, cause))
    }

    fn damage_at(&self, position: u64, cause: impl Display) -> Error {
        Error::input(&self.path, format!("the file is damaged at byte {position}: {cause}"))
    }
}

/// A chunk's byte order and number of events.
fn chunk_header(bytes: &[u8]) -> Option<(ByteOrder, u64)> {
    let [CHUNK_HEADER, mark, numbers @ ..] = bytes else { return None };
    let order = ByteOrder::from_mark(*mark)?;
    let mut fields = Fields::new(numbers, order);
    let first_event = fields.fixed_64().ok()?;
    let last_event = fields.fixed_64().ok()?;
    Some((order, last_event.checked_sub(first_event).map_or(0, |further| further.saturating_add(1))))
}
