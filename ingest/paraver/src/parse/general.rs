//! The route for any line: comments, communicators, signs, spaces, very long numbers and damage.

use poplake_model::Member;

use super::{Parsed, Record, push_message};
use crate::anomalies::*;
use crate::layout::Layout;
use crate::meanings::{COLLECTIVE_RECEIVED, COLLECTIVE_SENT, COMMUNICATOR};

impl Parsed {
    /// Returns whether the line is well formed.
    #[inline(never)]
    pub fn general_line(&mut self, layout: &Layout, line: &[u8]) -> bool {
        let line = line.trim_ascii();
        let outcome = match line.first().map(u8::to_ascii_lowercase) {
            None | Some(b'i') if line.get(1).is_none_or(|second| *second == b':') => Ok(()),
            Some(b'#') => {
                self.comment(line);
                Ok(())
            }
            Some(b'c') => self.communicator(line).ok_or(&BAD_LINE),
            _ => self.record(layout, line),
        };
        let Err(anomaly) = outcome else { return true };
        self.survey.diagnostics.add_at(anomaly, self.survey.lines);
        anomaly.kind != BAD_LINE.kind
    }

    fn comment(&mut self, line: &[u8]) {
        if memchr::memmem::find(line, b":CUTTER:").is_some() {
            let offset = line
                .rsplit(|byte| *byte == b':')
                .nth(2)
                .and_then(integer)
                .and_then(|offset| u64::try_from(offset).ok());
            self.survey.cut_offset = Some(self.survey.cut_offset.unwrap_or(0).saturating_add(offset.unwrap_or(0)));
        }
    }

    fn communicator(&mut self, line: &[u8]) -> Option<()> {
        let numbers: Vec<i128> = line.split(|byte| *byte == b':').skip(1).map(integer).collect::<Option<_>>()?;
        let [app, id, _, tasks @ ..] = numbers.as_slice() else { return None };
        let (app, communicator) = (u32::try_from(*app).ok()?, *id as i64);
        // Old traces hold -1 as a placeholder.
        let tasks = tasks.iter().filter_map(|task| u32::try_from(*task).ok());
        self.survey.members.extend(tasks.map(|task| Member { app, communicator, task }));
        Some(())
    }

    fn record(&mut self, layout: &Layout, line: &[u8]) -> Result<(), &'static poplake_model::Anomaly> {
        let mut fields = line.strip_suffix(b":").unwrap_or(line).split(|byte| *byte == b':');
        let numbers: Vec<i128> = fields.by_ref().map_while(integer).collect();
        let is_whole = numbers.len() == line.strip_suffix(b":").unwrap_or(line).split(|byte| *byte == b':').count();
        let unsigned = |number: i128| u64::try_from(number).unwrap_or(0);
        let locate =
            |app, task, thread| layout.locate(unsigned(app), unsigned(task), unsigned(thread)).ok_or(&UNKNOWN_THREAD);
        let scaled = |time: i128| match u64::try_from(time) {
            Ok(time) if time <= layout.max_time => Ok(time as i64 * layout.unit_ns),
            _ => Err(&BAD_TIME),
        };
        let code = |number: i128| {
            u32::try_from(number).ok().or(i32::try_from(number).ok().map(|twin| twin as u32)).ok_or(&BAD_LINE)
        };
        let &[kind @ 1..=4, cpu, app, task, thread, time, ref rest @ ..] = numbers.as_slice() else {
            return Err(&BAD_LINE);
        };
        let (row, shard) = locate(app, task, thread)?;
        let time = scaled(time)?;
        let mut event = |code, value: i128| {
            self.records[shard].push(Record { time, value: value as u64, code, tagged_row: row });
            self.survey.reach(time);
        };
        match (kind, rest) {
            (1, &[end, state]) if is_whole => {
                let (state, end_ns) = (code(state)?, if end == -1 { time } else { scaled(end)? });
                if end_ns < time {
                    return Err(&BACKWARD_STATE);
                }
                if end_ns > time || end == -1 {
                    let end = if end == -1 { Record::OPEN_END } else { end_ns as u64 };
                    self.records[shard].push(Record::state(row, time, end, state));
                    self.survey.add_states(1, u64::from(unsigned(cpu) == 0));
                }
                self.survey.reach(end_ns);
            }
            (2, pairs) => {
                for &[event_type, value] in pairs.as_chunks().0 {
                    event(code(event_type)?, value);
                }
                if !is_whole || pairs.is_empty() || pairs.len() % 2 == 1 {
                    return Err(&BAD_LINE);
                }
            }
            (3, &[sent, _, app, task, thread, post, receive, bytes, tag]) if is_whole => {
                let (receiver, _) = locate(app, task, thread)?;
                let times = [time, scaled(sent)?, scaled(post)?, scaled(receive)?];
                self.survey.reach(push_message(
                    &mut self.messages[shard],
                    (row, receiver),
                    times,
                    bytes as i64,
                    tag as i64,
                ));
                if (bytes as i64) < 0 {
                    return Err(&NEGATIVE_SIZE);
                }
            }
            // Old traces describe a collective in a record of its own, in place of these three events.
            (4, &[communicator, sent, received, _, _]) if is_whole => {
                event(COMMUNICATOR, communicator);
                event(COLLECTIVE_SENT, sent);
                event(COLLECTIVE_RECEIVED, received);
            }
            _ => return Err(&BAD_LINE),
        }
        Ok(())
    }
}

/// Writers print both signed and unsigned 64-bit numbers.
fn integer(field: &[u8]) -> Option<i128> {
    let number = std::str::from_utf8(field.trim_ascii()).ok()?.parse().ok()?;
    (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&number).then_some(number)
}
