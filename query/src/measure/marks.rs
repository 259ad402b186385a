//! Finds when each thread is inside whatever a name means: a user region, a call, or a value of any event type.

use poplake_lake::Entry;
use poplake_structure::trace::Marker;
use serde::Deserialize;

use super::names;
use super::stretch::Stretch;
use crate::engine::clip::Spans;
use crate::engine::rows::{self, quote};
use crate::engine::{Engine, Session};
use crate::{Error, Result};

/// Looks names up in one run.
pub struct Marks {
    session: Session,
}

impl Marks {
    pub fn of_run(engine: &Engine, entry: &Entry) -> Result<Self> {
        Ok(Self { session: engine.local_session([entry.clone()])? })
    }

    /// The inclusive time in what the name means. Each of `threads` also has that of its task's first thread.
    pub async fn spans(&self, name: &str, stretch: Stretch, threads: &[(u32, u32)]) -> Result<Spans> {
        let mut spans = self.spans_of_label(name, stretch, threads).await?;
        if spans.is_empty() {
            for label in self.other_labels(name).await? {
                for (thread, more) in self.spans_of_label(&label, stretch, threads).await? {
                    spans.entry(thread).or_default().extend(more);
                }
            }
        }
        spans.values_mut().for_each(merge);
        Ok(spans)
    }

    /// When a task's first thread enters what the name means; without a name, when it returns to useful work.
    pub async fn entries(&self, name: Option<&str>, task: u32) -> Result<Vec<i64>> {
        let Some(name) = name else { return self.starts("_bursts", "true", task).await };
        let mut times = self.entries_of_label(name, task).await?;
        if times.is_empty() {
            for label in self.other_labels(name).await? {
                times.extend(self.entries_of_label(&label, task).await?);
            }
        }
        times.sort_unstable();
        times.dedup();
        Ok(times)
    }

    /// What a user's loop marker means: the values of an event type, or else a call, region or source line.
    pub async fn loop_marker(&self, text: &str, duration_ns: i64) -> Result<Marker> {
        #[derive(Deserialize)]
        struct Holding {
            start_ns: i64,
            end_ns: i64,
        }
        let types = self.types_named(text.trim()).await?;
        let condition = match types.as_slice() {
            [] if text.contains('=') => self.is_event(text).await?,
            [] => return Ok(Marker::Named(text.to_owned())),
            _ => format!("event_type IN ({})", types.join(", ")),
        };
        let sql = format!(
            "SELECT start_ns, end_ns FROM event_spans WHERE ({condition}) AND app = 1 AND task = 1 AND thread = 1
            ORDER BY start_ns"
        );
        let values: Vec<Holding> = self.session.rows(&sql).await?;
        let holds_throughout = values.windows(2).all(|pair| pair[0].end_ns == pair[1].start_ns);
        let reset_ns = values.last().map(|last| last.end_ns).filter(|end_ns| holds_throughout && *end_ns < duration_ns);
        Ok(Marker::Event {
            name: text.to_owned(),
            times_ns: values.iter().map(|value| value.start_ns).collect(),
            reset_ns,
        })
    }

    /// Whether a run without intervals has totals for this region.
    pub async fn has_totals(&self, region: &str) -> Result<bool> {
        self.has_rows(&format!("imported_totals WHERE region = {}", quote(region))).await
    }

    async fn spans_of_label(&self, label: &str, stretch: Stretch, threads: &[(u32, u32)]) -> Result<Spans> {
        if self.has_rows(&format!("calls WHERE kind = 'region' AND {}", is_named(label))).await? {
            // Intervals have their regions from the reader, which has let workers inherit them.
            return self.collect("intervals", &is_in_region(label), stretch).await;
        }
        // Looking in `calls` first spares a sort of all events.
        let mut spans = self.collect("calls", &is_call(label), stretch).await?;
        if spans.is_empty() {
            spans = self.collect("event_spans", &self.is_event(label).await?, stretch).await?;
        }
        for &(task, thread) in threads.iter().filter(|(_, thread)| *thread > 1) {
            if let Some(inherited) = spans.get(&(task as i32, 1)).cloned() {
                spans.entry((task as i32, thread as i32)).or_default().extend(inherited);
            }
        }
        Ok(spans)
    }

    async fn entries_of_label(&self, label: &str, task: u32) -> Result<Vec<i64>> {
        let condition = format!("({}) OR ({})", is_call(label), self.is_event(label).await?);
        self.starts("event_spans", &condition, task).await
    }

