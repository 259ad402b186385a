//! One line of a log.

use std::str::FromStr;

use poplake_model::{ABSENT, input};

use crate::record_type;
use crate::sts::{MAX_DIMENSIONS, Sts};

pub struct Record {
    pub time_us: i64,
    pub body: Body,
}

pub enum Body {
    Change(Change),
    Send {
        event: i64,
        bytes: i64,
        sending_us: i64,
    },
    Mark(Mark),
    /// Queue and receive records, which say nothing that the entry method's own record does not.
    Redundant,
    Unknown,
}

/// A record that changes what the PE is doing.
#[derive(Clone, Copy)]
pub enum Change {
    BeginComputation,
    EndComputation,
    BeginEntry(Execution),
    EndEntry { counters: [i64; 2] },
    Begin(Chore),
    End(Chore),
    TracingOn,
    TracingOff,
}

/// What the runtime does, between entry methods or inside one.
#[derive(Clone, Copy, PartialEq)]
pub enum Chore {
    Flush,
    Pack,
    Unpack,
    Idle,
}

#[derive(Clone, Copy)]
pub struct Execution {
    pub entry: u32,
    /// The send that caused it is this event of `source_pe`; negative if there is none.
    pub event: i64,
    pub source_pe: i64,
    pub object: Option<Object>,
    /// Instructions and cycles so far.
    pub counters: [i64; 2],
}

/// An element of a chare array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object {
    pub chare: u32,
    pub index: [i32; MAX_DIMENSIONS],
}

/// What the program itself reports.
pub enum Mark {
    Event(u32),
    BeginBracket(u32),
    EndBracket(u32),
    /// Either end of a bracket: the two share an event number.
    PairedBracket {
        id: u32,
        event: i64,
    },
    Value(i64),
    Memory(u64),
    EndPhase(u32),
    Statistic {
        id: u32,
        value: f64,
    },
    /// `missing` bytes of the text follow on further lines.
    Note {
        text: String,
        end_us: Option<i64>,
        missing: usize,
    },
}

/// Parses a line without its line break.
pub fn parse(line: &[u8], sts: &Sts) -> Result<Record, String> {
    let mut fields = Fields(line);
    let kind: u32 = fields.number("a record type")?;
    let (time_us, body) = match kind {
        record_type::CREATION | record_type::CREATION_BCAST | record_type::CREATION_MULTICAST => {
            let time_us = fields.skip(2).time()?;
            let event = fields.number("an event number")?;
            let bytes = if sts.is_at_least(2.0) { fields.skip(1).number("a size")? } else { 0 };
            // Absent before 5.0, and a negative duration is written as a huge unsigned number.
            let sending_us = fields.number::<i64>("").unwrap_or(0).max(0);
            (time_us, Body::Send { event, bytes, sending_us })
        }
        record_type::BEGIN_PROCESSING => begin_entry(&mut fields, sts)?,
        record_type::END_PROCESSING => {
            (fields.skip(2).time()?, Body::Change(Change::EndEntry { counters: fields.skip(4).counters(sts) }))
        }
        record_type::ENQUEUE | record_type::DEQUEUE | record_type::MESSAGE_RECV => (0, Body::Redundant),
        record_type::BEGIN_COMPUTATION => (fields.time()?, Body::Change(Change::BeginComputation)),
        record_type::END_COMPUTATION => (fields.time()?, Body::Change(Change::EndComputation)),
        record_type::BEGIN_TRACE => (fields.time()?, Body::Change(Change::TracingOn)),
        record_type::END_TRACE => (fields.time()?, Body::Change(Change::TracingOff)),
        record_type::BEGIN_INTERRUPT => (fields.time()?, Body::Change(Change::Begin(Chore::Flush))),
        record_type::END_INTERRUPT => (fields.time()?, Body::Change(Change::End(Chore::Flush))),
        record_type::BEGIN_IDLE => (fields.time()?, Body::Change(Change::Begin(Chore::Idle))),
        record_type::END_IDLE => (fields.time()?, Body::Change(Change::End(Chore::Idle))),
        record_type::BEGIN_PACK => (fields.time()?, Body::Change(Change::Begin(Chore::Pack))),
        record_type::END_PACK => (fields.time()?, Body::Change(Change::End(Chore::Pack))),
        record_type::BEGIN_UNPACK => (fields.time()?, Body::Change(Change::Begin(Chore::Unpack))),
        record_type::END_UNPACK => (fields.time()?, Body::Change(Change::End(Chore::Unpack))),
        _ => match mark(kind, &mut fields)? {
            Some((time_us, mark)) => (time_us, Body::Mark(mark)),
            None => (0, Body::Unknown),
        },
    };
    Ok(Record { time_us, body })
}

