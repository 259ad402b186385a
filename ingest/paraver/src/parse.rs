//! Turns lines into records. A pure function of its bytes, so any chunk can be parsed on any core.
//!
//! Lines of plain digits take a fast route. Whatever that declines is parsed again by the general one.

use std::ops::Range;

use poplake_model::{Diagnostics, Member, Message};

use crate::anomalies::*;
use crate::layout::Layout;
use crate::meanings::{COLLECTIVE_RECEIVED, COLLECTIVE_SENT, COMMUNICATOR};
use crate::scan::{Fields, Lanes, Portable};

/// A state, or one (type, value) pair of an event line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Record {
    pub time: i64,
    /// An event's value, or a state's end.
    pub value: u64,
    /// An event's type, or a state's number.
    pub code: u32,
    /// The thread's row, plus `STATE` for a state.
    pub tagged_row: u32,
}

impl Record {
    pub const STATE: u32 = 1 << 31;
    /// The end of a state that lasts as long as the trace.
    pub const OPEN_END: u64 = i64::MAX as u64 - 1;
}

/// One chunk's records by shard. Reused from slab to slab, since fresh memory costs more than parsing.
#[derive(Debug, Default)]
pub struct Parsed {
    pub records: Vec<Vec<Record>>,
    pub messages: Vec<Vec<Message>>,
    pub survey: Survey,
}

/// What the lines tell apart from their records.
#[derive(Debug, Default)]
pub struct Survey {
    pub lines: u64,
    pub latest_ns: i64,
    pub states: u64,
    pub states_off_cpu: u64,
    pub members: Vec<Member>,
    /// The sum of the cutter's offsets, if it has left a comment.
    pub cut_offset: Option<u64>,
    pub last_line_is_bad: bool,
    pub diagnostics: Diagnostics,
}

impl Survey {
    pub fn append(&mut self, next: Self) {
        self.diagnostics.merge(next.diagnostics, self.lines);
        self.lines += next.lines;
        self.latest_ns = self.latest_ns.max(next.latest_ns);
        self.states += next.states;
        self.states_off_cpu += next.states_off_cpu;
        self.members.extend(next.members);
        self.cut_offset = self.cut_offset.into_iter().chain(next.cut_offset).reduce(u64::saturating_add);
        if next.lines > 0 {
            self.last_line_is_bad = next.last_line_is_bad;
        }
    }
}

impl Parsed {
    /// Parses the whole lines in `range` of padded `text`.
    pub fn parse(&mut self, layout: &Layout, text: &[u8], range: Range<usize>) {
        #[cfg(target_arch = "x86_64")]
        if let Some(lanes) = crate::scan::Avx2::detect() {
            #[target_feature(enable = "avx2,bmi1,bmi2")]
            fn vectorised(
                parsed: &mut Parsed,
                lanes: crate::scan::Avx2,
                layout: &Layout,
                text: &[u8],
                range: Range<usize>,
            ) {
                parsed.parse_with(lanes, layout, text, range);
            }
            // SAFETY: `detect` has just found these features.
            return unsafe { vectorised(self, lanes, layout, text, range) };
        }
        self.parse_with(Portable, layout, text, range);
    }

    #[inline(always)]
    pub fn parse_with(&mut self, lanes: impl Lanes, layout: &Layout, text: &[u8], range: Range<usize>) {
        self.reset(layout);
        let mut fields = Fields::at(lanes, text, range.start);
        let mut last_bad_line = 0;
        while fields.position < range.end {
            let start = fields.position;
            self.survey.lines += 1;
            if self.fast_line(layout, &mut fields).is_none() {
                let end = memchr::memchr(b'\n', &text[start..range.end]).map_or(range.end, |length| start + length);
                if !self.general_line(layout, &text[start..end]) {
                    last_bad_line = self.survey.lines;
                }
                fields = Fields::at(lanes, text, end + 1);
            }
        }
        self.survey.last_line_is_bad = last_bad_line == self.survey.lines;
    }

