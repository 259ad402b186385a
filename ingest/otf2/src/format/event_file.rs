//! Steps through one location's events.

use poplake_model::{Error, Result};

use super::events::{ATTRIBUTES, Event, TIMESTAMP};
use super::fields::Malformed;
use super::local::Mappings;
use super::records::Records;

pub struct EventFile {
    pub records: Records,
    mappings: Mappings,
    /// The current event's type and tick.
    kind: u8,
    tick: Option<u64>,
    events_read: u64,
}

impl EventFile {
    pub fn new(records: Records, mappings: Mappings) -> Self {
        Self { records, mappings, kind: 0, tick: None, events_read: 0 }
    }

    /// Moves to the next event and returns its tick, or `None` at the end.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<Option<u64>> {
        if self.advance_quickly().is_none() && !self.advance_slowly()? {
            return Ok(None);
        }
        self.events_read += 1;
        Ok(self.tick)
    }

    /// Serves nearly all events: those that the window holds, and that have no attributes.
    #[inline(always)]
    fn advance_quickly(&mut self) -> Option<()> {
        if let Some(tick) = self.records.advance_to_word(TIMESTAMP) {
            self.tick = Some(tick);
        }
        self.kind = self.records.advance_if(|kind| kind > ATTRIBUTES && self.tick.is_some())?;
        Some(())
    }

    /// Returns whether there is another event.
    #[inline(never)]
    fn advance_slowly(&mut self) -> Result<bool> {
        while let Some(kind) = self.records.advance()? {
            self.kind = kind;
            match kind {
                TIMESTAMP => self.tick = Some(self.records.fields().fixed_64().map_err(|cause| self.damage(cause))?),
                ATTRIBUTES => {}
                _ if self.tick.is_none() => return Err(self.records.damage(kind, "no timestamp precedes it")),
                _ => return Ok(true),
            }
        }
        Ok(false)
    }

    /// The current event.
    #[inline(always)]
    pub fn event(&self) -> Result<Event<'_>, Malformed> {
        Event::decode(self.kind, self.records.fields(), &self.mappings)
    }

    /// Blames the current event.
    #[cold]
    pub fn damage(&self, cause: Malformed) -> Error {
        self.records.damage(self.kind, cause)
    }

    /// The tick of the last event, and whether the file is cut off. Only the last chunk with events is read.
    pub fn last_tick(&mut self) -> Result<(Option<u64>, bool)> {
        let mut last = None;
        for chunk in (0..self.records.chunks()).rev() {
            self.records.seek(chunk);
            while let Some(tick) = self.advance()? {
                last = Some(tick);
            }
            if last.is_some() {
                break;
            }
        }
        Ok((last, self.records.is_cut_off()))
    }

    /// At the end, the events that the chunks announced and did not hold, as when a part of the file was zeroed.
    pub fn lost_events(&self) -> u64 {
        self.records.declared_events().saturating_sub(self.events_read)
    }
}
