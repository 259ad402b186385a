//! zstd, always with its checksum, so that damaged bytes fail to read and cannot give wrong numbers.

use std::cell::RefCell;
use std::io;

use bytes::Bytes;
use zstd::bulk::Compressor;

use crate::error::{Error, Result};

const LEVEL: i32 = 1;
/// Finds repeats and skips entropy coding, which gains little on packed deltas.
const PAGE_LEVEL: i32 = -8;

pub fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    compressor(LEVEL).and_then(|mut compressor| compressor.compress(bytes)).map_err(internal)
}

pub fn unpack(packed: &[u8]) -> io::Result<Bytes> {
    zstd::decode_all(packed).map(Bytes::from)
}

/// Packs a Parquet page, with a compressor that the thread keeps.
pub fn pack_page(page: &[u8]) -> Result<Bytes> {
    thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
    let packed = COMPRESSOR.with_borrow_mut(|slot| match slot {
        Some(compressor) => compressor.compress(page),
        None => slot.insert(compressor(PAGE_LEVEL)?).compress(page),
    });
    packed.map(Bytes::from).map_err(internal)
}

fn compressor(level: i32) -> io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(level)?;
    compressor.include_checksum(true)?;
    Ok(compressor)
}

fn internal(cause: io::Error) -> Error {
    Error::Internal(cause.to_string())
}
