//! Reads, unpacks and fingerprints the file, in slabs of whole lines.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use poplake_model::MAX_LINE_BYTES;
use poplake_model::input::Fingerprint;

use crate::parse::PADDING;

/// So much is still in cache when it is hashed.
const PIECE_BYTES: usize = 256 << 10;

/// Whole lines, with `PADDING` bytes on either side.
#[derive(Debug, Default)]
pub struct Slab {
    pub text: Vec<u8>,
    end: usize,
}

impl Slab {
    /// At most about `count` ranges of whole lines.
    pub fn chunks(&self, count: usize) -> Vec<Range<usize>> {
        let size = self.end.saturating_sub(PADDING).div_ceil(count).max(1);
        let after = |start: usize| {
            let from = (start + size - 1).min(self.end - 1);
            memchr::memchr(b'\n', &self.text[from..self.end]).map_or(self.end, |length| from + length + 1)
        };
        let next = |start| (start < self.end).then(|| start..after(start));
        std::iter::successors(next(PADDING), |previous| next(previous.end)).collect()
    }
}

/// How the file ended.
#[derive(Debug)]
pub struct FileEnd {
    pub content_hash: String,
    pub lacks_line_break: bool,
    pub stream_is_cut: bool,
}

pub struct SlabReader<R> {
    file: R,
    fingerprint: Fingerprint,
    slab_bytes: usize,
    /// Leave out a last line without a line break, as it may be cut in the middle of a number.
    drops_tail: bool,
    /// The start of a line that the last slab did not hold whole.
    carried: Vec<u8>,
    outcome: Option<io::Result<FileEnd>>,
}

impl<R: Read> SlabReader<R> {
    pub fn new(file: R, fingerprint: Fingerprint, slab_bytes: usize, drops_tail: bool) -> Self {
        Self { file, fingerprint, slab_bytes, drops_tail, carried: Vec::new(), outcome: None }
    }

    /// Replaces the slab's lines by the next ones. After the file's end, or a failure, there are none.
    pub fn fill(&mut self, slab: &mut Slab) {
        slab.end = PADDING;
        if self.outcome.is_none() {
            self.outcome = self.read(slab).transpose();
        }
    }

    pub fn has_ended(&self) -> bool {
        self.outcome.is_some()
    }

    pub fn into_end(self) -> io::Result<FileEnd> {
        self.outcome.unwrap_or_else(|| Err(io::Error::other("it was not read to its end")))
    }

    fn read(&mut self, slab: &mut Slab) -> io::Result<Option<FileEnd>> {
        let start = PADDING + self.carried.len();
        let limit = start + self.slab_bytes;
        if slab.text.len() < limit + 1 + PADDING {
            // Zeroed pages stay untouched, so a small trace does not pay for a large slab.
            slab.text = vec![0; limit + 1 + PADDING + self.slab_bytes / 64];
        }
        slab.text[PADDING..start].copy_from_slice(&self.carried);
        let (mut filled, mut at_end, mut stream_is_cut) = (start, false, false);
        while !at_end && filled < limit {
            match self.file.read(&mut slab.text[filled..limit.min(filled + PIECE_BYTES)]) {
                Ok(0) => at_end = true,
                Ok(read) => {
                    self.fingerprint.add(&slab.text[filled..filled + read]);
                    filled += read;
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => (at_end, stream_is_cut) = (true, true),
                Err(cause) => return Err(cause),
            }
        }
        slab.end = memchr::memrchr(b'\n', &slab.text[start..filled]).map_or(PADDING, |last| start + last + 1);
        self.carried.clear();
        self.carried.extend_from_slice(&slab.text[slab.end..filled]);
        if self.carried.len() > MAX_LINE_BYTES {
            return Err(io::Error::other(format!("a line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)));
        }
        let lacks_line_break = at_end && !self.carried.trim_ascii().is_empty();
        if lacks_line_break && !self.drops_tail && !stream_is_cut {
            slab.text[filled] = b'\n';
            slab.end = filled + 1;
        }
        Ok(at_end.then(|| FileEnd { content_hash: self.fingerprint.finish(), lacks_line_break, stream_is_cut }))
    }
}
