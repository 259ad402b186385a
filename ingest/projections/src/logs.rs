//! The two passes over a run's logs.

use std::sync::Arc;

use poplake_model::input::Fingerprint;
use poplake_model::{Anomaly, Batcher, Diagnostics, Doubt, Error, Event, Message, Result, Run, Sink, max_time_ns};

use crate::events::{self, Catalogue};
use crate::log::Log;
use crate::migrations::{Migration, Migrations};
use crate::record::{Activity, Body, Change, Execution, Mark, Record};
use crate::sends::{Lookup, Sends};
use crate::timeline::{Names, Output, Timeline};
use crate::{CUT_OFF, Input};

const NEWEST_VERSION: f64 = 11.0;

const NEWER: Anomaly = Anomaly::warning("newer_version", Doubt::All, "");
const FLUSHES: Anomaly = Anomaly::warning("log_flush", Doubt::All, "");
const UNKNOWN: Anomaly =
    Anomaly::warning("unknown_record", Doubt::None, "records are of an unknown type and were skipped");
const OUT_OF_ORDER: Anomaly = Anomaly::note("out_of_order", Doubt::None, "records are out of order and were sorted");
const NO_SEND: Anomaly =
    Anomaly::note("unmatched_message", Doubt::None, "entry methods answer a send that is in no log");
const EARLY_ARRIVAL: Anomaly =
    Anomaly::note("received_before_sent", Doubt::None, "messages arrive before they are sent: the PEs' clocks differ");
const MIGRATIONS: Anomaly = Anomaly::note("migration", Doubt::None, "object migrations between PEs");
const AMBIGUOUS: Anomaly = Anomaly::note(
    "migration_unknown",
    Doubt::None,
    "chare types have several arrays, whose elements the logs do not tell apart; their migrations are not counted",
);

pub fn read(input: &Input, sink: &dyn Sink, fingerprint: &mut Fingerprint, run: &mut Run) -> Result<()> {
    let version = input.sts.version.ok_or_else(|| Error::input(input.path, "it has no VERSION line"))?;
    if version > NEWEST_VERSION {
        let message = format!("log version {version} is newer than {NEWEST_VERSION}, and was read as that");
        run.diagnostics.describe(&NEWER, 1, message);
    }
    let mut survey = Survey::default();
    for thread in 0..input.files.len() {
        survey.add(input, thread, fingerprint, &mut run.diagnostics)?;
    }
    if survey.flushes > 0 {
        let Survey { flushes, most_records, .. } = survey;
        let message = format!(
            "{flushes} log flushes paused their PEs and disturb the measurement; run with +logsize {most_records} or more"
        );
        run.diagnostics.describe(&FLUSHES, flushes, message);
    }
    let (first_us, last_us) = survey.span_us.ok_or_else(|| Error::input(input.path, "its logs hold no records"))?;
    let limit_us = max_time_ns(input.files.len()) / 1000;
    if last_us - first_us > limit_us {
        let cause = format!("its logs span {} µs, more than the limit of {limit_us}", last_us - first_us);
        return Err(Error::input(input.path, cause));
    }
    run.facts.duration_ns = (last_us - first_us) * 1000;

    let mut out = Output { batcher: Batcher::new(sink, &run.threads), diagnostics: &mut run.diagnostics };
    let names = Names::new(input.sts, &mut out.batcher.dictionary);
    let catalogue = Catalogue::default();
    let mut writer = Writer { input, survey, first_us, last_us, out, catalogue, sequence: 0 };
    for thread in 0..input.files.len() {
        writer.write_thread(&names, thread as u32)?;
    }
    writer.write_migrations()?;
    writer.out.batcher.finish()?;
    run.event_labels = writer.catalogue.into_labels(input.sts);
    Ok(())
}

#[derive(Default)]
struct Survey {
    span_us: Option<(i64, i64)>,
    in_order: Vec<bool>,
    flushes: u64,
    /// Of the longest log, plus one: a buffer is flushed as soon as it is full.
    most_records: u64,
    sends: Sends,
    migrations: Migrations,
}

