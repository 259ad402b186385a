//! Surveys a run's logs, then reads them again to write the rows.

use poplake_flatten::Flattener;
use poplake_model::input::Fingerprint;
use poplake_model::{Anomaly, Batcher, Doubt, Error, Message, Result, Run, Sink, max_time_ns};

use crate::events::{self, Catalogue};
use crate::log::Log;
use crate::migrations::Migration;
use crate::pe::{Output, Pe};
use crate::record::{Body, Change, Execution, Mark, Record};
use crate::sends::Lookup;
use crate::source::Source;
use crate::survey::Survey;
use crate::threads::conclude;

const NEWEST_VERSION: f64 = 11.0;

const NEWER: Anomaly = Anomaly::warning("newer_version", Doubt::All, "");
const FLUSHES: Anomaly = Anomaly::warning("log_flush", Doubt::All, "");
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

pub fn read(input: &Source, sink: &dyn Sink, fingerprint: &mut Fingerprint, run: &mut Run) -> Result<()> {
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

    let mut flattener = Flattener::new(Batcher::new(sink, &run.threads));
    flattener.begin_tasks(0..run.threads.len() as u32);
    let out = Output { flattener, diagnostics: &mut run.diagnostics };
    let mut writer = Writer { input, survey, first_us, last_us, out, catalogue: Catalogue::default() };
    for thread in 0..input.files.len() {
        writer.write_thread(thread as u32)?;
    }
    writer.write_migrations()?;
    run.event_labels = writer.catalogue.into_labels(input.sts);
    writer.out.flattener.end_tasks(run.facts.duration_ns)?;
    let part = writer.out.flattener.finish()?;
    conclude(part, run);
    Ok(())
}

struct Writer<'a> {
    input: &'a Source<'a>,
    survey: Survey,
    first_us: i64,
    last_us: i64,
    out: Output<'a>,
    catalogue: Catalogue,
}

impl Writer<'_> {
    fn write_thread(&mut self, thread: u32) -> Result<()> {
        let Source { sts, files, options, .. } = *self.input;
        let mut log = Log::open(&files[thread as usize].path, sts, options, &options.progress)?;
        let mut pe = Pe::new(sts, thread, &mut self.out);
        let mut unsorted = Vec::new();
        self.survey.sends.begin_receiver();
        while let Some(Record { time_us, body }) = log.next()? {
            match body {
                Body::Change(change) if self.survey.in_order[thread as usize] => {
                    self.change(&mut pe, thread, time_us, change, log.line)?;
                }
                Body::Change(change) => unsorted.push((time_us, change, log.line)),
                Body::Mark(mark) => self.mark(thread, time_us, mark)?,
                Body::Send { .. } | Body::Redundant | Body::Unknown => {}
            }
        }
        unsorted.sort_unstable_by_key(|&(time_us, _, line)| (time_us, line));
        for (time_us, change, line) in unsorted {
            options.check_interrupt()?;
            self.change(&mut pe, thread, time_us, change, line)?;
        }
        pe.finish(log.cut_off, &mut self.out);
        self.survey.migrations.end_thread();
        Ok(())
    }

    fn change(&mut self, pe: &mut Pe, thread: u32, time_us: i64, change: Change, line: u64) -> Result<()> {
        let time_ns = self.ns(time_us);
        if let Change::BeginEntry(execution) = change {
            self.message(thread, time_ns, &execution, line)?;
            if let Some(object) = execution.object {
                self.survey.migrations.sight(object, time_ns)?;
            }
        }
        pe.apply(time_ns, change, line, &mut self.out);
        self.out.flattener.write_full()
    }

    fn message(&mut self, receiver: u32, receive_ns: i64, execution: &Execution, line: u64) -> Result<()> {
        let sender = self.input.files.binary_search_by_key(&execution.source_pe, |file| file.pe.into());
        let Some(sender) = sender.ok().filter(|_| execution.event >= 0) else { return Ok(()) };
        match self.survey.sends.deliver(sender, execution.event)? {
            Lookup::Found { time_us, sending_us, bytes } => {
                let send_ns = self.ns(time_us);
                if receive_ns < send_ns {
                    self.out.diagnostics.add_at(&EARLY_ARRIVAL, line);
                }
                let message = Message {
                    sender: sender as u32,
                    receiver,
                    send_ns,
                    sent_ns: self.ns(time_us.saturating_add(sending_us)),
                    post_ns: receive_ns,
                    receive_ns,
                    bytes,
                    tag: execution.entry.into(),
                };
                self.out.flattener.add_messages(&[message]);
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
        self.out.flattener.add_event(thread, time_ns, event_type, value);
        self.out.flattener.write_full()
    }

    /// The program gives a bracket any times it likes, so a mark may lie outside the run.
    fn ns(&self, time_us: i64) -> i64 {
        (time_us.clamp(self.first_us, self.last_us) - self.first_us) * 1000
    }
}
