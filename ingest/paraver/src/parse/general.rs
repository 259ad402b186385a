//! The route for any line: comments, communicators, signs, spaces, very long numbers and damage.

use poplake_model::{Anomaly, Member, Message};

use super::parsed::{Parsed, latest_ns};
use crate::anomalies::{BACKWARD_STATE, BAD_LINE, BAD_TIME, NEGATIVE_SIZE, UNKNOWN_THREAD};
use crate::layout::Layout;
use crate::meanings::{COLLECTIVE_RECEIVED, COLLECTIVE_SENT, COMMUNICATOR};
use crate::record::{Kind, Record};
use crate::survey::Intercommunicator;

type Outcome<T = ()> = Result<T, &'static Anomaly>;

/// The fields that every record begins with.
#[derive(Clone, Copy)]
struct Origin {
    cpu: u64,
    row: u32,
    shard: usize,
    time: i64,
}

impl Parsed {
    /// Returns whether the line is well formed.
    #[inline(never)]
    pub fn general_line(&mut self, layout: &Layout, line: &[u8]) -> bool {
        let line = line.trim_ascii();
        let outcome = match line.first().map(u8::to_ascii_lowercase) {
            None => Ok(()),
            Some(b'#') => {
                self.comment(line);
                Ok(())
            }
            Some(b'c') => self.communicator(line).ok_or(&BAD_LINE),
            Some(b'i') => self.intercommunicator(line).ok_or(&BAD_LINE),
            Some(_) => self.record(layout, line),
        };
        let Err(anomaly) = outcome else { return true };
        self.survey.diagnostics.add_at(anomaly, self.survey.lines);
        anomaly.kind != BAD_LINE.kind
    }

    fn comment(&mut self, line: &[u8]) {
        if memchr::memmem::find(line, b":CUTTER:").is_none() {
            return;
        }
        let field = line.rsplit(|byte| *byte == b':').nth(2);
        let offset = field.and_then(integer).map_or(0, unsigned);
        self.survey.cut_offset = Some(self.survey.cut_offset.unwrap_or(0).saturating_add(offset));
    }

    fn communicator(&mut self, line: &[u8]) -> Option<()> {
        let numbers: Vec<i128> = fields(line).skip(1).map(integer).collect::<Option<_>>()?;
        let [app, id, _size, tasks @ ..] = numbers.as_slice() else { return None };
        let app = u32::try_from(*app).ok()?;
        // Old traces hold -1 as a placeholder.
        let tasks = tasks.iter().filter_map(|task| u32::try_from(*task).ok());
        self.survey.members.extend(tasks.map(|task| Member { app, communicator: *id as i64, task }));
        Some(())
    }

    fn intercommunicator(&mut self, line: &[u8]) -> Option<()> {
        let numbers: Vec<i128> = fields(line).skip(1).map(integer).collect::<Option<_>>()?;
        let &[app, id, first, _leader, second, ..] = numbers.as_slice() else { return None };
        let groups = [first as i64, second as i64];
        self.survey.intercommunicators.push(Intercommunicator { app: app.try_into().ok()?, id: id as i64, groups });
        Some(())
    }

    fn record(&mut self, layout: &Layout, line: &[u8]) -> Outcome {
        let numbers: Vec<i128> = fields(line).map_while(integer).collect();
        let is_whole = numbers.len() == fields(line).count();
        let &[kind @ 1..=4, cpu, app, task, thread, time, ref rest @ ..] = numbers.as_slice() else {
            return Err(&BAD_LINE);
        };
        let (row, shard) = locate(layout, [app, task, thread])?;
        let origin = Origin { cpu: unsigned(cpu), row, shard, time: scaled(layout, time)? };
        match (kind, rest) {
            (1, &[end, state]) if is_whole => self.state(layout, origin, end, code(state)?),
            (2, pairs) => {
                for &[event_type, value] in pairs.as_chunks().0 {
                    self.event(origin, code(event_type)?, value);
                }
                let has_whole_pairs = is_whole && !pairs.is_empty() && pairs.len() % 2 == 0;
                if has_whole_pairs { Ok(()) } else { Err(&BAD_LINE) }
            }
            (3, rest) if is_whole => self.message(layout, origin, rest),
            // Old traces describe a collective in a record of its own, in place of these three events.
            (4, &[communicator, sent, received, _, _]) if is_whole => {
                self.event(origin, COMMUNICATOR, communicator);
                self.event(origin, COLLECTIVE_SENT, sent);
                self.event(origin, COLLECTIVE_RECEIVED, received);
                Ok(())
            }
            _ => Err(&BAD_LINE),
        }
    }

    fn state(&mut self, layout: &Layout, origin: Origin, end: i128, state: u32) -> Outcome {
        let is_open = end == -1;
        let end_ns = if is_open { origin.time } else { scaled(layout, end)? };
        if end_ns < origin.time {
            return Err(&BACKWARD_STATE);
        }
        self.survey.reach(end_ns);
        if end_ns == origin.time && !is_open {
            return Ok(());
        }
        let end = if is_open { Record::OPEN_END } else { end_ns as u64 };
        for (row, shard) in layout.locate_cpu(origin.cpu).into_iter().chain([(origin.row, origin.shard)]) {
            self.records[shard].push(Record::new(Kind::State, row, origin.time, state, end));
        }
        self.survey.add_states(1, u64::from(origin.cpu == 0));
        Ok(())
    }

    fn event(&mut self, origin: Origin, event_type: u32, value: i128) {
        self.records[origin.shard].push(Record::new(Kind::Event, origin.row, origin.time, event_type, value as u64));
        self.survey.reach(origin.time);
    }

    fn message(&mut self, layout: &Layout, origin: Origin, fields: &[i128]) -> Outcome {
        let &[sent, _cpu, app, task, thread, post, receive, bytes, tag] = fields else { return Err(&BAD_LINE) };
        let message = Message {
            sender: origin.row,
            receiver: locate(layout, [app, task, thread])?.0,
            send_ns: origin.time,
            sent_ns: scaled(layout, sent)?,
            post_ns: scaled(layout, post)?,
            receive_ns: scaled(layout, receive)?,
            bytes: bytes as i64,
            tag: tag as i64,
        };
        self.messages[origin.shard].push(message);
        self.survey.reach(latest_ns(&message));
        if message.bytes < 0 { Err(&NEGATIVE_SIZE) } else { Ok(()) }
    }
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.strip_suffix(b":").unwrap_or(line).split(|byte| *byte == b':')
}

/// Writers print both signed and unsigned 64-bit numbers.
fn integer(field: &[u8]) -> Option<i128> {
    let number = std::str::from_utf8(field.trim_ascii()).ok()?.parse().ok()?;
    (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&number).then_some(number)
}

fn unsigned(number: i128) -> u64 {
    u64::try_from(number).unwrap_or(0)
}

fn locate(layout: &Layout, numbers: [i128; 3]) -> Outcome<(u32, usize)> {
    let [app, task, thread] = numbers.map(unsigned);
    layout.locate(app, task, thread).ok_or(&UNKNOWN_THREAD)
}

fn scaled(layout: &Layout, time: i128) -> Outcome<i64> {
    u64::try_from(time).ok().and_then(|time| layout.nanoseconds(time)).ok_or(&BAD_TIME)
}

/// Extrae prints large types as their negative 32-bit twins.
fn code(number: i128) -> Outcome<u32> {
    let twin = || i32::try_from(number).map(|twin| twin as u32);
    u32::try_from(number).or_else(|_| twin()).map_err(|_| &BAD_LINE)
}
