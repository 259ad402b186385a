//! The global definitions. Ids may be sparse and out of order, so nothing is resolved until all are read.

use std::collections::BTreeMap;

use poplake_model::Result;
use rustc_hash::FxHashMap;

use super::codes::{group_kind, paradigm};
use super::fields::{Fields, Malformed, UNDEFINED_32, UNDEFINED_64};
use super::records::Records;

const CLOCK: u8 = 5;
const STRING: u8 = 10;
const TREE_NODE: u8 = 12;
const LOCATION_GROUP: u8 = 13;
const LOCATION: u8 = 14;
const REGION: u8 = 15;
const GROUP: u8 = 18;
const METRIC_MEMBER: u8 = 19;
const METRIC_CLASS: u8 = 20;
const METRIC_INSTANCE: u8 = 21;
const COMMUNICATOR: u8 = 22;
const FILE: u8 = 38;
const DIRECTORY: u8 = 39;
const FILE_HANDLE: u8 = 40;
const INTER_COMMUNICATOR: u8 = 43;

/// The id of a string.
#[derive(Clone, Copy, Debug)]
pub struct Text(u32);

#[derive(Debug, Default)]
pub struct Definitions {
    pub ticks_per_second: u64,
    /// When the run began, in ns since 1970.
    pub date_ns: Option<u64>,
    strings: FxHashMap<u32, String>,
    pub tree_nodes: FxHashMap<u32, TreeNode>,
    pub location_groups: BTreeMap<u32, LocationGroup>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: BTreeMap<u32, Region>,
    /// The location of each rank of `MPI_COMM_WORLD`.
    pub world: Vec<u64>,
    /// Only MPI's: the others are teams of threads.
    pub groups: FxHashMap<u32, Group>,
    pub communicators: BTreeMap<u32, Communicator>,
    pub metric_members: BTreeMap<u32, MetricMember>,
    /// The members of each class.
    pub metric_classes: FxHashMap<u32, Vec<u32>>,
    /// The class of each instance. Both share one range of ids.
    pub metric_instances: FxHashMap<u32, u32>,
    files: FxHashMap<u32, Text>,
    /// The file of each.
    file_handles: FxHashMap<u32, u32>,
}

/// A part of the machine: a rack, a host, a device.
#[derive(Debug)]
pub struct TreeNode {
    pub name: Text,
    pub class: Text,
    pub parent: u32,
}

/// A process, or its context on an accelerator.
#[derive(Debug)]
pub struct LocationGroup {
    pub kind: u8,
    pub tree_node: u32,
    pub creator: u32,
}

/// Whatever has an event file: a thread, a stream or a source of metrics.
#[derive(Debug)]
pub struct Location {
    pub name: Text,
    pub kind: u8,
    pub events: u64,
    pub group: u32,
}

#[derive(Debug)]
pub struct Region {
    pub name: Text,
    pub file: Text,
    pub first_line: u32,
    pub role: u8,
    pub paradigm: u8,
}

#[derive(Debug)]
pub enum Group {
    Ranks {
        /// The world rank of each.
        members: Vec<u64>,
        /// Events give world ranks, and not positions among the members.
        has_world_ranks: bool,
    },
    Caller,
}

/// The ids of its groups.
#[derive(Debug)]
pub enum Communicator {
    Within(u32),
    Between(u32, u32),
}

#[derive(Debug)]
pub struct MetricMember {
    pub name: Text,
    /// Each value is a sum since the start.
    pub is_running_total: bool,
    pub value_type: u8,
    /// The values stand for themselves times this power of ten.
    pub exponent: i64,
}

impl Definitions {
    pub fn read(records: &mut Records) -> Result<Self> {
        let mut definitions = Self::default();
        while let Some(kind) = records.advance()? {
            definitions.add(kind, records.fields()).map_err(|cause| records.damage(kind, cause))?;
        }
        Ok(definitions)
    }

    /// Empty if it is undefined.
    pub fn text(&self, text: Text) -> &str {
        self.strings.get(&text.0).map_or("", String::as_str)
    }

    /// The name of a handle's file. A pipe or a terminal has none.
    pub fn file_of(&self, handle: u32) -> Option<&str> {
        Some(self.text(*self.files.get(self.file_handles.get(&handle)?)?))
    }

