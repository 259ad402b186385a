//! The route for well-formed lines of plain digits, which are nearly all.

use std::ops::Range;

use poplake_model::Message;

use super::lanes::{Lanes, MAX_DIGITS, Portable, WINDOW};
use super::parsed::{Parsed, latest_ns};
use super::scan::Scanner;
use crate::layout::Layout;
use crate::record::{Kind, Record};

impl Parsed {
    /// Parses the whole lines in `range` of padded `text`.
    pub fn parse(&mut self, layout: &Layout, text: &[u8], range: Range<usize>) {
        #[cfg(target_arch = "x86_64")]
        if let Some(lanes) = poplake_model::cpu::Avx512::detect() {
            return lanes.run(
                #[inline(always)]
                || self.parse_with(lanes, layout, text, range),
            );
        }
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
                // Only the general route copies states to their CPU.
                if layout.cpu_rows == 0 {
                    line += self.fast_lines(layout, &scanner, line);
                }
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

    /// Takes lines from the `first` until it declines one, of which it leaves no trace. Returns how many it took.
    #[inline(never)]
    fn fast_lines(&mut self, layout: &Layout, scanner: &Scanner, first: usize) -> usize {
        let records = self.records.as_mut_slice();
        let messages = self.messages.as_mut_slice();
        let [mut taken, mut states, mut states_off_cpu] = [0; 3];
        let mut reached_ns = 0;
        for numbers in scanner.lines(first) {
            let &[kind, cpu, app, task, thread, time, ref rest @ ..] = numbers else { break };
            let Some((row, shard)) = layout.locate(app, task, thread) else { break };
            let Some(time) = layout.nanoseconds(time) else { break };
            let end_ns = match (kind, rest) {
                (1, &[end, state]) => {
                    let Some(end_ns) = layout.nanoseconds(end).filter(|end_ns| *end_ns > time) else { break };
                    let Ok(state) = state.try_into() else { break };
                    records[shard].push(Record::new(Kind::State, row, time, state, end_ns as u64));
                    states += 1;
                    states_off_cpu += u64::from(cpu == 0);
                    end_ns
                }
                (2, [_, _, ..]) if rest.len() % 2 == 0 => {
                    let Some(()) = push_events(&mut records[shard], row, time, rest.as_chunks().0) else { break };
                    time
                }
                (3, fields) => {
                    let Some(message) = message(layout, row, time, fields) else { break };
                    messages[shard].push(message);
                    latest_ns(&message)
                }
                _ => break,
            };
            taken += 1;
            reached_ns = reached_ns.max(end_ns);
        }
        self.survey.lines += taken;
        self.survey.add_states(states, states_off_cpu);
        self.survey.reach(reached_ns);
        taken as usize
    }
}

/// Pushes all or, if a type is too large, none.
#[inline(always)]
fn push_events(records: &mut Vec<Record>, row: u32, time: i64, pairs: &[[u64; 2]]) -> Option<()> {
    let mut all_bits = 0;
    records.extend(pairs.iter().map(|&[event_type, value]| {
        all_bits |= event_type;
        Record::new(Kind::Event, row, time, event_type as u32, value)
    }));
    if all_bits > u32::MAX.into() {
        records.truncate(records.len() - pairs.len());
        return None;
    }
    Some(())
}

#[inline(always)]
fn message(layout: &Layout, sender: u32, send_ns: i64, fields: &[u64]) -> Option<Message> {
    let &[sent, _cpu, app, task, thread, post, receive, bytes, tag] = fields else { return None };
    Some(Message {
        sender,
        receiver: layout.locate(app, task, thread)?.0,
        send_ns,
        sent_ns: layout.nanoseconds(sent)?,
        post_ns: layout.nanoseconds(post)?,
        receive_ns: layout.nanoseconds(receive)?,
        bytes: bytes as i64,
        tag: tag as i64,
    })
}
