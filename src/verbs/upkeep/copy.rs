//! Copying runs between lakes.

use futures::StreamExt;
use poplake_lake::{Entry, Outcome};

use crate::{Error, Lake, Result, Run, Select};

const COPIES_AT_ONCE: usize = 4;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Copied {
    pub copied: usize,
    pub there_already: usize,
    pub failures: Vec<Error>,
}

impl Lake {
    /// Copies the selected runs with their labels and marks. One that fails does not stop the others.
    pub async fn copy_to(&self, target: &Lake, select: &Select) -> Result<Copied> {
        let runs = self.runs(select).await?;
        let copies: Vec<_> = runs.iter().map(|Run(entry)| target.copy_from(self, entry)).collect();
        let mut outcomes = futures::stream::iter(copies).buffered(COPIES_AT_ONCE);
        let mut result = Copied::default();
        for run in &runs {
            match outcomes.next().await {
                Some(Ok(Outcome::Committed(_))) => result.copied += 1,
                Some(Ok(Outcome::Duplicate(_))) => result.there_already += 1,
                Some(Err(error)) => self.fail(error.about(format!("run {}", run.id())), &mut result.failures),
                None => break,
            }
        }
        if result.copied > 0 {
            target.engine.lake.compact(true).await?;
        }
        Ok(result)
    }

    async fn copy_from(&self, source: &Lake, entry: &Entry) -> Result<Outcome> {
        let _staging = self.interruption.defer().await;
        let mut outcome = self.engine.lake.copy_from(&source.engine.lake, entry).await?;
        if let Outcome::Duplicate(stored) = &mut outcome {
            self.merge_labels(stored, &entry.manifest.labels).await?;
        }
        Ok(outcome)
    }
}
