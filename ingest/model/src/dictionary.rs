//! Rows refer to what repeats (names, regions, combinations of them) by number.

use std::borrow::Cow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Activity, Interner, MpiOperation, Texts};

/// A text in a [`Dictionary`]. The default is no text, stored as NULL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);

/// A nest of user regions in a [`Dictionary`]. The default is outside every region.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region(u32);

impl Region {
    #[inline(always)]
    pub fn number(self) -> u32 {
        self.0
    }
}

/// The runtime or family that a call belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum CallKind {
    #[default]
    None,
    Mpi,
    MpiIo,
    PosixIo,
    Flush,
    Openmp,
    Pthread,
    Ompss,
    /// A host's call into CUDA, HIP, OpenCL or OpenACC.
    GpuApi,
    Kernel,
    Transfer,
    /// Work of another runtime, such as Charm++ packing a message.
    Runtime,
    /// A user function, NVTX range, phase marker or entry method.
    Region,
}

impl CallKind {
    /// As the tables spell it.
    pub fn label(self) -> Option<&'static str> {
        (self != Self::None).then(|| self.into())
    }

    pub fn is_mpi(self) -> bool {
        matches!(self, Self::Mpi | Self::MpiIo)
    }
}

/// Everything that holds throughout an interval.
#[derive(Clone, Copy, Debug, Default, Eq)]
#[repr(C)]
pub struct Context {
    pub state: u32,
    /// The enclosing runtime call. An MPI call wins over any other.
    pub call: Name,
    pub region: Region,
    /// The active hardware counter set, from 1; 0 if none was announced.
    pub counter_set: u32,
    pub call_kind: CallKind,
    pub in_posix_io: bool,
    pub flushing: bool,
    /// Some host thread of the task is in MPI. Kept on the task's first thread only.
    pub task_in_mpi: bool,
    /// Bit 0: `instructions` is a share of a reading that spans several intervals. Bit 1: likewise `cycles`.
    pub prorated: u8,
}

impl Context {
    #[inline(always)]
    pub fn is(&self, activity: Activity) -> bool {
        self.state == activity.id()
    }

    /// For [`Interner::intern_hinted`].
    #[inline(always)]
    pub fn hint(&self) -> u32 {
        self.state ^ self.call.0 << 6 ^ self.region.0 << 16 ^ u32::from(self.task_in_mpi) << 31
    }

    /// Three words in place of nine fields, in the order of memory: this runs once per interval.
    #[inline(always)]
    fn words(&self) -> [u64; 3] {
        let flags = [self.call_kind as u8, self.in_posix_io.into(), self.flushing.into(), self.task_in_mpi.into()];
        let word = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        [
            word(self.state, self.call.0),
            word(self.region.0, self.counter_set),
            word(u32::from_le_bytes(flags), self.prorated.into()),
        ]
    }
}

impl PartialEq for Context {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let ([a, b, c], [x, y, z]) = (self.words(), other.words());
        (a ^ x) | (b ^ y) | (c ^ z) == 0
    }
}

impl Hash for Context {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.words().into_iter().for_each(|word| hasher.write_u64(word));
    }
}

/// What ended a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ending {
    /// Its own exit record.
    #[default]
    Exit,
    /// Another record, such as the next entry.
    Replaced,
    /// Nothing: it was open when its thread ended.
    Open,
}

impl Ending {
    pub fn label(self) -> &'static str {
        match self {
            Self::Exit => "exit",
            Self::Replaced => "replaced",
            Self::Open => "open",
        }
    }
}

/// What was called, and from where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub event_type: u32,
    pub value: u64,
    pub name: Name,
    pub kind: CallKind,
    pub region: Region,
    pub ending: Ending,
}

impl Site {
    /// `None` for other calls, and for MPI functions that [`MpiOperation`] lacks.
    #[inline]
    pub fn mpi_operation(&self) -> Option<MpiOperation> {
        MpiOperation::from_id(self.value).filter(|_| self.kind.is_mpi())
    }
}

/// The numbering that one [`crate::Batcher`]'s rows use.
#[derive(Debug, Default)]
pub struct Dictionary {
    texts: Texts,
    /// The enclosing nest and the innermost name of each nest.
    regions: Interner<(Region, Name)>,
    /// Names that replace the conventional ones of [`Activity`].
    pub state_names: FxHashMap<u32, String>,
    pub contexts: Interner<Context>,
    pub sites: Interner<Site>,
}

