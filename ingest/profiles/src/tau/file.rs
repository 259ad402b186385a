//! One `profile.N.C.T` file.

use std::path::Path;

use poplake_model::{Error, Result};

pub const SIGNATURE: &str = "templated_functions";
const ROOT: &str = ".TAU application";

pub struct Profile {
    pub metric: String,
    pub hostname: Option<String>,
    /// Microseconds since 1970.
    pub start_us: Option<i64>,
    pub end_us: Option<i64>,
    /// Without the rows that repeat the time of others.
    pub timers: Vec<Timer>,
    pub samples: u64,
    pub cut_off: bool,
}

pub struct Timer {
    pub name: String,
    pub groups: String,
    pub calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

impl Profile {
    pub fn parse(path: &Path, text: &str, allow_partial: bool) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()).peekable();
        let (header, header_line) = lines.next().ok_or_else(|| Error::input(path, "the file is empty"))?;
        let (count, metric) = header
            .split_once(SIGNATURE)
            .and_then(|(count, metric)| Some((count.trim().parse::<u64>().ok()?, metric)))
            .ok_or_else(|| Error::at_line(path, header_line, format!("expected a count and {SIGNATURE:?}")))?;
        // A metadata value may hold line breaks.
        let mut metadata = String::new();
        while let Some((line, _)) = lines.next_if(|(line, _)| {
            line.starts_with('#')
                || (metadata.contains("<metadata>") && !metadata.ends_with("</metadata>") && !line.contains("GROUP=\""))
        }) {
            metadata.push_str(line);
        }
        let attribute = |name: &str| {
            let (_, rest) = metadata.split_once(&format!("<name>{name}</name><value>"))?;
            Some(rest.split_once('<')?.0)
        };
        let mut profile = Self {
            metric: metric.strip_prefix("_MULTI_").unwrap_or("TIME").to_owned(),
            hostname: attribute("Hostname").map(str::to_owned),
            start_us: attribute("Starting Timestamp").and_then(|value| value.parse().ok()),
            end_us: attribute("Ending Timestamp").and_then(|value| value.parse().ok()),
            timers: Vec::new(),
            samples: 0,
            cut_off: false,
        };
        for read in 0..count {
            match lines.next().map(|(line, number)| (Timer::parse(line), number)) {
                Some((Ok(timer), _)) if timer.is_sample() => profile.samples += 1,
                Some((Ok(timer), _)) => profile.timers.extend(Some(timer).filter(Timer::is_flat)),
                Some((Err(cause), number)) if lines.peek().is_some() || text.ends_with('\n') => {
                    return Err(Error::at_line(path, number, format!("function {} of {count}: {cause}", read + 1)));
                }
                _ if allow_partial => {
                    profile.cut_off = true;
                    break;
                }
                _ => {
                    let evidence = format!("it has {read} of {count} functions");
                    return Err(Error::cut_off(path, text.lines().count() as u64, evidence));
                }
            }
        }
        match lines.next() {
            Some((line, number)) if line.starts_with('"') => {
                Err(Error::at_line(path, number, format!("there are more functions than the {count} declared")))
            }
            _ => Ok(profile),
        }
    }

    /// The thread's lifetime, or its whole count.
    pub fn whole(&self) -> f64 {
        self.timers.iter().find(|timer| timer.is_root()).map_or_else(|| self.sum(|_| true), |root| root.inclusive)
    }

    pub fn sum(&self, include: impl Fn(&Timer) -> bool) -> f64 {
        self.timers.iter().filter(|timer| include(timer)).fold(0.0, |sum, timer| sum + timer.exclusive)
    }
}

impl Timer {
    /// Names hold anything, quotes included, so the line is taken apart from the right.
    fn parse(line: &str) -> Result<Self, String> {
        let shape = || "expected \"name\" calls subcalls exclusive inclusive 0 GROUP=\"groups\"".to_owned();
        let (rest, groups) = line.rsplit_once("GROUP=\"").ok_or_else(shape)?;
        let groups = groups.strip_suffix('"').ok_or_else(shape)?;
        let (name, numbers) = rest.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')).ok_or_else(shape)?;
        let number = |word: &str| {
            let value = word.parse::<f64>().ok().filter(|value| value.abs() < 1e30);
            value.ok_or_else(|| format!("expected a number, found {word:?}"))
        };
        let numbers: Vec<f64> = numbers.split_whitespace().map(number).collect::<Result<_, _>>()?;
        let [calls, _, exclusive, inclusive, _] = numbers[..] else { return Err(shape()) };
        Ok(Self { name: name.trim().to_owned(), groups: groups.trim().to_owned(), calls, exclusive, inclusive })
    }

    pub fn is_root(&self) -> bool {
        self.name == ROOT
    }

    pub fn in_group(&self, group: &str) -> bool {
        self.groups.split('|').any(|own| own.trim().eq_ignore_ascii_case(group))
    }

    fn is_sample(&self) -> bool {
        ["[SAMPLE]", "[CONTEXT]", "[UNWIND]", "[SUMMARY]"].iter().any(|tag| self.name.starts_with(tag))
    }

    fn is_flat(&self) -> bool {
        !(self.name.contains(" => ") || self.name.starts_with("[CALLSITE]") || self.in_group("TAU_PARAM"))
    }
}
