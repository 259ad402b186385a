//! Listing runs, and changing them.

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::runs::listing;
use crate::output::{TableFormat, counted, print, say};
use crate::{Age, Change, Lake, Result, Run, Select, Targets, units};

#[derive(Args)]
pub struct Runs {
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    select: Select,
}

impl Runs {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let runs = context.lake().await?.runs(&self.select).await?;
        print(listing(self.format, &runs)?)?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Label {
    /// The labels to set
    #[arg(value_name = "K=V", required_unless_present_any = ["remove", "label"])]
    labels: Vec<units::Label>,
    /// The same, as for `ingest`
    #[arg(long, value_name = "K=V")]
    label: Vec<units::Label>,
    /// A label to take away; may be repeated
    #[arg(long, value_name = "K")]
    remove: Vec<String>,
    #[command(flatten)]
    targets: Targets,
}

impl Label {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let removed = self.remove.into_iter().map(|key| (key, None));
        let set = self.labels.into_iter().chain(self.label).map(|label| (label.key, Some(label.value)));
        let lake = context.lake().await?;
        let runs = lake.targets(&self.targets).await?;
        apply(&lake, &runs, Change::Label(removed.chain(set).collect()), "labelled").await
    }
}

#[derive(Args)]
pub struct Accept {
    /// Only for this metric; the others keep their baselines
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Why, for the history to show
    #[arg(long, value_name = "TEXT", conflicts_with = "undo")]
    reason: Option<String>,
    #[command(flatten)]
    mark: Mark,
}

impl Accept {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let change = match (self.metric, self.reason, self.mark.undo) {
            (None, None, undo) => Change::Accept(!undo),
            (Some(metric), _, true) => Change::Unaccept(metric),
            (metric, reason, _) => Change::AcceptChange { metric, reason },
        };
        self.mark.run(context, change, "accepted").await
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
    pub async fn exclude(self, context: &Context) -> Result<Exit> {
        let change = Change::Exclude(!self.undo);
        self.run(context, change, "excluded").await
    }

    async fn run(self, context: &Context, change: Change, done: &str) -> Result<Exit> {
        let lake = context.lake().await?;
        let runs = lake.targets(&self.targets).await?;
        apply(&lake, &runs, change, if self.undo { "unmarked" } else { done }).await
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
    /// Only runs whose history time lies further back than this, as in 90d or 6mo
    #[arg(long, value_name = "AGE")]
    older_than: Option<Age>,
    /// Lists the runs and changes nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    targets: Targets,
}

impl Remove {
    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        self.targets.select.run.extend(self.names);
        self.targets.older_than = self.older_than;
        let lake = context.lake().await?;
        let mut runs = lake.targets(&self.targets).await?;
        if self.intervals_only {
            runs.retain(Run::has_intervals);
        }
        if self.dry_run {
            print(listing(TableFormat::Table, &runs)?).map(|()| Exit::Done)
        } else if self.intervals_only {
            apply(&lake, &runs, Change::DropIntervals, "dropped the intervals of").await
        } else {
            apply(&lake, &runs, Change::Remove, "removed").await
        }
    }
}

async fn apply(lake: &Lake, runs: &[Run], change: Change, done: &str) -> Result<Exit> {
    lake.change(runs, change).await?;
    say(format!("{done} {}", counted(runs.len(), "run")));
    Ok(Exit::Done)
}