    pub fn reset(&mut self, layout: &Layout) {
        self.records.resize_with(layout.shards.len(), Vec::new);
        self.messages.resize_with(layout.shards.len(), Vec::new);
        self.records.iter_mut().for_each(Vec::clear);
        self.messages.iter_mut().for_each(Vec::clear);
        self.survey = Survey::default();
    }

    /// Leaves no trace of a line that it declines.
    #[inline(always)]
    fn fast_line(&mut self, layout: &Layout, fields: &mut Fields<impl Lanes>) -> Option<()> {
        let scaled = |time: u64| (time <= layout.max_time).then(|| time as i64 * layout.unit_ns);
        let (kind, cpu) = (fields.before(b':')?, fields.before(b':')?);
        let (row, shard) = layout.locate(fields.before(b':')?, fields.before(b':')?, fields.before(b':')?)?;
        let time = scaled(fields.before(b':')?)?;
        let latest = match kind {
            1 => {
                let end = scaled(fields.before(b':')?).filter(|end| *end > time)?;
                let state = u32::try_from(fields.before(b'\n')?).ok()?;
                self.push_state(shard, row, cpu, time, end as u64, state);
                end
            }
            2 => {
                let records = &mut self.records[shard];
                let before = records.len();
                loop {
                    let code = fields.before(b':').and_then(|code| u32::try_from(code).ok());
                    let Some((code, (value, after @ (b':' | b'\n')))) = code.zip(fields.next()) else {
                        records.truncate(before);
                        return None;
                    };
                    records.push(Record { time, value, code, tagged_row: row });
                    if after == b'\n' {
                        break time;
                    }
                }
            }
            3 => {
                let (sent_ns, _cpu) = (scaled(fields.before(b':')?)?, fields.before(b':')?);
                let (receiver, _) = layout.locate(fields.before(b':')?, fields.before(b':')?, fields.before(b':')?)?;
                let (post_ns, receive_ns) = (scaled(fields.before(b':')?)?, scaled(fields.before(b':')?)?);
                let (bytes, tag) = (fields.before(b':')? as i64, fields.before(b'\n')? as i64);
                self.messages[shard].push(Message {
                    sender: row,
                    receiver,
                    send_ns: time,
                    sent_ns,
                    post_ns,
                    receive_ns,
                    bytes,
                    tag,
                });
                time.max(sent_ns).max(post_ns).max(receive_ns)
            }
            _ => return None,
        };
        self.survey.latest_ns = self.survey.latest_ns.max(latest);
        Some(())
    }

    #[inline(always)]
    fn push_state(&mut self, shard: usize, row: u32, cpu: u64, time: i64, end: u64, state: u32) {
        self.records[shard].push(Record { time, value: end, code: state, tagged_row: row | Record::STATE });
        self.survey.states += 1;
        self.survey.states_off_cpu += u64::from(cpu == 0);
    }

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
            self.survey.latest_ns = self.survey.latest_ns.max(time);
        };
        match (kind, rest) {
            (1, &[end, state]) if is_whole => {
                let (state, end_ns) = (code(state)?, if end == -1 { time } else { scaled(end)? });
                if end_ns < time {
                    return Err(&BACKWARD_STATE);
                }
                if end_ns > time || end == -1 {
                    self.push_state(
                        shard,
                        row,
                        unsigned(cpu),
                        time,
                        if end == -1 { Record::OPEN_END } else { end_ns as u64 },
                        state,
                    );
                }
                self.survey.latest_ns = self.survey.latest_ns.max(end_ns);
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
                let (sent_ns, post_ns, receive_ns) = (scaled(sent)?, scaled(post)?, scaled(receive)?);
                let (bytes, tag) = (bytes as i64, tag as i64);
                self.messages[shard].push(Message {
                    sender: row,
                    receiver,
                    send_ns: time,
                    sent_ns,
                    post_ns,
                    receive_ns,
                    bytes,
                    tag,
                });
                self.survey.latest_ns = self.survey.latest_ns.max(time).max(sent_ns).max(post_ns).max(receive_ns);
                if bytes < 0 {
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
