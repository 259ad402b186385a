//! The `.sts` file: the sizes and names that the logs refer to by number.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use poplake_model::{Error, MAX_THREADS, Result, input};

/// The highest rank that a chare array can have.
pub const MAX_DIMENSIONS: usize = 6;

#[derive(Default)]
pub struct Sts {
    pub version: Option<f64>,
    pub processors: u32,
    /// PEs below this number run the program; the rest are communication threads.
    pub workers: u32,
    pub timestamp: Option<String>,
    pub command_line: String,
    pub entries: BTreeMap<u32, Entry>,
    pub events: BTreeMap<u32, String>,
    pub stats: BTreeMap<u32, String>,
    /// Where instructions and cycles stand among a record's counters.
    pub counter_positions: [Option<usize>; 2],
    /// It has its `END` line.
    pub complete: bool,
}

pub struct Entry {
    /// `Chare::entry`.
    pub name: String,
    pub chare: u32,
    /// The rank of the chare's array; 0 if it is none, or the version does not tell.
    pub dimensions: usize,
    /// It creates a new object, as opposed to one that has migrated.
    pub constructs: bool,
}

pub fn looks_like(start: &str) -> bool {
    let has = |keyword| start.split(['\n', '\r']).any(|line| split_word(line).0 == keyword);
    !start.trim_start().starts_with(['#', '{', '<'])
        && (has("PROJECTIONS_ID") || (has("PROCESSORS") && (has("TOTAL_CHARES") || has("MACHINE"))))
}

impl Sts {
    pub fn parse(path: &Path, text: &str, allow_partial: bool) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::input(path, "the file is empty; Charm++ fills it only when the program exits"));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines: Vec<&str> = text.lines().collect();
        let end = lines.iter().position(|line| line.trim() == "END");
        if end.is_none() && !allow_partial {
            return Err(Error::cut_off(path, lines.len() as u64, "it has no END line"));
        }
        lines.truncate(end.unwrap_or(lines.len() - usize::from(!text.ends_with('\n'))));

        let mut parser = Parser { sts: Self { complete: end.is_some(), ..Self::default() }, ..Parser::default() };
        for (line, number) in lines.into_iter().zip(1..) {
            let (keyword, rest) = split_word(line);
            parser.line(keyword, rest).map_err(|cause| Error::at_line(path, number, format!("{keyword}: {cause}")))?;
        }
        let Parser { mut sts, smp, .. } = parser;
        if sts.processors == 0 {
            return Err(Error::input(path, "it has no PROCESSORS line with a count above 0"));
        }
        let traces_communication =
            |&(size, processes): &(u32, u32)| (u64::from(size) + 1) * u64::from(processes) == u64::from(sts.processors);
        sts.workers = sts.processors - smp.filter(traces_communication).map_or(0, |(_, processes)| processes);
        Ok(sts)
    }

    pub fn is_at_least(&self, version: f64) -> bool {
        self.version.is_some_and(|own| own >= version)
    }

    pub fn recorded(&self) -> Option<DateTime<Utc>> {
        input::plausible(DateTime::parse_from_rfc3339(self.timestamp.as_deref()?).ok()?.naive_utc())
    }
}

#[derive(Default)]
struct Parser {
    sts: Sts,
    /// Names and array ranks.
    chares: BTreeMap<u32, (String, usize)>,
    smp: Option<(u32, u32)>,
}

impl Parser {
    fn line(&mut self, keyword: &str, rest: &str) -> Result<(), String> {
        let (first, after) = split_word(rest);
        match keyword {
            "VERSION" => self.sts.version = Some(number(first, "a version")?),
            "PROCESSORS" => {
                let count: u64 = number(first, "a count")?;
                if count > MAX_THREADS as u64 {
                    return Err(format!("{count} PEs are more than the limit of {MAX_THREADS}"));
                }
                self.sts.processors = count as u32;
            }
            "SMPMODE" => self.smp = Some((number(first, "a count")?, number(after, "a count")?)),
            "TIMESTAMP" => self.sts.timestamp = Some(rest.to_owned()),
            "COMMANDLINE" => self.sts.command_line = unquote(rest).to_owned(),
            "CHARE" => self.chare(number(first, "an id")?, after)?,
            "ENTRY" => self.entry(after)?,
            "EVENT" | "STAT" => {
                let names = if keyword == "EVENT" { &mut self.sts.events } else { &mut self.sts.stats };
                names.insert(number::<i32>(first, "an id")?.cast_unsigned(), after.to_owned());
            }
            "PAPI_EVENT" => {
                if let Some(counter) = ["PAPI_TOT_INS", "PAPI_TOT_CYC"].iter().position(|name| *name == after) {
                    self.sts.counter_positions[counter] = Some(number::<u8>(first, "a position")?.into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn chare(&mut self, id: u32, text: &str) -> Result<(), String> {
        let (name, dimensions) = if self.sts.is_at_least(9.0) {
            let (name, rank) = split_last_word(text);
            (name, number::<i32>(rank, "an array rank")?.max(0) as usize)
        } else {
            (text, 0)
        };
        if dimensions > MAX_DIMENSIONS {
            return Err(format!("an array has at most {MAX_DIMENSIONS} dimensions, not {dimensions}"));
        }
        self.chares.insert(id, (unquote(name).to_owned(), dimensions));
        Ok(())
    }

    fn entry(&mut self, text: &str) -> Result<(), String> {
        let (id, rest) = split_word(text);
        let (rest, message) = split_last_word(rest);
        let (method, chare) = split_last_word(rest);
        number::<i32>(message, "a message type")?;
        let (method, chare) = (unquote(method), number(chare, "a chare id")?);
        let (owner, dimensions) = self.chares.get(&chare).ok_or_else(|| format!("chare {chare} is not declared"))?;
        let constructs = bare_name(method) == bare_name(owner) && !method.contains("CkMigrateMessage");
        let entry = Entry { name: format!("{owner}::{method}"), chare, dimensions: *dimensions, constructs };
        self.sts.entries.insert(number(id, "an id")?, entry);
        Ok(())
    }
}

/// Without namespace, template arguments and parameters.
fn bare_name(name: &str) -> Option<&str> {
    name.split(['<', '(']).next()?.rsplit("::").next().map(str::trim)
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn split_last_word(text: &str) -> (&str, &str) {
    text.rsplit_once(char::is_whitespace).map_or(("", text), |(rest, word)| (rest.trim_end(), word))
}

fn unquote(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

fn number<T: FromStr>(word: &str, what: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("expected {what}, found {word:?}"))
}