impl Survey {
    fn add(&mut self, input: &Input, thread: usize, hash: &mut Fingerprint, found: &mut Diagnostics) -> Result<()> {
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
                Change::Begin(Activity::Flush) => self.flushes += 1,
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

struct Writer<'a> {
    input: &'a Input<'a>,
    survey: Survey,
    first_us: i64,
    last_us: i64,
    out: Output<'a>,
    catalogue: Catalogue,
    sequence: i64,
}

impl Writer<'_> {
    fn write_thread(&mut self, names: &Names, thread: u32) -> Result<()> {
        let Input { sts, files, options, .. } = *self.input;
        let mut log = Log::open(&files[thread as usize].path, sts, options, &options.progress)?;
        let mut timeline = Timeline::new(names, thread);
        let mut unsorted = Vec::new();
        self.survey.sends.begin_receiver();
        while let Some(Record { time_us, body }) = log.next()? {
            match body {
                Body::Change(change) if self.survey.in_order[thread as usize] => {
                    self.change(&mut timeline, thread, time_us, change, log.line)?;
                }
                Body::Change(change) => unsorted.push((time_us, change, log.line)),
                Body::Mark(mark) => self.mark(thread, time_us, mark)?,
                Body::Send { .. } | Body::Redundant | Body::Unknown => {}
            }
        }
        unsorted.sort_unstable_by_key(|&(time_us, _, line)| (time_us, line));
        for (time_us, change, line) in unsorted {
            options.check_interrupt()?;
            self.change(&mut timeline, thread, time_us, change, line)?;
        }
        timeline.finish(self.ns(self.last_us), log.cut_off, &mut self.out);
        self.survey.migrations.end_thread();
        Ok(())
    }

    fn change(&mut self, timeline: &mut Timeline, thread: u32, time_us: i64, change: Change, line: u64) -> Result<()> {
        let time_ns = self.ns(time_us);
        if let Change::BeginEntry(execution) = change {
            self.message(thread, time_ns, &execution, line)?;
            if let Some(object) = execution.object {
                self.survey.migrations.sight(object, time_ns)?;
            }
        }
        timeline.apply(time_ns, change, line, &mut self.out);
        self.out.batcher.write_full()
    }

    fn message(&mut self, receiver: u32, receive_ns: i64, execution: &Execution, line: u64) -> Result<()> {
        let sender = self.input.files.binary_search_by_key(&execution.source_pe, |file| file.pe.into());
        let (Ok(sender), 0..) = (sender, execution.event) else { return Ok(()) };
        match self.survey.sends.deliver(sender, execution.event)? {
            Lookup::Found { time_us, sending_us, bytes } => {
                let (send_ns, sent_ns) = (self.ns(time_us), self.ns(time_us.saturating_add(sending_us)));
                if receive_ns < send_ns {
                    self.out.diagnostics.add_at(&EARLY_ARRIVAL, line);
                }
                let (sender, post_ns, tag) = (sender as u32, receive_ns, execution.entry.into());
                let message = Message { sender, receiver, send_ns, sent_ns, post_ns, receive_ns, bytes, tag };
                self.out.batcher.messages.push(message);
            }
            Lookup::Repeated => {}
            Lookup::Missing => self.out.diagnostics.add_at(&NO_SEND, line),
        }
        Ok(())
    }

    fn mark(&mut self, thread: u32, time_us: i64, mark: Mark) -> Result<()> {
        let end_us = if let Mark::Note { end_us, .. } = mark { end_us } else { None };
        if let Some(event) = self.catalogue.event(mark, self.out.diagnostics) {
            self.event(thread, self.ns(time_us), event)?;
        }
        end_us.map_or(Ok(()), |end_us| self.event(thread, self.ns(end_us), Catalogue::end_of_note()))
    }

    fn write_migrations(&mut self) -> Result<()> {
        let migrations = std::mem::take(&mut self.survey.migrations);
        self.out.diagnostics.add(&AMBIGUOUS, migrations.ambiguous_chares());
        migrations.report(|Migration { time_ns, from, to }| {
            self.out.diagnostics.add(&MIGRATIONS, 1);
            let old_task = self.input.files[from as usize].pe + 1;
            self.event(to, time_ns, (events::MIGRATION, old_task.into()))
        })
    }

    fn event(&mut self, thread: u32, time_ns: i64, (event_type, value): (u32, u64)) -> Result<()> {
        self.sequence += 1;
        self.out.batcher.events.push(Event { thread, event_type, time_ns, value, sequence: self.sequence });
        self.out.batcher.write_full()
    }

    /// The program gives a bracket any times it likes, so a mark may lie outside the run.
    fn ns(&self, time_us: i64) -> i64 {
        (time_us.clamp(self.first_us, self.last_us) - self.first_us) * 1000
    }
}
