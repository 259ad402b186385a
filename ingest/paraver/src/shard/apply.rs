//! Takes records in order of time, and sends each where its meaning says.

use poplake_flatten::Counter;
use poplake_model::{Activity, Message, Role};

use super::clocks::check_links;
use super::state::Shard;
use crate::anomalies::{BAD_COUNTER, OVERLAPPING_STATE};
use crate::meanings::{Meaning, SAMPLE};
use crate::record::{Kind, Record};
use crate::setting::StateSource;
use crate::stop::Stop;

/// No real counter gets near this, and sums of smaller ones stay exact.
const MAX_READING: u64 = 1 << 53;
const BURST_MODE: u64 = 2;

impl Shard<'_> {
    pub fn add_records(&mut self, records: &[Record]) -> Result<(), Stop> {
        self.has_records |= !records.is_empty();
        let Some(mut regrouper) = self.regrouper.take() else { return self.apply_records(records) };
        regrouper.add(records, |bucket| self.apply_records(bucket))?;
        self.regrouper = Some(regrouper);
        Ok(())
    }

    /// Applies the records that still wait, after the last has been added.
    pub fn catch_up(&mut self) -> Result<(), Stop> {
        let Some(regrouper) = self.regrouper.take() else { return Ok(()) };
        regrouper.rest().try_for_each(|records| self.apply_records(&records))
    }

    pub fn add_messages(&mut self, messages: &[Message]) -> Result<(), Stop> {
        self.has_records |= !messages.is_empty();
        if self.setting.layout.has_streams {
            check_links(messages, &self.setting.layout.threads, &mut self.signs);
        }
        if let Some(exchanges) = &mut self.exchanges {
            exchanges.add(messages);
        }
        self.flattener.add_messages(messages);
        Ok(self.flattener.write_full()?)
    }

    fn apply_records(&mut self, records: &[Record]) -> Result<(), Stop> {
        // No event type is as large as the stand-in for a missing counter.
        let [instructions, cycles] = self.setting.meanings.counters.map(|code| code.map_or(u64::MAX, u64::from));
        for record in records {
            let index = self.index_of(record.row());
            let thread = &mut self.threads[index];
            if record.time < std::mem::replace(&mut self.clocks[thread.task as usize], record.time) {
                return Err(Stop::Unsorted);
            }
            if record.kind() == Kind::State {
                self.state(record);
                continue;
            }
            thread.saw(record.time, record.time);
            let is_held = match u64::from(record.code) {
                code if code == instructions => self.reading(record, Counter::Instructions),
                code if code == cycles => self.reading(record, Counter::Cycles),
                _ => self.event(record)?,
            };
            if !is_held {
                self.flattener.add_event(record.row(), record.time, record.code, record.event_value());
            }
        }
        Ok(self.flattener.write_full()?)
    }

    #[inline(always)]
    fn state(&mut self, record: &Record) {
        let source = self.setting.source;
        let thread = self.notes(record.row());
        let known_end_ns = if record.value == Record::OPEN_END { record.time } else { record.value as i64 };
        if record.code == Activity::NotCreated.id() {
            thread.last_ns = thread.last_ns.max(known_end_ns);
        } else {
            thread.saw(record.time, known_end_ns);
        }
        // Under a task runtime these two only say that the thread is alive.
        let is_alive = || [Activity::Useful.id(), Activity::Idle.id()].contains(&record.code);
        if source == StateSource::Tasks && thread.role == Role::Host && is_alive() {
            return;
        }
        if self.flattener.begin_state(record.row(), record.time..record.value as i64, record.code) {
            self.diagnostics.add(&OVERLAPPING_STATE, 1);
        }
    }

    /// Like the functions below, returns whether `intervals` or `calls` holds the event.
    #[inline(always)]
    fn reading(&mut self, record: &Record, counter: Counter) -> bool {
        let is_usable = record.value < MAX_READING;
        if !is_usable {
            self.diagnostics.add(&BAD_COUNTER, 1);
        }
        let count = if is_usable { record.value as i64 } else { 0 };
        self.flattener.read_counter(record.row(), record.time, counter, count) && is_usable
    }

    #[inline(always)]
    fn event(&mut self, record: &Record) -> Result<bool, Stop> {
        let meaning = self.setting.meanings.by_type.get(&record.code);
        let is_held = match meaning {
            None => false,
            Some(&Meaning::Mpi { is_io }) => self.mpi_event(record, is_io),
            Some(&meaning) => self.other_event(record, meaning)?,
        };
        if self.setting.source != StateSource::Records {
            self.derive_activity(record, meaning.copied());
        }
        Ok(is_held)
    }

    #[inline(never)]
    fn other_event(&mut self, record: &Record, meaning: Meaning) -> Result<bool, Stop> {
        if self.notes(record.row()).role != Role::Ignored {
            self.note_signs(record, meaning);
        }
        match meaning {
            Meaning::Step(kind, _) => return self.step_event(record, kind),
            Meaning::Stack(kind, _) => return self.stack_event(record, kind),
            Meaning::Marker => return self.marker_event(record),
            Meaning::Fork => return self.fork_event(record),
            Meaning::ParallelFunction => return self.parallel_function_event(record),
            Meaning::Detail(family, detail) => self.detail_event(record, family, detail),
            Meaning::CounterSet => self.flattener.set_counter_set(record.row(), record.time, record.value as u32),
            _ => {}
        }
        Ok(false)
    }

    fn note_signs(&mut self, record: &Record, meaning: Meaning) {
        let is_first = self.notes(record.row()).is_first;
        let signs = &mut self.signs;
        signs.runtimes.extend(meaning.runtime());
        match meaning {
            Meaning::Application if is_first => signs.unfinished_tasks += if record.value == 0 { -1 } else { 1 },
            Meaning::TracingMode => {
                signs.has_tracing_mode = true;
                signs.burst_mode |= record.value == BURST_MODE;
            }
            Meaning::FailedPollTime => signs.failed_poll_ns = signs.failed_poll_ns.saturating_add(record.value),
            Meaning::Stored(SAMPLE) => signs.sampled = true,
            _ => {}
        }
    }
}