    fn add(&mut self, kind: u8, mut fields: Fields) -> Result<(), Malformed> {
        let fields = &mut fields;
        match kind {
            CLOCK => self.set_clock(fields)?,
            STRING => _ = self.strings.insert(fields.u32()?, on_one_line(&fields.text()?)),
            TREE_NODE => _ = self.tree_nodes.insert(fields.u32()?, tree_node(fields)?),
            LOCATION_GROUP => _ = self.location_groups.insert(fields.u32()?, location_group(fields)?),
            LOCATION => _ = self.locations.insert(fields.u64()?, location(fields)?),
            REGION => _ = self.regions.insert(fields.u32()?, region(fields)?),
            GROUP => self.add_group(fields)?,
            METRIC_MEMBER => _ = self.metric_members.insert(fields.u32()?, metric_member(fields)?),
            METRIC_CLASS => _ = self.metric_classes.insert(fields.u32()?, metric_class(fields)?),
            METRIC_INSTANCE => _ = self.metric_instances.insert(fields.u32()?, fields.u32()?),
            COMMUNICATOR => _ = self.communicators.insert(fields.u32()?, communicator(fields)?),
            INTER_COMMUNICATOR => _ = self.communicators.insert(fields.u32()?, inter_communicator(fields)?),
            FILE | DIRECTORY => _ = self.files.insert(fields.u32()?, text(fields)?),
            FILE_HANDLE => _ = self.file_handles.insert(fields.u32()?, file_of_handle(fields)?),
            _ => {}
        }
        Ok(())
    }

    /// The span that it gives is not reliable, so the events' own is used.
    fn set_clock(&mut self, fields: &mut Fields) -> Result<(), Malformed> {
        self.ticks_per_second = fields.u64()?;
        let _first_tick = fields.u64()?;
        let _length = fields.u64()?;
        if !fields.is_empty() {
            self.date_ns = Some(fields.u64()?).filter(|date| *date != UNDEFINED_64);
        }
        Ok(())
    }

    /// EZTrace gives the world and a group of ranks one id, so the two are kept apart.
    fn add_group(&mut self, fields: &mut Fields) -> Result<(), Malformed> {
        const HAS_WORLD_RANKS: u32 = 1;
        let id = fields.u32()?;
        let _name = text(fields)?;
        let _obsolete_kind = fields.byte()?;
        let count = fields.u32()?;
        let members = fields.list(count, Fields::u64)?;
        let kind = fields.byte()?;
        if fields.byte()? != paradigm::MPI {
            return Ok(());
        }
        let has_world_ranks = fields.u32()? & HAS_WORLD_RANKS != 0;
        match kind {
            group_kind::WORLD => self.world = members,
            group_kind::RANKS => _ = self.groups.insert(id, Group::Ranks { members, has_world_ranks }),
            group_kind::SELF => _ = self.groups.insert(id, Group::Caller),
            _ => {}
        }
        Ok(())
    }
}

/// A path of regions has one name a line, so no name may hold a line break.
fn on_one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

fn text(fields: &mut Fields) -> Result<Text, Malformed> {
    fields.u32().map(Text)
}

fn tree_node(fields: &mut Fields) -> Result<TreeNode, Malformed> {
    Ok(TreeNode { name: text(fields)?, class: text(fields)?, parent: fields.u32()? })
}

fn location_group(fields: &mut Fields) -> Result<LocationGroup, Malformed> {
    let _name = text(fields)?;
    let kind = fields.byte()?;
    let tree_node = fields.u32()?;
    let creator = if fields.is_empty() { UNDEFINED_32 } else { fields.u32()? };
    Ok(LocationGroup { kind, tree_node, creator })
}

fn location(fields: &mut Fields) -> Result<Location, Malformed> {
    Ok(Location { name: text(fields)?, kind: fields.byte()?, events: fields.u64()?, group: fields.u32()? })
}

fn region(fields: &mut Fields) -> Result<Region, Malformed> {
    let name = text(fields)?;
    let _description = text(fields)?;
    let _obsolete_kind = fields.byte()?;
    let file = text(fields)?;
    let first_line = fields.u32()?;
    let _last_line = fields.u32()?;
    let _mangled_name = text(fields)?;
    Ok(Region { name, file, first_line, role: fields.byte()?, paradigm: fields.byte()? })
}

fn metric_member(fields: &mut Fields) -> Result<MetricMember, Malformed> {
    const SUMMED_FROM_START: u8 = 0;
    const DECIMAL: u8 = 1;
    let name = text(fields)?;
    let _description = text(fields)?;
    let _source = fields.byte()?;
    let is_running_total = fields.byte()? == SUMMED_FROM_START;
    let value_type = fields.byte()?;
    let base = fields.byte()?;
    let exponent = fields.i64()?;
    Ok(MetricMember { name, is_running_total, value_type, exponent: if base == DECIMAL { exponent } else { 0 } })
}

fn metric_class(fields: &mut Fields) -> Result<Vec<u32>, Malformed> {
    let count = fields.byte()?;
    fields.list(count, Fields::u32)
}

fn communicator(fields: &mut Fields) -> Result<Communicator, Malformed> {
    let _name = text(fields)?;
    Ok(Communicator::Within(fields.u32()?))
}

fn inter_communicator(fields: &mut Fields) -> Result<Communicator, Malformed> {
    let _name = text(fields)?;
    Ok(Communicator::Between(fields.u32()?, fields.u32()?))
}

fn file_of_handle(fields: &mut Fields) -> Result<u32, Malformed> {
    let _name = text(fields)?;
    fields.u32()
}
