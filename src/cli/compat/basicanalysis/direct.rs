//! `modelfactors.py`.

use clap::Args;
use poplake_query::select::link_replays;
use poplake_report::File;

use super::console::{Console, LOG};
use super::flags::Flags;
use super::inputs::{TRACES, usable_traces};
use super::results::write_results;
use crate::Result;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::verbs::legacy::Staged;
use crate::verbs::study::Extent;

#[derive(Args)]
pub struct ModelFactors {
    #[arg(required = true, value_name = "TRACE", help = TRACES)]
    traces: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

impl ModelFactors {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let Self { traces, flags } = self;
        let mut console = Console::new(&flags, Some(LOG));
        let paths = usable_traces(traces, &flags, &mut console)?;
        let lake = context.scratch().await?;
        let ingested = lake.ingest(&paths, &flags.ingest()).await?;
        console.copy_failures(&ingested.failures);
        let mut catalog = ingested.entries();
        if catalog.is_empty() {
            console.finish("")?;
            return Ok(Exit::after(&ingested.failures));
        }
        if catalog.len() < ingested.runs.len() {
            console.note("traces with the same content share one column");
        }
        link_replays(&mut catalog);
        for simulation in catalog.iter().map(|entry| &entry.manifest).filter(|run| run.replay_of.is_some()) {
            console.note(format!("{} is a simulation of another trace, and gets no column", simulation.source));
        }
        let analysis = lake.basic_analysis(&catalog, &flags.study(), Extent::Report).await?;
        let rawdata = File::new("rawdata.csv", Staged::rawdata_csv(&analysis.traces));
        write_results(&analysis, vec![rawdata], &flags, console).await?;
        Ok(Exit::after(&ingested.failures))
    }
}
