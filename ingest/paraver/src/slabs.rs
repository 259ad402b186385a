//! The one serial stage: reads, unpacks and fingerprints the file, and hands it on in slabs of whole lines.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use crossbeam_channel::{Receiver, Sender};
use poplake_model::MAX_LINE_BYTES;
use poplake_model::input::Fingerprint;

use crate::scan::PADDING;

/// Whole lines, with `PADDING` bytes on either side.
#[derive(Debug, Default)]
pub struct Slab {
    pub text: Vec<u8>,
    end: usize,
}

impl Slab {
    /// At most about `count` ranges of whole lines.
    pub fn chunks(&self, count: usize) -> Vec<Range<usize>> {
        let size = (self.end - PADDING).div_ceil(count).max(1);
        let after = |start: usize| {
            let from = (start + size - 1).min(self.end - 1);
            memchr::memchr(b'\n', &self.text[from..self.end]).map_or(self.end, |length| from + length + 1)
        };
        let next = |start| (start < self.end).then(|| start..after(start));
        std::iter::successors(next(PADDING), |previous| next(previous.end)).collect()
    }
}

/// How the file ended.
#[derive(Debug, Default)]
pub struct FileEnd {
    pub content_hash: String,
    pub lacks_line_break: bool,
    pub stream_is_cut: bool,
}

pub struct SlabReader<R> {
    pub file: R,
    pub fingerprint: Fingerprint,
    pub slab_bytes: usize,
    /// Leave out a last line without a line break, as it may be cut in the middle of a number.
    pub drops_tail: bool,
}

impl<R: Read> SlabReader<R> {
    /// Fills the slabs that arrive on `empty` and sends them on, until the file or the consumer ends.
    pub fn run(mut self, empty: Receiver<Slab>, full: Sender<Slab>) -> io::Result<FileEnd> {
        let mut end = FileEnd::default();
        let mut carried = Vec::new();
        let mut at_end = false;
        while !at_end && let Ok(mut slab) = empty.recv() {
            let start = PADDING + carried.len();
            let limit = start + self.slab_bytes;
            if slab.text.len() < limit + 1 + PADDING {
                // Zeroed pages stay untouched, so a small trace does not pay for a large slab.
                slab.text = vec![0; limit + 1 + PADDING + self.slab_bytes / 64];
            }
            slab.text[PADDING..start].copy_from_slice(&carried);
            let mut filled = start;
            while !at_end && filled < limit {
                match self.file.read(&mut slab.text[filled..limit]) {
                    Ok(0) => at_end = true,
                    Ok(read) => {
                        self.fingerprint.add(&slab.text[filled..filled + read]);
                        filled += read;
                    }
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                    Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                        (at_end, end.stream_is_cut) = (true, true)
                    }
                    Err(cause) => return Err(cause),
                }
            }
            slab.end = memchr::memrchr(b'\n', &slab.text[start..filled]).map_or(PADDING, |last| start + last + 1);
            carried.clear();
            carried.extend_from_slice(&slab.text[slab.end..filled]);
            if carried.len() > MAX_LINE_BYTES {
                return Err(io::Error::other(format!(
                    "a line is longer than the limit of {} MiB",
                    MAX_LINE_BYTES >> 20
                )));
            }
            end.lacks_line_break = !carried.trim_ascii().is_empty();
            if at_end && end.lacks_line_break && !self.drops_tail && !end.stream_is_cut {
                slab.text[filled] = b'\n';
                slab.end = filled + 1;
            }
            if full.send(slab).is_err() {
                break;
            }
        }
        Ok(FileEnd { content_hash: self.fingerprint.finish(), ..end })
    }
}
