//! The Chrome trace-event format: a process for each task, and a slice for each region, call and useful interval.

use std::io::{Result, Write};

use poplake_results::export::{NamedThread, Slice};
use serde_json::json;

pub struct PerfettoWriter<W> {
    out: W,
    /// What goes before the next event.
    separator: &'static str,
}

impl<W: Write> PerfettoWriter<W> {
    /// Opens the document, and names its processes and threads.
    pub fn new(mut out: W, threads: &[NamedThread]) -> Result<Self> {
        write!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        let mut writer = Self { out, separator: "\n" };
        for thread in threads {
            writer.name("thread_name", thread, &thread.name)?;
            if thread.thread == 1 {
                writer.name("process_name", thread, &format!("rank {}", thread.task - 1))?;
            }
        }
        Ok(writer)
    }

    /// Viewers nest slices by time, and of two that begin together take the first as the outer one.
    pub fn slice(&mut self, slice: Slice) -> Result<()> {
        let Slice { task, thread, kind, .. } = slice;
        let name = json!(slice.name);
        let start = microseconds(slice.start_ns);
        let length = microseconds(slice.end_ns - slice.start_ns);
        self.event(format_args!(
            r#"{{"ph":"X","name":{name},"cat":"{kind}","pid":{task},"tid":{thread},"ts":{start},"dur":{length}}}"#
        ))
    }

    pub fn finish(mut self) -> Result<()> {
        writeln!(self.out, "\n]}}")
    }

    fn name(&mut self, kind: &str, thread: &NamedThread, name: &str) -> Result<()> {
        self.event(json!({"ph": "M", "name": kind, "pid": thread.task, "tid": thread.thread, "args": {"name": name}}))
    }

    fn event(&mut self, json: impl std::fmt::Display) -> Result<()> {
        let separator = std::mem::replace(&mut self.separator, ",\n");
        write!(self.out, "{separator}{json}")
    }
}

fn microseconds(ns: i64) -> String {
    format!("{}.{:03}", ns / 1000, ns % 1000)
}
