//! Finds a folder's profiles and loads them, metric by metric.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use poplake_model::input::{self, Fingerprint, ReadOptions};
use poplake_model::{Anomaly, Doubt, Error, Result, Run};

use super::file::{self, Profile};
use crate::{CUT_OFF, folder};

const SAMPLES: Anomaly =
    Anomaly::note("tau_samples", Doubt::None, "rows of samples repeat the time of other rows and were left out");

/// Node, context and thread.
pub type Id = (i32, u32, u32);

pub struct Metric {
    pub name: String,
    pub profiles: BTreeMap<Id, Profile>,
}

/// At least one metric, each with at least one profile.
pub fn load(path: &Path, options: &ReadOptions, run: &mut Run) -> Result<Vec<Metric>> {
    let mut fingerprint = Fingerprint::default();
    let mut metrics = Vec::new();
    for files in metric_files(path)? {
        let mut metric = Metric { name: String::new(), profiles: BTreeMap::new() };
        for (id, path) in files {
            options.check_interrupt()?;
            let text = input::read_text(&path)?;
            fingerprint.add(format!("{}.{}.{}\n", id.0, id.1, id.2).as_bytes());
            fingerprint.add(text.as_bytes());
            let profile = Profile::parse(&path, &text, options.allow_partial)?;
            if metric.profiles.is_empty() {
                metric.name.clone_from(&profile.metric);
            } else if profile.metric != metric.name {
                let cause = format!("it measures {}, but the files beside it measure {}", profile.metric, metric.name);
                return Err(Error::input(&path, cause));
            }
            run.diagnostics.add(&CUT_OFF, u64::from(profile.cut_off));
            run.diagnostics.add(&SAMPLES, profile.samples);
            metric.profiles.insert(id, profile);
        }
        metrics.push(metric);
    }
    if metrics.is_empty() {
        return Err(Error::input(path, "it holds neither TAU profiles (profile.0.0.0) nor a MAQAO experiment"));
    }
    run.content_hash = fingerprint.finish();
    Ok(metrics)
}

pub fn recognises(path: &Path) -> bool {
    let is_profile = |path: &Path| {
        let starts_right = |start: String| start.trim().is_empty() || start.contains(file::SIGNATURE);
        input::peek(path, 256).is_ok_and(starts_right)
    };
    if !path.is_dir() {
        return id(path).is_some() && is_profile(path);
    }
    metric_files(path).is_ok_and(|metrics| metrics.iter().flat_map(BTreeMap::values).any(|path| is_profile(path)))
}

fn id(path: &Path) -> Option<Id> {
    let name = input::stem(path, "")?.to_ascii_lowercase();
    let mut numbers = name.strip_prefix("profile.")?.splitn(3, '.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// The files of each metric. Files in the folder itself count only if there are no `MULTI__` folders.
fn metric_files(path: &Path) -> Result<Vec<BTreeMap<Id, PathBuf>>> {
    let profiles = |entries: BTreeMap<String, PathBuf>| {
        let mut files: BTreeMap<_, _> = entries.into_values().filter_map(|path| Some((id(&path)?, path))).collect();
        // A process that never calls MPI_Init writes node -1: a serial run, or a helper beside the ranks.
        if files.keys().any(|&(node, ..)| node >= 0) {
            files.retain(|&(node, ..), _| node >= 0);
        }
        files
    };
    let entries = folder::list(path)?;
    let folders = entries.iter().filter(|(name, path)| name.starts_with("MULTI__") && path.is_dir());
    let mut metrics = folders.map(|(_, path)| folder::list(path).map(profiles)).collect::<Result<Vec<_>>>()?;
    if metrics.iter().all(BTreeMap::is_empty) {
        metrics.push(profiles(entries));
    }
    metrics.retain(|files| !files.is_empty());
    Ok(metrics)
}
