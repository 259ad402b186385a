//! Opening, decoding and fingerprinting inputs, the same way for every format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use chrono::{DateTime, Datelike, NaiveDateTime, TimeDelta, Utc};
use rayon::prelude::*;
use twox_hash::XxHash3_128;

use crate::spill::budget::MemoryBudget;
use crate::{Error, Footprint, Result};

/// The largest file that is read whole: labels, profiles and results, never traces.
pub const MAX_TEXT_BYTES: u64 = 1 << 30;
/// How the stand-in begins that Git leaves for a large file that it has not fetched.
const LFS_POINTER: &[u8] = b"version https://git-lfs.";

/// How to read, and the line back to the user.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Read a cut-off input as far as it goes.
    pub allow_partial: bool,
    /// The user's file of event types, for formats that number them.
    pub event_map: Option<PathBuf>,
    /// The bytes that reading should stay within.
    pub memory_limit: Option<usize>,
    /// Holds the arrays that grow with the input, under the same limit.
    pub budget: MemoryBudget,
    /// Bytes of the files read so far, as stored.
    pub progress: Arc<AtomicU64>,
    pub interrupted: Arc<AtomicBool>,
}

impl ReadOptions {
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Refuses an input that cannot be read within the limit.
    pub fn check_room(&self, input: &Path, footprint: Footprint) -> Result<()> {
        footprint.check(self.memory_limit).map_err(|cause| Error::input(input, cause))
    }
}

/// Opens a file, unpacking gzip or zstd if its first bytes say so. A cut-off stream fails with `UnexpectedEof`.
pub fn open(path: &Path, progress: &Arc<AtomicU64>) -> Result<Box<dyn Read + Send>> {
    let unpack = || -> io::Result<Box<dyn Read + Send>> {
        // Opening a named pipe would block, and a trace may have to be read twice.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let (file, progress) = (File::open(path)?, Arc::clone(progress));
        let source = Source { length: file.metadata()?.len(), file, position: 0, progress };
        let mut file = BufReader::with_capacity(64 << 10, source);
        Ok(match file.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::with_buffer(file)?)
            }
            start if start.starts_with(LFS_POINTER) => {
                return Err(io::Error::other("this is a Git LFS pointer, not the file itself; run `git lfs pull`"));
            }
            _ => Box::new(file),
        })
    };
    unpack().map_err(|cause| Error::unreadable(path, cause))
}

/// The first bytes of a file as text, to recognise its format by.
pub fn peek(path: &Path, bytes: u64) -> Result<String> {
    let mut start = Vec::new();
    let outcome = open(path, &Arc::default())?.take(bytes).read_to_end(&mut start);
    match outcome {
        Err(cause) if start.is_empty() => Err(Error::input(path, cause)),
        _ => Ok(decode(&start)),
    }
}

/// A whole small file as text.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut file = open(path, &Arc::default())?.take(MAX_TEXT_BYTES + 1);
    file.read_to_end(&mut bytes).map_err(|cause| Error::input(path, cause))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(Error::input(path, format!("larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    Ok(decode(&bytes))
}

/// Text as its byte-order mark says, else UTF-8, else Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let assumed = if std::str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    assumed.decode(bytes).0.into_owned()
}

/// The lines of a text, also where they end in CR alone.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// In any letter case.
pub fn starts_like(name: &str, start: &str) -> bool {
    name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
}

/// A file's name without any compression suffix and then without `extension`, both in any case.
pub fn stem(path: &Path, extension: &str) -> Option<String> {
    fn strip<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(stem)
    }
    let name = path.file_name()?.to_string_lossy();
    let unpacked = strip(&name, ".gz").or_else(|| strip(&name, ".zst")).unwrap_or(&name);
    strip(unpacked, extension).map(str::to_owned)
}

/// A date without a zone, taken as UTC, unless it is too early or lies in the future.
pub fn plausible(date: NaiveDateTime) -> Option<DateTime<Utc>> {
    let date = date.and_utc();
    (date.year() >= 1995 && date <= Utc::now() + TimeDelta::days(1)).then_some(date)
}

/// The fingerprint of a small file's text.
pub fn digest(text: &str) -> String {
    let mut fingerprint = Fingerprint::default();
    fingerprint.add(text.as_bytes());
    fingerprint.finish()
}

/// Hashes the unpacked content of a run, which is its identity.
#[derive(Default)]
pub struct Fingerprint(XxHash3_128);

impl Fingerprint {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub fn finish(&self) -> String {
        format!("{:032x}", self.0.finish_128())
    }
}

/// A file that reports its progress, and spreads large reads over all cores.
struct Source {
    file: File,
    length: u64,
    position: u64,
    progress: Arc<AtomicU64>,
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const PIECE: usize = 512 << 10;
        let wanted = self.length.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let read = if wanted < 2 * PIECE {
            self.file.read_at(buffer, self.position)?
        } else {
            let read_piece = |(index, piece)| self.file.read_exact_at(piece, self.position + (index * PIECE) as u64);
            buffer[..wanted].par_chunks_mut(PIECE).enumerate().try_for_each(read_piece)?;
            wanted
        };
        self.position += read as u64;
        self.progress.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}
