//! Turns lines into records. A pure function of its bytes, so any chunk can be parsed on any core.
//!
//! Lines of plain digits take a fast route. Whatever that declines is parsed again by the general one.

mod general;

use std::ops::Range;

use poplake_model::{Diagnostics, Member, Message};

use crate::lanes::{Lanes, MAX_DIGITS, Portable};
use crate::layout::Layout;
use crate::scan::{Scanner, WINDOW};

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

    #[inline]
    pub fn row(&self) -> u32 {
        self.tagged_row & !Self::STATE
    }

    fn state(row: u32, time: i64, end: u64, state: u32) -> Self {
        Self { time, value: end, code: state, tagged_row: row | Self::STATE }
    }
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
    fn add_states(&mut self, states: u64, off_cpu: u64) {
        self.states += states;
        self.states_off_cpu += off_cpu;
    }

    fn reach(&mut self, time: i64) {
        self.latest_ns = self.latest_ns.max(time);
    }

    pub fn append(&mut self, next: Self) {
        self.diagnostics.merge(next.diagnostics, self.lines);
        self.lines += next.lines;
        self.reach(next.latest_ns);
        self.add_states(next.states, next.states_off_cpu);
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
        if let Some(lanes) = poplake_model::cpu::Avx2::detect() {
            return lanes.run(
                #[inline(always)]
                || self.parse_with(lanes, layout, text, range),
            );
        }
        self.parse_with(Portable, layout, text, range);
    }

    #[inline(always)]
    pub fn parse_with(&mut self, lanes: impl Lanes, layout: &Layout, text: &[u8], range: Range<usize>) {
        self.reset(layout);
        let mut scanner = Scanner::new();
        let (mut start, mut last_bad_line) = (range.start, 0);
        while start < range.end
            && let Some(window) = text[start - MAX_DIGITS..].first_chunk()
        {
            scanner.scan(lanes, window, WINDOW.min(range.end - start));
            let (mut line, lines) = (0, scanner.line_count());
            let mut take_slowly = |parsed: &mut Self, line: &[u8]| {
                parsed.survey.lines += 1;
                if !parsed.general_line(layout, line) {
                    last_bad_line = parsed.survey.lines;
                }
            };
            while line < lines {
                line += self.fast_lines(layout, &scanner, line);
                if line < lines {
                    take_slowly(self, &text[start + scanner.start_of(line)..start + scanner.start_of(line + 1)]);
                    line += 1;
                }
            }
            start += scanner.start_of(lines);
            // The line is longer than a window.
            if lines == 0 {
                let end = memchr::memchr(b'\n', &text[start..range.end]).map_or(range.end, |length| start + length);
                take_slowly(self, &text[start..end]);
                start = end + 1;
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

    /// Takes lines from the `first` until it declines one, of which it leaves no trace. Returns how many it took.
    #[inline(never)]
    fn fast_lines(&mut self, layout: &Layout, scanner: &Scanner, first: usize) -> usize {
        let (records, messages) = (self.records.as_mut_slice(), self.messages.as_mut_slice());
        let (mut taken, mut latest_ns, mut states, mut states_off_cpu) = (0, 0, 0, 0);
        let scaled = |time: u64| (time <= layout.max_time).then(|| time as i64 * layout.unit_ns);
        for numbers in scanner.lines(first) {
            let &[kind, cpu, app, task, thread, time, ref rest @ ..] = numbers else { break };
            let (Some((row, shard)), Some(time)) = (layout.locate(app, task, thread), scaled(time)) else { break };
            let reached = match (kind, rest) {
                (1, &[end, state]) => {
                    let (Some(end), Ok(state)) = (scaled(end).filter(|end| *end > time), state.try_into()) else {
                        break;
                    };
                    records[shard].push(Record::state(row, time, end as u64, state));
                    (states, states_off_cpu) = (states + 1, states_off_cpu + u64::from(cpu == 0));
                    end
                }
                (2, [_, _, ..]) if rest.len() % 2 == 0 => {
                    let (records, mut codes) = (&mut records[shard], 0);
                    records.extend(rest.as_chunks().0.iter().map(|&[code, value]| {
                        codes |= code;
                        Record { time, value, code: code as u32, tagged_row: row }
                    }));
                    if codes > u32::MAX.into() {
                        records.truncate(records.len() - rest.len() / 2);
                        break;
                    }
                    time
                }
                (3, &[sent, _, app, task, thread, post, receive, bytes, tag]) => {
                    let times = [sent, post, receive].map(scaled);
                    let (Some((receiver, _)), [Some(sent), Some(post), Some(receive)]) =
                        (layout.locate(app, task, thread), times)
                    else {
                        break;
                    };
                    push_message(
                        &mut messages[shard],
                        (row, receiver),
                        [time, sent, post, receive],
                        bytes as i64,
                        tag as i64,
                    )
                }
                _ => break,
            };
            (taken, latest_ns) = (taken + 1, latest_ns.max(reached));
        }
        self.survey.lines += taken as u64;
        self.survey.add_states(states, states_off_cpu);
        self.survey.reach(latest_ns);
        taken
    }
}

/// Returns the message's latest time.
#[inline(always)]
fn push_message(
    messages: &mut Vec<Message>,
    (sender, receiver): (u32, u32),
    times: [i64; 4],
    bytes: i64,
    tag: i64,
) -> i64 {
    let [send_ns, sent_ns, post_ns, receive_ns] = times;
    messages.push(Message { sender, receiver, send_ns, sent_ns, post_ns, receive_ns, bytes, tag });
    send_ns.max(sent_ns).max(post_ns).max(receive_ns)
}
