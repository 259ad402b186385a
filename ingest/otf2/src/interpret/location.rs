//! One location's events, with global ids and the run's times.

use std::sync::atomic::Ordering;

use poplake_model::input::Fingerprint;
use poplake_model::{Diagnostics, Result};

use crate::anomalies::{BACKWARD_TIME, LOST_EVENTS};
use crate::clock::Correction;
use crate::format::event_file::EventFile;
use crate::setting::Setting;

pub struct Location<'a> {
    setting: &'a Setting<'a>,
    pub file: EventFile,
    correction: Correction,
    definitions_hash: String,
    /// Of the current event or, at the end, the last.
    pub time_ns: i64,
    /// The tick that this time was made from. Many events share one.
    tick: Option<u64>,
    pub has_ended: bool,
    backward_events: u64,
    reported_bytes: u64,
}

impl<'a> Location<'a> {
    /// Stands before the first event. `None` if the location has no event file.
    pub fn open(setting: &'a Setting, id: u64, window_bytes: usize) -> Result<Option<Self>> {
        let (local, definitions_hash) = setting.archive.local_definitions(id)?.unwrap_or_default();
        let Some(file) = setting.archive.events(id, local.mappings, window_bytes)? else { return Ok(None) };
        Ok(Some(Self {
            setting,
            file,
            correction: Correction::new(&local.clock_offsets),
            definitions_hash,
            time_ns: 0,
            tick: None,
            has_ended: false,
            backward_events: 0,
            reported_bytes: 0,
        }))
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Result<()> {
        match self.file.advance()? {
            Some(tick) => self.reach(tick),
            None => self.has_ended = true,
        }
        Ok(())
    }

    #[inline(always)]
    fn reach(&mut self, tick: u64) {
        if self.tick == Some(tick) {
            return;
        }
        let time_ns = self.ns(tick);
        if time_ns < self.time_ns {
            self.backward_events += 1;
        } else {
            (self.tick, self.time_ns) = (Some(tick), time_ns);
        }
    }

    #[inline(always)]
    pub fn ns(&self, tick: u64) -> i64 {
        self.setting.timebase.ns(self.correction.apply(tick))
    }

    pub fn report_progress(&mut self) {
        let position = self.file.records.position();
        self.setting.options.progress.fetch_add(position - self.reported_bytes, Ordering::Relaxed);
        self.reported_bytes = position;
    }

    /// After the last event.
    pub fn finish(mut self, content: &mut Fingerprint, diagnostics: &mut Diagnostics) {
        self.report_progress();
        content.add(self.definitions_hash.as_bytes());
        content.add(self.file.records.content_hash().as_bytes());
        diagnostics.add(&BACKWARD_TIME, self.backward_events);
        if !self.file.records.is_cut_off() {
            diagnostics.add(&LOST_EVENTS, self.file.lost_events());
        }
    }
}
