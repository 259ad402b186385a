//! One `profile.N.C.T` file: one metric of one thread.

use std::iter::Peekable;
use std::path::Path;

use poplake_model::{Error, Result};

use super::timer::{Sample, Timer};

pub const SIGNATURE: &str = "templated_functions";
/// Metadata that TAU gives the threads which stand for a GPU's streams or queues.
const DEVICE_ATTRIBUTES: [&str; 5] = ["CUDA Device", "CUDA Stream", "ROCM_GPU_ID", "L0_GPU_ID", "OpenCL Device"];

#[derive(Default)]
pub struct Profile {
    pub metric: String,
    pub hostname: Option<String>,
    pub names_device: bool,
    /// When its process began, and when it was written, in microseconds since 1970.
    pub start_us: Option<i64>,
    pub end_us: Option<i64>,
    /// Without the rows that repeat the time of others.
    pub timers: Vec<Timer>,
    /// Each sample once.
    pub samples: Vec<Sample>,
    pub rows_from_sampling: u64,
    pub cut_off: bool,
}

impl Profile {
    pub fn parse(path: &Path, text: &str, allow_partial: bool) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()).peekable();
        let (header, header_line) = lines.next().ok_or_else(|| Error::input(path, "the file is empty"))?;
        let (count, metric) = parse_header(header)
            .ok_or_else(|| Error::at_line(path, header_line, format!("expected a count and {SIGNATURE:?}")))?;
        let mut profile = Self::described_by(metric, &take_metadata(&mut lines));
        for read in 0..count {
            let row = lines.next().map(|(line, number)| (Timer::parse(line), number));
            let is_line_whole = lines.peek().is_some() || text.ends_with('\n');
            match row {
                Some((Ok(timer), _)) => profile.add(timer),
                Some((Err(cause), number)) if is_line_whole => {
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
        if let Some((_, number)) = lines.next().filter(|(line, _)| line.starts_with('"')) {
            return Err(Error::at_line(path, number, format!("there are more functions than the {count} declared")));
        }
        // The paths say all that the flat rows do.
        if profile.samples.iter().any(|sample| sample.context.is_some()) {
            profile.samples.retain(|sample| sample.context.is_some());
        }
        Ok(profile)
    }

    /// The thread's lifetime, or its whole count.
    pub fn whole(&self) -> f64 {
        self.timers.iter().find(|timer| timer.is_root()).map_or_else(|| self.sum(|_| true), |root| root.inclusive)
    }

    pub fn sum(&self, include: impl Fn(&Timer) -> bool) -> f64 {
        self.timers.iter().filter(|timer| include(timer)).fold(0.0, |sum, timer| sum + timer.exclusive)
    }

    fn described_by(metric: &str, metadata: &str) -> Self {
        let timestamp = |name| attribute(metadata, name)?.trim().parse().ok().filter(|&us: &i64| us > 0);
        Self {
            metric: metric.to_owned(),
            hostname: attribute(metadata, "Hostname").map(str::to_owned),
            names_device: DEVICE_ATTRIBUTES.iter().any(|name| attribute(metadata, name).is_some()),
            start_us: timestamp("Starting Timestamp"),
            end_us: timestamp("Ending Timestamp"),
            ..Self::default()
        }
    }

    fn add(&mut self, row: Timer) {
        self.samples.extend(row.sample());
        if row.is_from_sampling() {
            self.rows_from_sampling += 1;
        } else if row.is_flat() {
            self.timers.push(row);
        }
    }
}

/// The number of rows, and the metric. Old files name none: they hold the time or an unnamed counter.
fn parse_header(line: &str) -> Option<(u64, &str)> {
    let (count, suffix) = line.split_once(SIGNATURE)?;
    let unnamed = if suffix == "_hw_counters" { "a hardware counter" } else { "TIME" };
    Some((count.trim().parse().ok()?, suffix.strip_prefix("_MULTI_").unwrap_or(unnamed)))
}

/// The comment lines, and the lines that a metadata value with line breaks continues on.
fn take_metadata<'a>(lines: &mut Peekable<impl Iterator<Item = (&'a str, u64)>>) -> String {
    let mut metadata = String::new();
    loop {
        let is_open = metadata.contains("<metadata>") && !metadata.ends_with("</metadata>");
        match lines.next_if(|(line, _)| line.starts_with('#') || (is_open && !line.contains("GROUP=\""))) {
            Some((line, _)) => metadata.push_str(line),
            None => return metadata,
        }
    }
}

fn attribute<'a>(metadata: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = metadata.split_once(&format!("<name>{name}</name><value>"))?;
    Some(rest.split_once('<')?.0)
}
