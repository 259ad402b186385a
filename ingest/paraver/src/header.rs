//! The first line: `#Paraver (DATE):END[_UNIT]:RESOURCES:NAPPS:APP[SEP APP]...[,NCOMMS]`.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use poplake_model::{MAX_THREADS, input, max_time_ns};

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub date: String,
    pub end_ns: i64,
    /// Nanoseconds in the unit of the body's times.
    pub unit_ns: i64,
    /// Of all nodes together; 0 if it names none.
    pub cpus: u64,
    /// Per application, per task.
    pub applications: Vec<Vec<TaskShape>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskShape {
    pub threads: u32,
    pub node: u64,
}

impl Header {
    pub fn parse(line: &str) -> Result<Self, String> {
        let line = line.trim();
        if line.eq_ignore_ascii_case("new format") {
            return Err("this is Paraver's internal \"new format\", which no tracer writes".into());
        }
        let opening = line.strip_prefix('#').and_then(|line| line.split_once('('));
        let date_and_rest = opening.and_then(|(_, rest)| rest.split_once(')'));
        let (date, rest) = date_and_rest.ok_or("not a Paraver trace: it does not begin with \"#Paraver (date)\"")?;
        let mut text = Cursor(rest);
        text.expect(':')?;
        let end = text.until(':');
        let (end, suffix) = end.split_once('_').unwrap_or((end, ""));
        let unit_ns = match suffix.to_ascii_lowercase().as_str() {
            "ns" => 1,
            "ms" => 1_000_000,
            _ => 1000,
        };
        text.expect(':')?;
        let cpus = text.cpus()?;
        text.expect(':')?;
        let count = text.number("the application count")?;
        if count == 0 {
            return Err("the header declares no application".into());
        }
        let mut threads = 0;
        let applications = (0..count).map(|_| text.application(&mut threads)).collect::<Result<_, _>>()?;
        let end_ns = scale(end.trim(), unit_ns).filter(|end| *end <= max_time_ns(threads as usize));
        let end_ns = end_ns.ok_or_else(|| {
            format!("the header's end time {:.40} is not a usable time", end.escape_debug().to_string())
        })?;
        Ok(Self { date: date.to_owned(), end_ns, unit_ns, cpus, applications })
    }

    pub fn threads(&self) -> usize {
        self.applications.iter().flatten().map(|task| task.threads as usize).sum()
    }

    /// Day first, as every tracer writes it.
    pub fn recorded(&self) -> Option<DateTime<Utc>> {
        let (date, time) = self.date.split_once(" at ")?;
        let date = NaiveDate::parse_from_str(date, if self.has_short_year() { "%d/%m/%y" } else { "%d/%m/%Y" }).ok()?;
        let time = ["%H:%M", "%H:%M:%S%.f"].iter().find_map(|format| NaiveTime::parse_from_str(time, format).ok())?;
        input::plausible(date.and_time(time))
    }

    pub fn has_short_year(&self) -> bool {
        self.date.split(' ').next().and_then(|date| date.split('/').nth(2)).is_some_and(|year| year.len() == 2)
    }
}

fn scale(number: &str, unit_ns: i64) -> Option<i64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let fraction: f64 = format!("0.{fraction}0").parse().ok().filter(|fraction| *fraction <= 1.0)?;
    i64::try_from(whole.parse::<u64>().ok()?)
        .ok()?
        .checked_mul(unit_ns)?
        .checked_add((fraction * unit_ns as f64).round() as i64)
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// `NODES(CPUS,...)`, or in old traces a bare number of nodes with one CPU each.
    fn cpus(&mut self) -> Result<u64, String> {
        let nodes = self.number("the node count")?;
        let list = self.until(':').trim_matches(['(', ')']);
        let listed = list.split(',').filter_map(|cpus| cpus.trim().parse().ok()).fold(0, u64::saturating_add);
        Ok(if nodes == 0 { 0 } else { listed.max(nodes) })
    }

    fn application(&mut self, all_threads: &mut u64) -> Result<Vec<TaskShape>, String> {
        // Any one character separates applications.
        self.0 = self.0.strip_prefix(|_| true).unwrap_or_default();
        let declared = self.number("a task count")?;
        // nsys2prv puts a stray colon here.
        self.0 = self.0.strip_prefix(':').unwrap_or(self.0);
        let mut tasks = Vec::new();
        for task in 1..=declared {
            self.expect(if task == 1 { '(' } else { ',' })?;
            let threads = self.number("a thread count")?;
            self.expect(':')?;
            let node = self.number("a node")?;
            if threads == 0 {
                return Err(format!("the header gives task {task} no threads, as a failed merge of the trace does"));
            }
            *all_threads = all_threads.saturating_add(threads);
            if *all_threads > MAX_THREADS as u64 {
                return Err(format!("the header declares more than the limit of {MAX_THREADS} threads"));
            }
            tasks.push(TaskShape { threads: threads as u32, node });
        }
        if tasks.is_empty() {
            return Err("the header declares an application without tasks".into());
        }
        self.expect(')')?;
        Ok(tasks)
    }

    fn until(&mut self, stop: char) -> &'a str {
        let (before, rest) = self.0.split_at(self.0.find(stop).unwrap_or(self.0.len()));
        self.0 = rest;
        before
    }

    fn expect(&mut self, wanted: char) -> Result<(), String> {
        self.0 = self.0.strip_prefix(wanted).ok_or_else(|| self.complaint(&format!("'{wanted}'")))?;
        Ok(())
    }

    fn number(&mut self, what: &str) -> Result<u64, String> {
        let (digits, rest) = self.0.split_at(self.0.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.0.len()));
        let number = digits.parse().map_err(|_| self.complaint(what))?;
        self.0 = rest;
        Ok(number)
    }

    fn complaint(&self, expected: &str) -> String {
        format!("malformed header: expected {expected} at {:?}", self.0.chars().take(20).collect::<String>())
    }
}
