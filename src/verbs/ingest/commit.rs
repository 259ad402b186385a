//! Makes a staged run part of the lake, or finds that it is already.

use std::sync::Arc;

use poplake_lake::schema::RUNS;
use poplake_lake::{Edit, Entry, Staging};
use poplake_model::Severity;
use poplake_query::engine::run_row;
use poplake_query::measure::{LOOP_MARKER, Measured, store_results};

use super::outcome::{IngestedRun, Outcome};
use super::plan::Plan;
use super::staged::{Draft, Staged};
use crate::{Error, Result, Run};

/// `measured` matters only for a reading that is kept.
pub async fn commit(plan: Arc<Plan>, staged: Staged, measured: Result<Measured>) -> Result<IngestedRun> {
    let source = staged.draft.entry.manifest.source.clone();
    let differences: Vec<String> = staged.draft.differences.iter().map(ToString::to_string).collect();
    let (entry, outcome) = decide(&plan, staged, measured).await.map_err(|error| error.about(&source))?;
    if outcome == Outcome::AlreadyIngested && !differences.is_empty() {
        plan.lake.warn(format!(
            "{source} is stored already, as {}, which was read {}; --replace reads it again",
            entry.manifest.run_id,
            differences.join(", and ")
        ));
    }
    Ok(IngestedRun { warnings: warnings(&entry), run: Run(entry), source, outcome, differences })
}

async fn decide(plan: &Plan, staged: Staged, measured: Result<Measured>) -> Result<(Entry, Outcome)> {
    let Staged { staging, mut draft } = staged;
    // A replacement inherits the stored labels and link, and the new ones are added afterwards.
    let labels = draft.entry.manifest.labels.clone();
    let replay_of = draft.entry.manifest.replay_of.clone();
    if let Err(error) = complete(plan, &staging, &mut draft, measured).await {
        staging.discard().await;
        return Err(error);
    }
    let storage = &plan.lake.engine.lake;
    let (mut stored, outcome) = match draft.stored {
        None => match storage.commit(staging, draft.entry.manifest).await? {
            poplake_lake::Outcome::Committed(entry) => return Ok((entry, Outcome::Ingested)),
            poplake_lake::Outcome::Duplicate(winner) => (winner, Outcome::AlreadyIngested),
        },
        Some(mut stored) if draft.is_kept => {
            storage.replace(staging, &mut stored, draft.entry.manifest).await?;
            (stored, Outcome::Replaced)
        }
        Some(stored) => {
            staging.discard().await;
            (stored, Outcome::AlreadyIngested)
        }
    };
    if let Some(marker) = labels.get(LOOP_MARKER).filter(|marker| stored.label(LOOP_MARKER) != Some(marker)) {
        stored = plan.lake.mark_loop(stored, marker).await?;
    }
    plan.lake.merge_labels(&mut stored, &labels).await?;
    if plan.given.iter().any(|(metric, value)| stored.manifest.given.get(metric) != Some(value)) {
        storage.edit(&mut stored, Edit::Give(plan.given.clone())).await?;
    }
    if let Some(measured) = replay_of.filter(|measured| stored.manifest.replay_of.as_ref() != Some(measured)) {
        storage.edit(&mut stored, Edit::LinkReplay(measured)).await?;
    }
    Ok((stored, outcome))
}

/// Stages the results, and applies `--strict`.
async fn complete(plan: &Plan, staging: &Staging, draft: &mut Draft, measured: Result<Measured>) -> Result<()> {
    if draft.is_kept {
        if let Some(stored) = &draft.stored {
            draft.entry.manifest.inherit(&stored.manifest);
        }
        draft.entry.manifest.results = store_results(staging, measured?).await?;
        let row = RUNS.rows(&[run_row(&draft.entry)])?;
        draft.entry.manifest.files.extend(staging.put_table(&RUNS, &row).await?);
    }
    let judged = draft.stored.as_ref().filter(|_| !draft.is_kept).unwrap_or(&draft.entry);
    match warnings(judged).first() {
        Some(warning) if plan.options.strict => Err(Error::unusable(format!("refused under --strict: {warning}"))),
        _ => Ok(()),
    }
}

fn warnings(entry: &Entry) -> Vec<String> {
    let warnings = entry.diagnostics().filter(|diagnostic| diagnostic.severity == Severity::Warning);
    let word = |diagnostic: &poplake_model::Diagnostic| match diagnostic.first_line {
        Some(line) => format!("{} (first on line {line})", diagnostic.message),
        None => diagnostic.message.clone(),
    };
    warnings.map(word).collect()
}