fn begin_entry(fields: &mut Fields, sts: &Sts) -> Result<(i64, Body), String> {
    let entry: u32 = fields.skip(1).number("an entry method's id")?;
    let declared = sts.entries.get(&entry).ok_or_else(|| format!("entry method {entry} is not in the .sts file"))?;
    let time_us = fields.time()?;
    let event = fields.number("an event number")?;
    let source_pe = fields.number("a PE")?;
    fields.skip(2);
    let object = if declared.dimensions > 0 {
        let mut index = [0; MAX_DIMENSIONS];
        for part in &mut index[..declared.dimensions] {
            *part = fields.number("an array index")?;
        }
        Some(Object { chare: declared.chare, index })
    } else {
        fields.skip(if sts.is_at_least(7.0) { 4 } else { 3 });
        None
    };
    let execution = Execution { entry, event, source_pe, object, counters: fields.skip(1).counters(sts) };
    Ok((time_us, Body::Change(Change::BeginEntry(execution))))
}

fn mark(kind: u32, fields: &mut Fields) -> Result<Option<(i64, Mark)>, String> {
    let value_first = match kind {
        record_type::USER_EVENT => Mark::Event(fields.id()?),
        record_type::BEGIN_USER_EVENT_PAIR => Mark::BeginBracket(fields.id()?),
        record_type::END_USER_EVENT_PAIR => Mark::EndBracket(fields.id()?),
        record_type::USER_SUPPLIED => Mark::Value(fields.number("a value")?),
        record_type::MEMORY_USAGE_CURRENT => Mark::Memory(fields.number("a size")?),
        record_type::END_PHASE => Mark::EndPhase(fields.id()?),
        record_type::USER_EVENT_PAIR => {
            let (id, time_us) = (fields.id()?, fields.time()?);
            return Ok(Some((time_us, Mark::PairedBracket { id, event: fields.number("an event number")? })));
        }
        record_type::USER_STAT => {
            let (time_us, value) = (fields.time()?, fields.skip(1).number("a value")?);
            return Ok(Some((time_us, Mark::Statistic { id: fields.skip(1).id()?, value })));
        }
        record_type::USER_SUPPLIED_NOTE => return Ok(Some((fields.time()?, note(fields.0, None)))),
        record_type::USER_SUPPLIED_BRACKETED_NOTE => {
            let (time_us, end_us) = (fields.time()?, fields.time()?);
            return Ok(Some((time_us, note(fields.skip(1).0, Some(end_us)))));
        }
        _ => return Ok(None),
    };
    Ok(Some((fields.time()?, value_first)))
}

/// Some versions put no space between the length and the text, which may itself begin with digits.
fn note(rest: &[u8], end_us: Option<i64>) -> Mark {
    let rest = rest.trim_ascii_start();
    let digits = rest.iter().take(9).take_while(|byte| byte.is_ascii_digit()).count();
    let length = |digits: usize| rest[..digits].iter().fold(0, |length, digit| length * 10 + usize::from(digit - b'0'));
    let fitting = |text: &[u8]| (1..=digits).find(|&digits| length(digits) == text.len() - digits);
    let digits = fitting(rest).or_else(|| fitting(rest.trim_ascii_end())).unwrap_or(digits);
    let text = rest[digits..].trim_ascii();
    Mark::Note { text: input::decode(text), end_us, missing: length(digits).saturating_sub(text.len()) }
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn word(&mut self) -> &'a [u8] {
        let rest = self.0.trim_ascii_start();
        let (word, rest) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        self.0 = rest;
        word
    }

    fn skip(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            self.word();
        }
        self
    }

    fn number<T: FromStr>(&mut self, what: &str) -> Result<T, String> {
        let word = self.word();
        std::str::from_utf8(word).ok().and_then(|word| word.parse().ok()).ok_or_else(|| match word {
            [] => format!("expected {what}, found the end of the line"),
            _ => format!("expected {what}, found {:?}", String::from_utf8_lossy(&word[..word.len().min(40)])),
        })
    }

    fn time(&mut self) -> Result<i64, String> {
        let time_us = self.number("a time in microseconds")?;
        if time_us < 0 { Err(format!("the time {time_us} is negative")) } else { Ok(time_us) }
    }

    fn id(&mut self) -> Result<u32, String> {
        self.number("an id").map(i32::cast_unsigned)
    }

    fn counters(&self, sts: &Sts) -> [i64; 2] {
        sts.counter_positions.map(|position| {
            let reading = position.and_then(|position| Fields(self.0).skip(position).number("").ok());
            reading.filter(|&count| count >= 0).unwrap_or(ABSENT)
        })
    }
}
