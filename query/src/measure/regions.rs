//! Finds when each thread is inside a region.

use futures::TryStreamExt;
use poplake_lake::Entry;

use super::names;
use super::scope::{Scope, ThreadRow};
use crate::engine::clip::Spans;
use crate::engine::rows::{self, quote};
use crate::engine::{Engine, Session};
use crate::{Error, Result};

const SUGGESTIONS: usize = 5;

/// Inclusive time in a user region, or else in a call or in a value of any event type. Workers inherit their master's.
pub async fn spans(session: &Session, region: &str, window: (i64, i64), threads: &[ThreadRow]) -> Result<Spans> {
    let is_known = format!("SELECT region AS name FROM region_metrics WHERE region = {} LIMIT 1", quote(region));
    if !names(session, &is_known).await?.is_empty() {
        let line = |text: &str| {
            format!("strpos(chr(10) || region_path || chr(10), chr(10) || {} || chr(10)) > 0", quote(text))
        };
        return collect(
            session,
            &format!("intervals WHERE region_path IS NOT NULL AND (region = {} OR {})", quote(region), line(region)),
            window,
        )
        .await;
    }
    // Looking in `calls` first spares a sort of all events.
    let mut spans = collect(session, &format!("calls WHERE {}", condition(region)), window).await?;
    if spans.is_empty() {
        spans =
            collect(session, &format!("event_spans WHERE {}", typed_condition(session, region).await?), window).await?;
    }
    for worker in threads.iter().filter(|row| row.thread > 1) {
        if let Some(inherited) = spans.get(&(worker.task, 1)).cloned() {
            let own = spans.entry((worker.task, worker.thread)).or_default();
            own.extend(inherited);
            merge(own);
        }
    }
    Ok(spans)
}

/// The rows of `calls` or `event_spans` that a name, or a numeric `TYPE=VALUE`, means.
pub fn condition(region: &str) -> String {
    let numbers = region
        .split_once(['=', ':'])
        .and_then(|(event_type, value)| event_type.trim().parse::<u32>().ok().zip(value_of(value)));
    match numbers {
        Some((event_type, value)) => format!("event_type = {event_type} AND value = CAST({value} AS BIGINT UNSIGNED)"),
        None => format!("name = {}", quote(region)),
    }
}

fn value_of(text: &str) -> Option<u64> {
    text.trim().parse().ok().or_else(|| text.trim().parse::<i64>().ok().map(|signed| signed as u64))
}

/// Resolves labels to numbers, so that only the types in question are sorted.
async fn typed_condition(session: &Session, region: &str) -> Result<String> {
    let (event_type, value) =
        region.split_once('=').map_or((None, region), |(event_type, value)| (Some(event_type.trim()), value.trim()));
    if condition(region).starts_with("event_type") {
        return Ok(condition(region));
    }
    let labelled =
        |filter: String| format!("SELECT CAST(event_type AS VARCHAR) AS name FROM event_labels WHERE {filter}");
    let types = match event_type {
        Some(number) if number.parse::<u32>().is_ok() => vec![number.to_owned()],
        Some(label) => names(session, &labelled(format!("value IS NULL AND label = {}", quote(label)))).await?,
        None => names(session, &labelled(format!("value IS NOT NULL AND label = {}", quote(value)))).await?,
    };
    let which = value_of(value)
        .filter(|_| event_type.is_some())
        .map_or(format!("name = {}", quote(value)), |value| format!("value = CAST({value} AS BIGINT UNSIGNED)"));
    Ok(if types.is_empty() { "false".to_owned() } else { format!("event_type IN ({}) AND {which}", types.join(", ")) })
}

async fn collect(session: &Session, source: &str, (from, to): (i64, i64)) -> Result<Spans> {
    let sql = format!(
        "SELECT task, thread, start_ns, end_ns FROM {source} AND app = 1 AND end_ns > {from} AND start_ns < {to}"
    );
    let mut batches = session.query(&sql).await?.execute_stream().await?;
    let mut spans = Spans::default();
    while let Some(batch) = batches.try_next().await? {
        let [tasks, threads, starts, ends] = rows::all_integers(&batch, ["task", "thread", "start_ns", "end_ns"])?;
        for row in (0..batch.num_rows()).filter(|row| starts.value(*row) < ends.value(*row)) {
            let (start, end) = (starts.value(row).max(from), ends.value(row).min(to));
            let own = spans.entry((tasks.value(row) as i32, threads.value(row) as i32)).or_default();
            match own.last_mut().filter(|last| last.1 == start) {
                Some(last) => last.1 = end,
                None => own.push((start, end)),
            }
        }
    }
    spans.values_mut().for_each(merge);
    Ok(spans)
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

/// Whether a run without intervals has totals for the scope's region, if it names one.
pub async fn is_imported(engine: &Engine, entry: &Entry, scope: &Scope) -> Result<bool> {
    let Some(region) = &scope.region else { return Ok(true) };
    let sql = format!("SELECT region AS name FROM imported_totals WHERE region = {}", quote(region));
    Ok(!names(&engine.local_session([entry.clone()])?, &sql).await?.is_empty())
}

/// The error for a region that no run knows, with the nearest names.
pub async fn unknown(engine: &Engine, runs: &[Entry], scope: &Scope) -> Result<Option<Error>> {
    let wanted = scope.region.as_deref().unwrap_or_default();
    let sql = "SELECT DISTINCT region AS name FROM region_metrics UNION SELECT DISTINCT name FROM calls";
    let mut known = names(&engine.local_session(runs)?, sql).await?;
    if known.iter().any(|name| name == wanted) || runs.iter().all(|entry| entry.intervals_dropped) {
        return Ok(None);
    }
    let likeness = |name: &str| {
        strsim::jaro_winkler(&name.to_lowercase(), &wanted.to_lowercase()) + f64::from(u8::from(name.contains(wanted)))
    };
    known.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)).then(a.cmp(b)));
    let nearest: Vec<_> = known.iter().take(SUGGESTIONS).map(|name| format!("{name:?}")).collect();
    let advice = if nearest.is_empty() {
        "the runs name no regions or calls".to_owned()
    } else {
        format!("the nearest names are {}", nearest.join(", "))
    };
    Ok(Some(Error::Usage(format!("no time is spent in a region {wanted:?}; {advice}. Any event works as TYPE=VALUE"))))
}
