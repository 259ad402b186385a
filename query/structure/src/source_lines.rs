//! Which events name source lines.

use poplake_model::{EventKind, EventLabel};
use rustc_hash::FxHashMap;

use crate::names::{Name, Names};
use crate::trace::{CALLER_LEVELS, Caller};

#[derive(Clone, Default)]
pub struct SourceLines {
    /// By event type and value.
    lines: FxHashMap<(u32, u64), Name>,
    types: Vec<u32>,
}

impl SourceLines {
    pub fn new(labels: &[EventLabel], names: &mut Names) -> Self {
        let mut known = Self::default();
        for label in labels.iter().filter(|label| Self::has_type(label.event_type)) {
            let Some(value @ 1..) = label.value else { continue };
            let line = Some(names.line(&label.label)).filter(|line| *line != Name::NONE);
            known.lines.extend(line.map(|line| ((label.event_type, value), line)));
        }
        known.types = known.lines.keys().map(|(event_type, _)| *event_type).collect();
        known.types.sort_unstable();
        known.types.dedup();
        known
    }

    /// Whether the values of an event type are source lines.
    pub fn has_type(event_type: u32) -> bool {
        level(event_type).is_some()
    }

    /// The event types worth reading, in rising order.
    pub fn types(&self) -> &[u32] {
        &self.types
    }

    #[inline]
    pub fn caller(&self, thread: u32, time_ns: i64, event_type: u32, value: u64) -> Option<Caller> {
        Some(Caller { thread, time_ns, level: level(event_type)?, line: *self.lines.get(&(event_type, value))? })
    }
}

#[inline]
fn level(event_type: u32) -> Option<u8> {
    if event_type == EventKind::ParallelFunctionLine.id() {
        return Some(0);
    }
    let level = event_type.checked_sub(EventKind::MpiCallerLine.id())?;
    (level < CALLER_LEVELS as u32).then_some(level as u8)
}
