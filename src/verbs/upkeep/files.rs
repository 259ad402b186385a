//! Checking, folding and deleting the lake's files.

use std::collections::BTreeSet;

use poplake_lake::{Entry, Problem, Remedy, Sweep};

use crate::{Age, Lake, Result, Select};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    pub runs: usize,
    pub files: usize,
    /// One line each. None means that the runs are whole.
    pub problems: Vec<String>,
    /// What to do about each kind of them.
    pub advice: Vec<String>,
}

/// A file that no run needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Garbage {
    pub path: String,
    pub bytes: u64,
    pub reason: String,
}

impl Lake {
    /// Compares every file of the selected runs with its checksum.
    pub async fn verify(&self, select: &Select) -> Result<Verified> {
        let storage = self.existing().await?;
        let catalog = storage.catalog().await?;
        let runs: Vec<Entry> = self.selector(select, &catalog.runs).pick(&catalog.runs)?.into_iter().cloned().collect();
        let problems = storage.verify(&runs).await?;
        let remedies: BTreeSet<Remedy> = problems.iter().map(|problem| problem.remedy).collect();
        Ok(Verified {
            runs: runs.len(),
            files: runs.iter().flat_map(Entry::files).count(),
            problems: problems.iter().map(describe).collect(),
            advice: remedies.into_iter().map(|remedy| advice(remedy).to_owned()).collect(),
        })
    }

    /// Puts lost and altered manifests and edits back from their copies. Returns their paths.
    pub async fn repair(&self) -> Result<Vec<String>> {
        Ok(self.existing().await?.repair().await?)
    }

    /// Folds manifests and edits into one snapshot. Returns how many were new to it.
    pub async fn compact(&self) -> Result<usize> {
        Ok(self.existing().await?.compact(false).await?)
    }

    /// Deletes the files that no run has needed for the length of `grace`, or only lists them.
    pub async fn collect_garbage(&self, grace: Age, dry_run: bool) -> Result<Vec<Garbage>> {
        let Sweep { garbage, spared } = self.existing().await?.collect_garbage(grace.0, dry_run).await?;
        if let Some(first) = spared.first() {
            self.warn(format!(
                "kept {} of the files that a lost or damaged manifest may list, such as {first}; `poplake verify` says more",
                spared.len()
            ));
        }
        let public = |file: poplake_lake::Garbage| Garbage {
            path: file.path,
            bytes: file.bytes,
            reason: file.reason.to_string(),
        };
        Ok(garbage.into_iter().map(public).collect())
    }
}

fn describe(problem: &Problem) -> String {
    match &problem.run_id {
        Some(run_id) => format!("run {run_id}: {}", problem.error),
        None => problem.error.to_string(),
    }
}

fn advice(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::TryAgain => "what could not be read may well be whole, so try again later",
        Remedy::Repair => "`poplake verify --repair` puts back a lost or altered manifest",
        Remedy::RemoveAndIngest => "`poplake rm` a damaged run and ingest it again",
        Remedy::RestoreRecord => "a manifest or edit without a copy has to come from a backup, or be made again",
    }
}
