//! The anchor file, which says how the others are stored.

use std::ops::RangeInclusive;

use super::fields::{ByteOrder, Fields, Malformed};

const MAGIC: &[u8] = b"OTF2\0";
const TRACE_FORMAT: u8 = 2;
/// Earlier versions do not say which regions are MPI's.
const OLDEST_VERSION: [u8; 3] = [1, 2, 0];
const CHUNK_BYTES: RangeInclusive<u64> = 256 << 10..=16 << 20;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the file is empty")]
    Empty,
    #[error("the file does not begin like an OTF2 anchor file")]
    NoAnchor,
    #[error("the anchor file is cut off")]
    CutOff(#[from] Malformed),
    #[error("the archive has trace format version {0}, which is unknown; poplake reads version {TRACE_FORMAT}")]
    NewFormat(u8),
    #[error("the archive was written by OTF2 version {}.{}, and poplake reads version 1.2 and later", .0[0], .0[1])]
    OldVersion([u8; 3]),
    #[error(
        "the archive is stored in SIONlib containers, which poplake does not read; record it with SCOREP_TRACING_USE_SION=false"
    )]
    Sion,
    #[error("the archive was written without data (file substrate `none`)")]
    NoData,
    #[error("the archive has the unknown file substrate {0}")]
    Substrate(u8),
    #[error("the archive is compressed with zlib, which poplake does not read")]
    Zlib,
    #[error("the archive has the unknown compression {0}")]
    Compression(u8),
    #[error("the anchor file is damaged: it gives a chunk size of {0} bytes")]
    ChunkSize(u64),
}

#[derive(Debug)]
pub struct Anchor {
    /// Of the library that wrote the archive.
    pub version: [u8; 3],
    pub event_chunk_bytes: u64,
    pub definition_chunk_bytes: u64,
    pub creator: String,
    properties: Vec<(String, String)>,
}

impl Anchor {
    pub fn parse(bytes: &[u8]) -> Result<Self, Refusal> {
        let mut fields = after_magic(bytes).ok_or(if bytes.is_empty() { Refusal::Empty } else { Refusal::NoAnchor })?;
        let anchor_format = fields.byte()?;
        let trace_format = fields.byte()?;
        if trace_format > TRACE_FORMAT {
            return Err(Refusal::NewFormat(trace_format));
        }
        let version = [fields.byte()?, fields.byte()?, fields.byte()?];
        if version < OLDEST_VERSION {
            return Err(Refusal::OldVersion(version));
        }
        let event_chunk_bytes = fields.fixed_64()?;
        let definition_chunk_bytes = fields.fixed_64()?;
        check_substrate(fields.byte()?)?;
        check_compression(fields.byte()?)?;
        check_chunk_size(event_chunk_bytes)?;
        check_chunk_size(definition_chunk_bytes)?;
        let _locations = fields.fixed_64()?;
        let _definitions = fields.fixed_64()?;
        let _machine = fields.text()?;
        let creator = fields.text()?;
        let _description = fields.text()?;
        let property_count = if anchor_format >= 2 { fields.fixed_32()? } else { 0 };
        let properties = fields.list(property_count, |fields| Ok((fields.text()?, fields.text()?)))?;
        Ok(Self { version, event_chunk_bytes, definition_chunk_bytes, creator, properties })
    }

    /// The tracer says that it was told to leave out some MPI communication.
    pub fn lacks_communication(&self) -> bool {
        self.properties.iter().any(|(name, value)| name == "OTF2::MPI_COMMUNICATION_COMPLETE" && value == "false")
    }
}

fn after_magic(bytes: &[u8]) -> Option<Fields<'_>> {
    let [3, mark, rest @ ..] = bytes else { return None };
    Some(Fields::new(rest.strip_prefix(MAGIC)?, ByteOrder::from_mark(*mark)?))
}

fn check_substrate(substrate: u8) -> Result<(), Refusal> {
    match substrate {
        1 => Ok(()),
        2 => Err(Refusal::Sion),
        3 => Err(Refusal::NoData),
        _ => Err(Refusal::Substrate(substrate)),
    }
}

fn check_compression(compression: u8) -> Result<(), Refusal> {
    match compression {
        1 => Ok(()),
        2 => Err(Refusal::Zlib),
        _ => Err(Refusal::Compression(compression)),
    }
}

fn check_chunk_size(bytes: u64) -> Result<(), Refusal> {
    if CHUNK_BYTES.contains(&bytes) { Ok(()) } else { Err(Refusal::ChunkSize(bytes)) }
}
