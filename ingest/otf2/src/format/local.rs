//! A location's own definitions: how its ids and its clock relate to the archive's.

use poplake_model::Result;
use rustc_hash::FxHashMap;

use super::fields::{Fields, Malformed};
use super::records::Records;

const MAPPING: u8 = 5;
const CLOCK_OFFSET: u8 = 6;

#[derive(Clone, Debug, Default)]
pub struct Mappings {
    pub regions: Mapping,
    pub metrics: Mapping,
    pub communicators: Mapping,
    pub file_handles: Mapping,
}

/// From the ids in a location's events to those of the global definitions.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// For the local ids 0, 1, 2 and so on.
    dense: Vec<u32>,
    sparse: FxHashMap<u32, u32>,
}

impl Mapping {
    /// An id that the table lacks is global already.
    #[inline(always)]
    pub fn global(&self, local: u32) -> u32 {
        self.dense.get(local as usize).or_else(|| self.sparse.get(&local)).copied().unwrap_or(local)
    }
}

/// What to add to a tick of the location's clock to get the archive's.
#[derive(Clone, Copy, Debug)]
pub struct ClockOffset {
    pub tick: u64,
    pub offset: i64,
}

#[derive(Debug, Default)]
pub struct LocalDefinitions {
    pub mappings: Mappings,
    pub clock_offsets: Vec<ClockOffset>,
}

impl LocalDefinitions {
    pub fn read(records: &mut Records) -> Result<Self> {
        let mut local = Self::default();
        while let Some(kind) = records.advance()? {
            local.add(kind, records.fields()).map_err(|cause| records.damage(kind, cause))?;
        }
        Ok(local)
    }

    fn add(&mut self, kind: u8, mut fields: Fields) -> Result<(), Malformed> {
        match kind {
            MAPPING => self.add_mapping(fields)?,
            CLOCK_OFFSET => self.clock_offsets.push(ClockOffset { tick: fields.fixed_64()?, offset: fields.i64()? }),
            _ => {}
        }
        Ok(())
    }

    fn add_mapping(&mut self, mut fields: Fields) -> Result<(), Malformed> {
        const REGIONS: u8 = 3;
        const METRICS: u8 = 5;
        const COMMUNICATORS: u8 = 6;
        const FILE_HANDLES: u8 = 13;
        let mapping = match fields.byte()? {
            REGIONS => &mut self.mappings.regions,
            METRICS => &mut self.mappings.metrics,
            COMMUNICATORS => &mut self.mappings.communicators,
            FILE_HANDLES => &mut self.mappings.file_handles,
            _ => return Ok(()),
        };
        let count = fields.u64()?;
        let is_sparse = fields.byte()? != 0;
        if is_sparse {
            mapping.sparse.extend(fields.list(count, |fields| Ok((id(fields)?, id(fields)?)))?);
        } else {
            mapping.dense = fields.list(count, id)?;
        }
        Ok(())
    }
}

/// Tables hold 64 bits, for the sake of locations. All other ids have 32.
fn id(fields: &mut Fields) -> Result<u32, Malformed> {
    Ok(fields.u64()? as u32)
}
