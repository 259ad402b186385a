//! The first pass over a run's logs, which learns what the second must know beforehand.

use std::sync::Arc;

use poplake_model::input::Fingerprint;
use poplake_model::{Anomaly, CUT_OFF, Diagnostics, Doubt, Result};

use crate::log::Log;
use crate::migrations::Migrations;
use crate::record::{Body, Change, Chore, Execution, Record};
use crate::sends::Sends;
use crate::source::Source;

const UNKNOWN: Anomaly =
    Anomaly::warning("unknown_record", Doubt::None, "records are of an unknown type and were skipped");
const OUT_OF_ORDER: Anomaly = Anomaly::note("out_of_order", Doubt::None, "records are out of order and were sorted");

#[derive(Default)]
pub struct Survey {
    pub span_us: Option<(i64, i64)>,
    /// For each thread, whether its changes come in order of time.
    pub in_order: Vec<bool>,
    pub flushes: u64,
    /// Of the longest log, plus one: a buffer is flushed as soon as it is full.
    pub most_records: u64,
    pub sends: Sends,
    pub migrations: Migrations,
}

impl Survey {
    pub fn add(
        &mut self,
        input: &Source,
        thread: usize,
        hash: &mut Fingerprint,
        found: &mut Diagnostics,
    ) -> Result<()> {
        let file = &input.files[thread];
        let mut log = Log::open(&file.path, input.sts, input.options, &Arc::default())?;
        let (mut latest_us, mut in_order, mut records) = (0, true, 1);
        while let Some(Record { time_us, body }) = log.next()? {
            records += 1;
            let change = match body {
                Body::Change(change) => change,
                Body::Send { event, bytes, sending_us } => {
                    self.sends.add([event, time_us, sending_us, bytes])?;
                    continue;
                }
                Body::Unknown => {
                    found.add_at(&UNKNOWN, log.line);
                    continue;
                }
                Body::Mark(_) | Body::Redundant => continue,
            };
            if time_us < latest_us {
                in_order = false;
                found.add_at(&OUT_OF_ORDER, log.line);
            }
            latest_us = latest_us.max(time_us);
            let (first_us, last_us) = self.span_us.unwrap_or((time_us, time_us));
            self.span_us = Some((first_us.min(time_us), last_us.max(time_us)));
            match change {
                Change::Begin(Chore::Flush) => self.flushes += 1,
                Change::BeginEntry(Execution { entry, object: Some(object), .. }) => {
                    self.migrations.survey(object, thread as u32, input.sts.entries[&entry].constructs);
                }
                _ => {}
            }
        }
        found.add(&CUT_OFF, u64::from(log.cut_off));
        hash.add(&file.pe.to_le_bytes());
        hash.add(log.fingerprint.finish().as_bytes());
        self.most_records = self.most_records.max(records);
        self.in_order.push(in_order);
        self.sends.end_sender()
    }
}
