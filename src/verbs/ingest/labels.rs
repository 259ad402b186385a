//! Labels and times from the surroundings of a CI or batch job.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::git;

/// The labels of `--auto-labels`, and the branch that others are compared with.
pub struct Surroundings {
    pub labels: BTreeMap<String, String>,
    pub base_branch: Option<String>,
}

pub fn from_environment(base_branch: Option<&str>) -> Surroundings {
    let event = GithubEvent::read();
    let base_branch = base_branch.map(str::to_owned).or_else(|| default_branch(&event));
    let branch = branch(&event);
    let merge_base = if branch == base_branch { None } else { merge_base(&event, base_branch.as_deref()) };
    let merge_base_time = merge_base.as_deref().and_then(git::commit_time).map(|time| time.to_rfc3339());
    let labels = [
        ("commit", commit(&event)),
        ("branch", branch),
        ("merge_base", merge_base),
        ("merge_base_time", merge_base_time),
        ("job", first_set(&["GITHUB_RUN_ID", "CI_JOB_ID", "SLURM_JOB_ID"])),
        ("machine", variable("SLURM_CLUSTER_NAME")),
    ];
    let known = labels.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    Surroundings { labels: known.collect(), base_branch }
}

/// When a commit was made, if GitLab or the repository around the working folder knows.
pub fn commit_time(commit: &str) -> Option<DateTime<Utc>> {
    let from_gitlab = variable("CI_COMMIT_TIMESTAMP").filter(|_| variable("CI_COMMIT_SHA").as_deref() == Some(commit));
    from_gitlab.and_then(|text| text.parse().ok()).or_else(|| git::commit_time(commit))
}

/// For a pull request, CI names a merge commit that is on no branch. The request's own is the one to bisect.
fn commit(event: &GithubEvent) -> Option<String> {
    let merged_in = || git::parents(&variable("GITHUB_SHA")?).into_iter().nth(1).filter(|_| is_pull_request());
    let own = event.text("/pull_request/head/sha").or_else(merged_in);
    own.or_else(|| first_set(&["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "GITHUB_SHA", "CI_COMMIT_SHA"]))
        .or_else(|| git::commit("HEAD"))
}

/// A fork's branch is `FORK:BRANCH`, so that its `main` is not ours. A detached HEAD has none.
fn branch(event: &GithubEvent) -> Option<String> {
    let names = ["GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_REF_NAME"];
    let name = first_set(&names).or_else(git::current_branch)?;
    let source =
        event.text("/pull_request/head/repo/full_name").or_else(|| variable("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"));
    let target = first_set(&["GITHUB_REPOSITORY", "CI_MERGE_REQUEST_PROJECT_PATH"])
        .or_else(|| event.text("/pull_request/base/repo/full_name"));
    // No branch asks to be merged into itself.
    let merges_into = target_branch().or_else(|| default_branch(event).filter(|_| is_pull_request()));
    let merges_into_namesake = merges_into.as_ref() == Some(&name);
    let fork = source
        .filter(|source| Some(source) != target.as_ref())
        .or_else(|| merges_into_namesake.then(|| "fork".to_owned()));
    Some(fork.map_or(name.clone(), |fork| format!("{fork}:{name}")))
}

fn default_branch(event: &GithubEvent) -> Option<String> {
    variable("CI_DEFAULT_BRANCH")
        .or_else(|| event.text("/repository/default_branch"))
        .or_else(git::default_branch)
        .or_else(target_branch)
}

fn target_branch() -> Option<String> {
    first_set(&["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
}

/// The newest commit of the base that the measured code holds. A shallow clone cannot tell, and CI then has to.
fn merge_base(event: &GithubEvent, base_branch: Option<&str>) -> Option<String> {
    let merged_into = || match git::parents("HEAD").as_slice() {
        [base, _] if is_pull_request() => Some(base.clone()),
        _ => None,
    };
    let from_ci = || variable("CI_MERGE_REQUEST_DIFF_BASE_SHA").or_else(|| event.text("/pull_request/base/sha"));
    base_branch.and_then(git::merge_base).or_else(merged_into).or_else(from_ci)
}

fn is_pull_request() -> bool {
    variable("GITHUB_HEAD_REF").is_some()
}

/// What GitHub says of the event that started the job. Elsewhere it is empty.
struct GithubEvent(Value);

impl GithubEvent {
    fn read() -> Self {
        let json = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
        Self(json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default())
    }

    fn text(&self, pointer: &str) -> Option<String> {
        self.0.pointer(pointer)?.as_str().map(str::to_owned)
    }
}

fn first_set(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| variable(name))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