    /// The labels of a function's clones, and those that have its parameters too.
    async fn other_labels(&self, function: &str) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT name FROM (SELECT name FROM calls UNION ALL SELECT label FROM event_labels)
            WHERE strpos(name, {function}) > 0 AND name <> {function}",
            function = quote(function)
        );
        let mut labels = texts(&self.session, &sql).await?;
        labels.retain(|label| names::is_label_of(label, function));
        Ok(labels)
    }

    /// The condition on `event_spans` for a value's label, or for `TYPE=VALUE` with a number or label on each side.
    /// It names the types by number, so that only those are sorted.
    async fn is_event(&self, text: &str) -> Result<String> {
        if let Some(condition) = is_numbered_event(text) {
            return Ok(condition);
        }
        let (types, value_condition) = match text.split_once('=') {
            Some((event_type, value)) => (self.types_named(event_type.trim()).await?, is_value(value.trim())),
            None => (self.types_with("value IS NOT NULL", text).await?, is_named(text)),
        };
        if types.is_empty() {
            return Ok("false".to_owned());
        }
        Ok(format!("event_type IN ({}) AND {value_condition}", types.join(", ")))
    }

    async fn types_named(&self, name: &str) -> Result<Vec<String>> {
        match name.parse::<u32>() {
            Ok(number) => Ok(vec![number.to_string()]),
            Err(_) => self.types_with("value IS NULL", name).await,
        }
    }

    async fn types_with(&self, condition: &str, label: &str) -> Result<Vec<String>> {
        let sql = format!("SELECT event_type AS name FROM event_labels WHERE {condition} AND label = {}", quote(label));
        texts(&self.session, &sql).await
    }

    async fn has_rows(&self, source: &str) -> Result<bool> {
        let batches = self.session.batches(&format!("SELECT 1 FROM {source} LIMIT 1")).await?;
        Ok(batches.iter().any(|batch| batch.num_rows() > 0))
    }

    async fn starts(&self, table: &str, condition: &str, task: u32) -> Result<Vec<i64>> {
        let sql = format!(
            "SELECT DISTINCT start_ns FROM {table} WHERE ({condition}) AND app = 1 AND task = {task} AND thread = 1
            ORDER BY start_ns"
        );
        let mut times = Vec::new();
        for batch in self.session.batches(&sql).await? {
            times.extend(rows::integers(&batch, "start_ns")?.values());
        }
        Ok(times)
    }

    /// The spans of the matching rows, cut to the stretch. They are not sorted yet.
    async fn collect(&self, table: &str, condition: &str, Stretch { from_ns, to_ns, .. }: Stretch) -> Result<Spans> {
        let sql = format!(
            "SELECT task, thread, start_ns, end_ns FROM {table}
            WHERE ({condition}) AND app = 1 AND end_ns > {from_ns} AND start_ns < {to_ns} AND start_ns < end_ns"
        );
        let mut spans = Spans::default();
        let add_batch = |batch: &_| {
            let [tasks, threads, starts, ends] = rows::all_integers(batch, ["task", "thread", "start_ns", "end_ns"])?;
            for row in 0..tasks.len() {
                let own = spans.entry((tasks.value(row) as i32, threads.value(row) as i32)).or_default();
                append(own, starts.value(row).max(from_ns), ends.value(row).min(to_ns));
            }
            Ok::<_, Error>(())
        };
        self.session.for_each_batch(&sql, add_batch).await?;
        Ok(spans)
    }
}

fn is_in_region(region: &str) -> String {
    let region = quote(region);
    let is_line_of_path = format!("strpos(chr(10) || region_path || chr(10), chr(10) || {region} || chr(10)) > 0");
    format!("region_path IS NOT NULL AND (region = {region} OR {is_line_of_path})")
}

fn is_call(text: &str) -> String {
    is_numbered_event(text).unwrap_or_else(|| is_named(text))
}

/// For `TYPE=VALUE` or `TYPE:VALUE` in numbers.
fn is_numbered_event(text: &str) -> Option<String> {
    let (event_type, value) = text.split_once(['=', ':'])?;
    let event_type: u32 = event_type.trim().parse().ok()?;
    Some(format!("event_type = {event_type} AND {}", is_numbered_value(value.trim())?))
}

fn is_value(text: &str) -> String {
    is_numbered_value(text).unwrap_or_else(|| is_named(text))
}

/// A negative number stands for its 64 bits.
fn is_numbered_value(text: &str) -> Option<String> {
    let value = text.parse().ok().or_else(|| text.parse().ok().map(i64::cast_unsigned))?;
    Some(format!("value = CAST({value} AS BIGINT UNSIGNED)"))
}

fn is_named(name: &str) -> String {
    format!("name = {}", quote(name))
}

/// Most rows continue the span before them, and then take no memory.
fn append(spans: &mut Vec<(i64, i64)>, start: i64, end: i64) {
    match spans.last_mut() {
        Some(last) if last.1 == start => last.1 = end,
        _ => spans.push((start, end)),
    }
}

fn merge(spans: &mut Vec<(i64, i64)>) {
    spans.sort();
    spans.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
}

/// Fails, with the nearest names, if none of the runs knows this one.
pub async fn check_known(engine: &Engine, runs: &[Entry], wanted: &str) -> Result<()> {
    let sql = "SELECT DISTINCT region AS name FROM region_metrics UNION SELECT DISTINCT name FROM calls
        UNION SELECT name FROM phases";
    let known = texts(&engine.local_session(runs)?, sql).await?;
    let is_known = known.iter().any(|name| name == wanted || names::is_label_of(name, wanted));
    if is_known || runs.iter().all(|entry| entry.intervals_dropped) {
        return Ok(());
    }
    let nearest: Vec<_> = names::nearest(&known, wanted).iter().map(|name| format!("{name:?}")).collect();
    let advice = if nearest.is_empty() {
        "the runs name no regions or calls".to_owned()
    } else {
        format!("the nearest names are {}", nearest.join(", "))
    };
    Err(Error::Usage(format!("no time is spent in a region {wanted:?}; {advice}. Any event works as TYPE=VALUE")))
}

/// The `name` column of a query.
async fn texts(session: &Session, sql: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for batch in session.batches(sql).await? {
        names.extend(rows::texts(&batch, "name")?.iter().flatten().map(str::to_owned));
    }
    Ok(names)
}