impl Dictionary {
    pub fn name(&mut self, text: &str) -> Name {
        Name(self.texts.intern(text) + 1)
    }

    pub fn text(&self, name: Name) -> Option<&str> {
        name.0.checked_sub(1).map(|id| &self.texts[id])
    }

    pub fn state_name(&self, state: u32) -> Cow<'_, str> {
        let own = self.state_names.get(&state).map(String::as_str);
        let conventional = Activity::from_id(state).map(Activity::label);
        own.or(conventional).map_or_else(|| format!("State {state}").into(), Cow::from)
    }

    /// The nest after entering `name` from `outer`. A name stands in a nest once, so recursion does not grow it.
    pub fn enter(&mut self, outer: Region, name: Name) -> Region {
        let mut inside = Vec::new();
        let mut rest = outer;
        if self.nest(outer).any(|entered| entered == name) {
            while let Some((parent, entered)) = self.step(rest) {
                rest = parent;
                if entered == name {
                    break;
                }
                inside.push(entered);
            }
        }
        let push = |nest, name| Region(self.regions.intern(&(nest, name)) + 1);
        inside.into_iter().rev().chain([name]).fold(rest, push)
    }

    /// The names of a nest, innermost first.
    pub fn nest(&self, region: Region) -> impl Iterator<Item = Name> + '_ {
        std::iter::successors(self.step(region), |(outer, _)| self.step(*outer)).map(|(_, name)| name)
    }

    pub fn innermost(&self, region: Region) -> Option<&str> {
        self.text(self.step(region)?.1)
    }

    /// The names of a nest, outermost first, one a line: no format allows a line break inside a name.
    pub fn path(&self, region: Region) -> Option<Cow<'_, str>> {
        let (outer, innermost) = self.step(region)?;
        if outer == Region::default() {
            return self.text(innermost).map(Cow::from);
        }
        let mut names: Vec<&str> = self.nest(region).filter_map(|name| self.text(name)).collect();
        names.reverse();
        Some(names.join("\n").into())
    }

    /// Forgets all names, nests, contexts and sites. Those that are still in use must be given new numbers.
    pub fn renew(&mut self) -> Renumbering<'_> {
        let fresh = Self { state_names: std::mem::take(&mut self.state_names), ..Self::default() };
        let old = std::mem::replace(self, fresh);
        Renumbering { old, new: self, regions: FxHashMap::default() }
    }

    fn step(&self, region: Region) -> Option<(Region, Name)> {
        region.0.checked_sub(1).map(|id| self.regions[id])
    }
}

/// Carries what is still in use into a renewed [`Dictionary`].
pub struct Renumbering<'a> {
    old: Dictionary,
    new: &'a mut Dictionary,
    /// The new number of each nest that has been carried.
    regions: FxHashMap<Region, Region>,
}

impl Renumbering<'_> {
    pub fn name(&mut self, name: &mut Name) {
        *name = self.old.text(*name).map(|text| self.new.name(text)).unwrap_or_default();
    }

    pub fn region(&mut self, region: &mut Region) {
        let mut missing = Vec::new();
        let mut outer = *region;
        while let Some((parent, name)) = self.old.step(outer).filter(|_| !self.regions.contains_key(&outer)) {
            missing.push((outer, name));
            outer = parent;
        }
        *region = self.regions.get(&outer).copied().unwrap_or_default();
        for (old, mut name) in missing.into_iter().rev() {
            self.name(&mut name);
            *region = Region(self.new.regions.intern(&(*region, name)) + 1);
            self.regions.insert(old, *region);
        }
    }

    pub fn context(&mut self, id: &mut u32) {
        let mut context = self.old.contexts[*id];
        self.parts_of(&mut context);
        *id = self.new.contexts.intern(&context);
    }

    pub fn parts_of(&mut self, context: &mut Context) {
        self.name(&mut context.call);
        self.region(&mut context.region);
    }

    /// Returns its new number.
    pub fn site(&mut self, site: &mut Site) -> u32 {
        self.name(&mut site.name);
        self.region(&mut site.region);
        self.new.sites.intern(site)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recursion_moves_a_name_to_the_inside_without_repeating_it() {
        let mut dictionary = Dictionary::default();
        let mut nest = Region::default();
        for text in ["main", "a", "b", "a", "a"] {
            let name = dictionary.name(text);
            nest = dictionary.enter(nest, name);
        }
        assert_eq!(dictionary.path(nest).as_deref(), Some("main\nb\na"));
        assert_eq!(dictionary.innermost(nest), Some("a"));
    }
}
