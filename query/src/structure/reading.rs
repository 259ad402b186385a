//! Finds a run's structure in its tables, or loads what was found before.

use std::sync::mpsc::Receiver;

use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::Int64Type;
use poplake_lake::schema::{EVENT_LABELS, THREADS, Table};
use poplake_lake::{Entry, Lake, StoredGroup};
use poplake_model::{EventLabel, MemoryBudget};
use poplake_results::structure::Structure;
use poplake_structure::trace::{Marker, Subject};
use poplake_structure::{Analysis, SourceLines, Span, StoredTrace};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::own_thread::on_own_thread;
use crate::{Error, Result};

/// What to examine of a run. The first fields are those of [`Subject`].
pub struct Request {
    pub extent: Span,
    pub window: Option<Span>,
    pub marker: Option<Marker>,
    pub budget: MemoryBudget,
    /// Brings the waits of a replay that is still under way.
    pub coming_waits: Option<Receiver<Vec<StoredGroup>>>,
    pub cores: usize,
}

/// The gains of its findings are estimates until their trials have been run.
pub async fn find(lake: &Lake, entry: &Entry, request: Request) -> Result<Analysis> {
    let Request { extent, window, marker, budget, coming_waits, cores } = request;
    let analyse = move |trace: &mut StoredTrace, whole: Subject| {
        trace.coming_waits = coming_waits;
        trace.most_parts = cores;
        poplake_structure::analyse_stored(trace, &Subject { extent, window, marker, budget, ..whole })
    };
    with_trace(lake, entry, analyse).await
}

/// `read` is given the whole run, on a thread that may block.
pub(crate) async fn with_trace<T: Send + 'static>(
    lake: &Lake,
    entry: &Entry,
    read: impl FnOnce(&mut StoredTrace, Subject) -> poplake_lake::Result<T> + Send + 'static,
) -> Result<T> {
    let (mut trace, subject) = open_trace(lake, entry).await?;
    on_own_thread(move || Ok(read(&mut trace, subject)?)).await
}

pub(crate) async fn open_trace(lake: &Lake, entry: &Entry) -> Result<(StoredTrace, Subject)> {
    let (threads, labels) = threads_and_labels(lake, entry).await?;
    let subject = Subject::new(&entry.manifest.facts, &threads);
    let trace = StoredTrace::open(lake, entry, subject.threads.clone(), &labels).await?;
    Ok((trace, subject))
}

/// `None` for a run without a timeline, and for results that are older than the method.
pub async fn load(lake: &Lake, entry: &Entry) -> Result<Option<Structure>> {
    #[derive(Deserialize)]
    struct Summary {
        structure: Option<Structure>,
    }
    let Some(json) = lake.summary(entry).await? else { return Ok(None) };
    let summary: Summary = serde_json::from_slice(&json).map_err(|cause| Error::damaged_summary(entry, cause))?;
    Ok(summary.structure)
}

/// The labels are only those of source lines.
pub(super) async fn threads_and_labels(
    lake: &Lake,
    entry: &Entry,
) -> Result<(Vec<poplake_model::Thread>, Vec<EventLabel>)> {
    futures::try_join!(rows_of(lake, entry, &THREADS, Ok), rows_of(lake, entry, &EVENT_LABELS, source_lines))
}

async fn rows_of<T: DeserializeOwned>(
    lake: &Lake,
    entry: &Entry,
    table: &Table,
    pick: fn(RecordBatch) -> Result<RecordBatch>,
) -> Result<Vec<T>> {
    let columns: Vec<&str> = table.columns().map(|column| column.name).collect();
    let mut rows = Vec::new();
    for group in lake.row_groups(entry, table).await? {
        for batch in group.fetch(&columns).await? {
            rows.extend(serde_arrow::from_record_batch::<Vec<T>>(&pick(batch?)?)?);
        }
    }
    Ok(rows)
}

fn source_lines(labels: RecordBatch) -> Result<RecordBatch> {
    let types = labels["event_type"].as_primitive::<Int64Type>();
    let are_lines = BooleanArray::from_unary(types, |event_type| SourceLines::has_type(event_type as u32));
    Ok(filter_record_batch(&labels, &are_lines)?)
}
