//! Labels and times from the surroundings of a CI or batch job.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use chrono::{DateTime, Utc};

/// For each label, the variables that may hold it, best first. A pull request's own branch wins over its merge ref.
const SOURCES: [(&str, &[&str]); 4] = [
    ("commit", &["GITHUB_SHA", "CI_COMMIT_SHA"]),
    ("branch", &["GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_REF_NAME"]),
    ("job", &["GITHUB_RUN_ID", "CI_JOB_ID", "SLURM_JOB_ID"]),
    ("machine", &["SLURM_CLUSTER_NAME"]),
];

pub fn from_environment() -> BTreeMap<String, String> {
    let label = |(key, variables): (&str, &[&str])| {
        let from_git = || match key {
            "commit" => git(&["rev-parse", "HEAD"]),
            "branch" => git(&["branch", "--show-current"]),
            _ => None,
        };
        Some((key.to_owned(), variables.iter().find_map(|name| variable(name)).or_else(from_git)?))
    };
    SOURCES.into_iter().filter_map(label).collect()
}

/// When a commit was made, if GitLab or the repository around the working folder knows.
pub fn commit_time(commit: &str) -> Option<DateTime<Utc>> {
    let from_gitlab = variable("CI_COMMIT_TIMESTAMP").filter(|_| variable("CI_COMMIT_SHA").as_deref() == Some(commit));
    let text = from_gitlab.or_else(|| {
        git(&["show", "--no-patch", "--format=%cI", "--end-of-options", &format!("{commit}^{{commit}}"), "--"])
    })?;
    Some(DateTime::parse_from_rfc3339(&text).ok()?.to_utc())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|text| !text.is_empty())
}
