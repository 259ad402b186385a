//! Looking after the lake.

use chrono::TimeDelta;
use clap::Args;
use futures::StreamExt;
use poplake_lake::{Entry, Lake, Outcome};
use poplake_query::DEFINITIONS_VERSION;
use poplake_query::engine::Engine;
use poplake_query::measure::{Depth, Measured, Scope, load_detail, measure, store_results};
use poplake_results::{Detail, Unit};

use super::counted;
use crate::cli::{Select, units};
use crate::context::{Context, runs_of};
use crate::failure::{Failure, Result};
use crate::ingest::{RUNS_PER_BATCH, merge_labels};
use crate::output::{print, say, warn};

const COPIES_AT_ONCE: usize = 4;

pub async fn verify(context: &Context, select: Select) -> Result<()> {
    let lake = Lake::open(&context.global.lake).await?;
    let catalog = lake.catalog().await?;
    let runs: Vec<Entry> = select.for_reading(&catalog.runs).pick(&catalog.runs)?.into_iter().cloned().collect();
    let problems = lake.verify(&runs).await;
    let lines: Vec<_> = problems
        .iter()
        .map(|problem| format!("run {}: {}", problem.run_id, problem.error))
        .chain(catalog.unreadable)
        .collect();
    if lines.is_empty() {
        return print(format!(
            "{} and {} are whole",
            counted(runs.len(), "run"),
            counted(runs.iter().flat_map(Entry::files).count(), "file")
        ));
    }
    // A closed pipe must not hide the failure.
    print(lines.join("\n")).ok();
    Err(Failure::unusable(format!(
        "found {}; `poplake rm` a damaged run and ingest it again",
        counted(lines.len(), "problem")
    )))
}

pub async fn compact(context: &Context) -> Result<()> {
    let folded = Lake::open(&context.global.lake).await?.compact(false).await?;
    print(format!("folded {} into a snapshot", counted(folded, "new object")))
}

#[derive(Args)]
pub struct Gc {
    /// Lists the files and deletes nothing
    #[arg(long)]
    dry_run: bool,
    /// Keeps files that were needed or written more recently than this, for the sake of running queries and ingests
    #[arg(long, value_parser = units::age, default_value = "24h", value_name = "AGE")]
    grace: TimeDelta,
}

impl Gc {
    pub async fn run(self, context: &Context) -> Result<()> {
        let garbage = Lake::open(&context.global.lake).await?.collect_garbage(self.grace, self.dry_run).await?;
        let size = poplake_report::format_value(garbage.iter().map(|item| item.bytes as f64).sum(), Unit::Bytes);
        let listed: String =
            garbage.iter().filter(|_| self.dry_run).map(|item| format!("{} ({})\n", item.path, item.reason)).collect();
        print(format!(
            "{listed}{} {}, {size}",
            if self.dry_run { "would delete" } else { "deleted" },
            counted(garbage.len(), "file")
        ))
    }
}

#[derive(Args)]
pub struct Recompute {
    /// Also the runs whose results are current
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    select: Select,
}

impl Recompute {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (engine, catalog) = context.open().await?;
        let engine = context.connect(engine).await?;
        let due = self
            .select
            .for_changing(&catalog)?
            .pick(&catalog)?
            .into_iter()
            .filter(|entry| self.force || entry.manifest.results.version != DEFINITIONS_VERSION);
        let (kept, mut runs): (Vec<_>, Vec<_>) = due.cloned().partition(|entry| entry.intervals_dropped);
        if !kept.is_empty() {
            warn(format!("{} without intervals kept the old results", counted(kept.len(), "run")));
        }
        // A run that is clipped by default is measured here, and must not keep its batch off the cluster.
        let is_clipped = |entry: &Entry| entry.manifest.facts.format == "nsys2prv";
        runs.sort_by_key(is_clipped);
        let mut failures = 0;
        for batch in runs.chunk_by(|a, b| is_clipped(a) == is_clipped(b)).flat_map(|alike| alike.chunks(RUNS_PER_BATCH))
        {
            if recompute(context, &engine, batch).await.is_ok() {
                continue;
            }
            for entry in batch {
                if let Err(failure) = recompute(context, &engine, std::slice::from_ref(entry)).await {
                    say(format!("error: run {}: {failure}", entry.manifest.run_id));
                    failures += 1;
                }
            }
        }
        engine.lake.compact(true).await?;
        let printed = print(format!("recomputed {}", counted(runs.len() - failures, "run")));
        if failures == 0 { printed } else { Err(Failure::unusable("")) }
    }
}

/// On a cluster only the metrics are computed afresh; the report's pictures stay.
async fn recompute(context: &Context, engine: &Engine, runs: &[Entry]) -> Result<()> {
    let depth = if engine.cluster.is_some() { Depth::Metrics } else { Depth::Detail };
    let mut results = measure(engine, runs, &Scope::default(), depth).await?;
    for entry in runs {
        let mut measured: Measured =
            results.remove(&entry.manifest.run_id).unwrap_or_else(|| Err(String::new())).map_err(Failure::Unusable)?;
        if depth == Depth::Metrics {
            measured.detail = Detail { regions: measured.detail.regions, ..load_detail(&engine.lake, entry).await? };
        }
        let _writing = context.writing.read().await;
        let staging = engine.lake.stage_for(entry.manifest.run_id.clone());
        match store_results(&staging, measured).await {
            Ok(results) => engine.lake.commit_results(staging, &mut entry.clone(), results).await?,
            Err(error) => {
                staging.discard().await;
                return Err(error.into());
            }
        }
    }
    Ok(())
}

#[derive(Args)]
pub struct Copy {
    /// The other lake
    #[arg(value_name = "DIR|URL")]
    other: String,
    #[command(flatten)]
    select: Select,
}

impl Copy {
    pub async fn push(self, context: &Context) -> Result<()> {
        copy(context, &context.global.lake, &self.other, self.select).await
    }

    pub async fn pull(self, context: &Context) -> Result<()> {
        copy(context, &self.other, &context.global.lake, self.select).await
    }
}

async fn copy(context: &Context, from: &str, to: &str, select: Select) -> Result<()> {
    let (source, target) = (Lake::open(from).await?, Lake::open_or_new(to).await?);
    let catalog = runs_of(&source).await?;
    let runs: Vec<Entry> = select.for_reading(&catalog).pick(&catalog)?.into_iter().cloned().collect();
    let copy_one = async |entry: Entry| {
        let _writing = context.writing.read().await;
        let outcome = async {
            match target.copy_from(&source, &entry).await? {
                Outcome::Committed(_) => Ok(true),
                Outcome::Duplicate(mut present) => {
                    merge_labels(&target, &mut present, &entry.manifest.labels).await.map(|()| false)
                }
            }
        };
        outcome.await.inspect_err(|failure| say(format!("error: run {}: {failure}", entry.manifest.run_id))).ok()
    };
    let outcomes: Vec<Option<bool>> =
        futures::stream::iter(runs).map(copy_one).buffered(COPIES_AT_ONCE).collect().await;
    let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
    if count(Some(true)) > 0 {
        target.compact(true).await?;
    }
    let printed = print(format!("copied {}; {} there already", counted(count(Some(true)), "run"), count(Some(false))));
    if count(None) == 0 { printed } else { Err(Failure::unusable("")) }
}
