//! Takes inputs into the lake: find, read, roll up in batches, commit. One bad input does not stop the others.

mod batch;
mod commit;
mod dimemas;
mod download;
mod formats;
mod inputs;
pub mod labels;
mod outcome;
mod plan;
mod read;
mod replay;
mod staged;

use std::sync::Arc;

pub use batch::RUNS_PER_BATCH;
pub use formats::{is_named_as_input, run_name};
use inputs::Input;
pub use inputs::Origin;
pub use outcome::{Ingested, IngestedRun, Outcome};
use plan::Plan;
use poplake_lake::{Arrival, Entry};

use crate::{Error, IngestOptions, Lake, Listener, Result};

/// One new run in this many checks whether compacting pays, so that the others cost the same in any lake.
const INGESTS_PER_COMPACTION: usize = 16;

impl Lake {
    /// Adds traces, profiles and other tools' results. An input is a file, a folder of them, or a bucket's URL.
    ///
    /// An input that cannot be used is among the result's failures, and no error.
    pub async fn ingest(&self, inputs: &[impl AsRef<str>], options: &IngestOptions) -> Result<Ingested> {
        let origins: Vec<_> = inputs.iter().map(|input| Origin::new(input.as_ref())).collect();
        self.ingest_from(origins, options).await
    }

    pub(crate) async fn ingest_from(&self, origins: Vec<Origin>, options: &IngestOptions) -> Result<Ingested> {
        if options.dimemas {
            dimemas::check_installed()?;
        }
        self.ingest_planned(origins, Plan::new(self, options).await?).await
    }

    /// For runs that were measured long ago, whose arrival now says nothing about their order.
    pub(crate) async fn ingest_past(&self, input: &str, options: &IngestOptions) -> Result<Ingested> {
        let plan = Plan { arrival: Arrival::Backfilled, ..Plan::new(self, options).await? };
        self.ingest_planned(vec![Origin::new(input)], plan).await
    }

    async fn ingest_planned(&self, origins: Vec<Origin>, plan: Plan) -> Result<Ingested> {
        let plan = Arc::new(plan);
        let options = &plan.options;
        let mut ingested = Ingested::default();
        let mut inputs = Vec::new();
        for origin in origins {
            match inputs::find(origin).await {
                Ok(found) => inputs.extend(found),
                Err(error) => self.fail(error, &mut ingested.failures),
            }
        }
        let staging = self.interruption.defer().await;
        for batch in batch::split(&inputs) {
            batch::ingest(&plan, batch, &mut ingested).await;
        }
        if options.dimemas {
            self.add_simulations(&plan, &inputs, &mut ingested).await;
        }
        drop(staging);
        if self.interruption.is_requested() {
            return Err(Error::Interrupted);
        }
        if !options.no_compact {
            self.compact_now_and_then(&ingested).await;
        }
        Ok(ingested)
    }

    /// For a scratch lake, whose user needs every input: the first failure is the error. Returns each run once.
    pub(crate) async fn ingest_all(&self, inputs: &[impl AsRef<str>], options: IngestOptions) -> Result<Vec<Entry>> {
        let listener = self.settings.listener.clone();
        let silent_on_failures = self.with_listener(Listener::new(move |event| {
            if !matches!(event, crate::Event::Failure(_)) {
                listener.tell(event);
            }
        }));
        let ingested = silent_on_failures.ingest(inputs, &IngestOptions { no_compact: true, ..options }).await?;
        match ingested.failures.first() {
            Some(failure) => Err(failure.clone()),
            None => Ok(ingested.entries()),
        }
    }

    async fn add_simulations(&self, plan: &Plan, inputs: &[Input], ingested: &mut Ingested) {
        for IngestedRun { run, source, .. } in ingested.runs.clone() {
            let input = inputs.iter().find(|input| input.source() == source);
            let Some(input) = input.filter(|_| dimemas::can_simulate(&run.0) && !self.interruption.is_requested())
            else {
                continue;
            };
            match dimemas::simulate(input, &run.0, &plan.options).await {
                Ok(simulation) => {
                    let linking = Arc::new(Plan { replay_of: Some(run.id().to_owned()), ..plan.clone() });
                    batch::ingest(&linking, &[simulation], ingested).await;
                }
                Err(error) => self.fail(error.about(source), &mut ingested.failures),
            }
        }
    }

    async fn compact_now_and_then(&self, ingested: &Ingested) {
        let new_runs = ingested.runs.iter().filter(|run| run.outcome != Outcome::AlreadyIngested).count();
        if fastrand::usize(..INGESTS_PER_COMPACTION) < new_runs
            && let Err(error) = self.engine.lake.compact(true).await
        {
            self.warn(format!("the runs are stored, but the lake could not be compacted: {error}"));
        }
    }
}
