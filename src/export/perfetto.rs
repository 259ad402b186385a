//! The Chrome trace-event format: a process for each task, and a slice for each region, call and useful interval.

use std::io::Write;

use poplake_lake::Entry;
use poplake_query::engine::{Engine, rows};
use poplake_query::measure::{Depth, Measurement, Scope};
use poplake_query::program::for_each_batch;
use serde_json::{Value, json};

use crate::failure::{Failure, Result};

/// Viewers nest slices by time, and of two that begin together take the first as the outer one.
/// Intervals are cut at every entry and exit, so they nest inside both.
const SLICES: &str = "SELECT task, thread, start_ns, end_ns, name, kind FROM ( \
        SELECT task, thread, start_ns, end_ns, name, kind, sequence FROM scoped_calls WHERE app = 1 \
        UNION ALL \
        SELECT task, thread, start_ns, end_ns, state, 'useful', NULL FROM scoped_intervals WHERE app = 1 AND state_id = 1 AND device IS NULL \
    ) ORDER BY task, thread, start_ns, end_ns DESC, sequence";

pub async fn write(engine: &Engine, entry: &Entry, scope: &Scope, out: &mut impl Write) -> Result<()> {
    if entry.files().all(|file| file.table() != "intervals") {
        return Err(Failure::unusable(format!("{} has no intervals to export", entry.manifest.name)));
    }
    let session = Measurement::new(engine, std::slice::from_ref(entry), scope, Depth::Metrics).await?.session;
    let mut separator = "";
    write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
    for row in
        session.rows::<Value>("SELECT task, thread, name FROM threads WHERE app = 1 ORDER BY task, thread").await?
    {
        let rank = format!("rank {}", row["task"].as_i64().unwrap_or(1) - 1);
        let names = [("thread_name", row["name"].clone())]
            .into_iter()
            .chain((row["thread"] == 1).then(|| ("process_name", json!(rank))));
        for (kind, name) in names {
            let event =
                json!({"ph": "M", "name": kind, "pid": row["task"], "tid": row["thread"], "args": {"name": name}});
            write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","))?;
        }
    }
    for_each_batch(&session, SLICES, |batch| {
        let columns = rows::all_integers(batch, ["task", "thread", "start_ns", "end_ns"])?;
        let (names, kinds) = (rows::texts(batch, "name")?, rows::texts(batch, "kind")?);
        for row in 0..batch.num_rows() {
            let [task, thread, start, end] = columns.each_ref().map(|column| column.value(row));
            let (name, kind, start, length) = (json!(names.value(row)), kinds.value(row), microseconds(start), microseconds(end - start));
            write!(out, ",\n{{\"ph\":\"X\",\"name\":{name},\"cat\":\"{kind}\",\"pid\":{task},\"tid\":{thread},\"ts\":{start},\"dur\":{length}}}")?;
        }
        Ok::<_, Failure>(())
    })
    .await?;
    Ok(writeln!(out, "\n]}}")?)
}

fn microseconds(ns: i64) -> String {
    format!("{}.{:03}", ns / 1000, ns % 1000)
}
