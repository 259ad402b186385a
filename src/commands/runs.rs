//! Listing runs, and editing them. Every edit is a new object in the lake.

use chrono::{TimeDelta, Utc};
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use poplake_lake::schema::RUNS;
use poplake_lake::{Edit, Entry, Lake};
use poplake_query::engine::run_row;
use poplake_query::select::{self, Selector};
use serde_json::{Value, json};

use super::counted;
use crate::cli::{Select, TableFormat, units};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{self, print, readable_table, say};

const EDITS_AT_ONCE: usize = 16;

#[derive(Args)]
pub struct Runs {
    #[arg(long, value_enum, default_value_t, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    select: Select,
}

impl Runs {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (_, catalog) = context.open().await?;
        print(listing(self.format, &self.select.for_reading(&catalog).pick(&catalog)?)?)
    }
}

pub fn listing(format: TableFormat, runs: &[&Entry]) -> Result<String> {
    if format == TableFormat::Table {
        let columns =
            ["run_id", "name", "time", "model", "size", "runtime_ns", "parallel_efficiency", "labels", "notes"];
        return readable_table(format, &columns, &runs.iter().map(|entry| readable_row(entry)).collect::<Vec<_>>());
    }
    let columns: Vec<&str> = RUNS.columns().map(|column| column.name).collect();
    let row = |entry: &&Entry| {
        let mut row = run_row(entry);
        row["labels"] = json!(entry.manifest.labels);
        columns.iter().map(|column| row[column].take()).collect()
    };
    output::table(format, &columns, &runs.iter().map(row).collect::<Vec<_>>(), |_, _| None)
}

fn readable_row(entry: &Entry) -> Vec<Value> {
    let manifest = &entry.manifest;
    let labels: Vec<_> = manifest.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let is_stale = manifest.results.version != poplake_query::DEFINITIONS_VERSION;
    let marks = [
        (manifest.facts.partial, "partial"),
        (entry.accepted, "accepted"),
        (entry.excluded, "excluded"),
        (entry.intervals_dropped, "metrics only"),
        (is_stale, "stale"),
    ];
    let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark.to_owned());
    let notes: Vec<_> =
        marks.chain(manifest.replay_of.iter().map(|measured| format!("replay of {measured}"))).collect();
    let texts = [
        manifest.run_id.clone(),
        manifest.name.clone(),
        manifest.time.format("%F %R").to_string(),
        manifest.facts.model(),
        select::configuration(entry),
    ];
    let values = ["runtime_ns", "parallel_efficiency"].map(|metric| json!(select::value(entry, metric)));
    texts.map(Value::from).into_iter().chain(values).chain([labels.join(" ").into(), notes.join(", ").into()]).collect()
}

/// A selection that has to be made on purpose.
#[derive(Args)]
pub struct Targets {
    /// Every run of the lake, or every run that shares a name given with --run
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    select: Select,
}

impl Targets {
    async fn resolve(self, context: &Context, is_narrowed: bool) -> Result<(Lake, Vec<Entry>)> {
        let selector = Selector::from(self.select.clone());
        if selector.is_empty() && !self.all && !is_narrowed {
            return Err(Failure::usage("select runs with --run, --where, --last or --since, or say --all"));
        }
        let (engine, catalog) = context.open().await?;
        let selector = self.select.for_changing(&catalog)?;
        let runs: Vec<Entry> = selector.pick(&catalog)?.into_iter().cloned().collect();
        if runs.is_empty() && !is_narrowed {
            return Err(Failure::unusable("no run matches the selection"));
        }
        for name in selector.runs.iter().filter(|_| !self.all && !is_narrowed) {
            if let Err(poplake_query::Error::Usage(ambiguity)) = select::one(&runs, name) {
                return Err(Failure::usage(format!("{ambiguity}; or say --all")));
            }
        }
        Ok((engine.lake, runs))
    }
}

async fn edit_all(lake: &Lake, runs: Vec<Entry>, edit: Edit, done: &str) -> Result<()> {
    let count = runs.len();
    let edits = futures::stream::iter(runs).map(|mut entry| {
        let edit = edit.clone();
        async move { lake.edit(&mut entry, edit).await }
    });
    edits.buffer_unordered(EDITS_AT_ONCE).try_collect::<()>().await?;
    say(format!("{done} {}", counted(count, "run")));
    Ok(())
}

#[derive(Args)]
pub struct Label {
    /// The labels to set
    #[arg(value_parser = units::label, value_name = "K=V", required_unless_present_any = ["remove", "label"])]
    labels: Vec<(String, String)>,
    /// The same, as for `ingest`
    #[arg(long, value_parser = units::label, value_name = "K=V")]
    label: Vec<(String, String)>,
    /// A label to take away; may be repeated
    #[arg(long, value_name = "K")]
    remove: Vec<String>,
    #[command(flatten)]
    targets: Targets,
}

impl Label {
    pub async fn run(self, context: &Context) -> Result<()> {
        let set = self.labels.into_iter().chain(self.label).map(|(key, value)| (key, Some(value)));
        let changes = self.remove.into_iter().map(|key| (key, None)).chain(set).collect();
        let (lake, runs) = self.targets.resolve(context, false).await?;
        edit_all(&lake, runs, Edit::Label(changes), "labelled").await
    }
}

#[derive(Args)]
pub struct Mark {
    /// Takes the mark away again
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    targets: Targets,
}

impl Mark {
    pub async fn run(self, context: &Context, edit: fn(bool) -> Edit, done: &str) -> Result<()> {
        let (lake, runs) = self.targets.resolve(context, false).await?;
        edit_all(&lake, runs, edit(!self.undo), if self.undo { "unmarked" } else { done }).await
    }
}

#[derive(Args)]
pub struct Remove {
    /// Runs by name or id, as with --run
    #[arg(value_name = "RUN")]
    names: Vec<String>,
    /// Drops only the tables that grow with the trace; metrics, history and the report stay
    #[arg(long)]
    intervals_only: bool,
    /// Only runs whose history time lies further back than this, as in 90d
    #[arg(long, value_parser = units::age, value_name = "AGE")]
    older_than: Option<TimeDelta>,
    /// Lists the runs and changes nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    targets: Targets,
}

impl Remove {
    pub async fn run(mut self, context: &Context) -> Result<()> {
        self.targets.select.run.extend(self.names);
        let (lake, mut runs) = self.targets.resolve(context, self.older_than.is_some()).await?;
        runs.retain(|entry| self.older_than.is_none_or(|age| Utc::now() - entry.manifest.time > age));
        runs.retain(|entry| !self.intervals_only || entry.files().any(|file| file.table() == "intervals"));
        if self.dry_run {
            return print(listing(TableFormat::Table, &runs.iter().collect::<Vec<_>>())?);
        }
        let (edit, done) = if self.intervals_only {
            (Edit::DropIntervals, "dropped the intervals of")
        } else {
            (Edit::Remove, "removed")
        };
        edit_all(&lake, runs, edit, done).await
    }
}
