//! What the repository around the working folder knows. Without one, or without git, it knows nothing.

use std::process::{Command, Stdio};

use chrono::{DateTime, Utc};

const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The whole hash of a branch, tag or other revision.
pub fn commit(revision: &str) -> Option<String> {
    git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
}

pub fn commit_time(revision: &str) -> Option<DateTime<Utc>> {
    git(&["show", "--no-patch", "--format=%cI", &commit(revision)?, "--"])?.parse().ok()
}

/// They are read from the commit's own text, so a shallow clone has them too.
pub fn parents(revision: &str) -> Vec<String> {
    let text = commit(revision).and_then(|hash| git(&["cat-file", "commit", &hash])).unwrap_or_default();
    let header = text.lines().take_while(|line| !line.is_empty());
    header.filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned).collect()
}

pub fn current_branch() -> Option<String> {
    git(&["branch", "--show-current"])
}

/// The remote's, or else a branch with one of the usual names, or else the only one of a repository without remote.
pub fn default_branch() -> Option<String> {
    let of_remote = git(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
    let of_remote = of_remote.and_then(|name| name.strip_prefix("refs/remotes/origin/").map(str::to_owned));
    let usual = || USUAL_DEFAULTS.into_iter().find(|name| tip(name).is_some()).map(str::to_owned);
    let only = || git(&["branch", "--all", "--format=%(refname:short)"]).filter(|names| names.lines().count() == 1);
    of_remote.or_else(usual).or_else(only)
}

/// The newest commit that HEAD shares with a branch.
pub fn merge_base(branch: &str) -> Option<String> {
    git(&["merge-base", "HEAD", &tip(branch)?])
}

fn tip(branch: &str) -> Option<String> {
    commit(&format!("refs/remotes/origin/{branch}")).or_else(|| commit(&format!("refs/heads/{branch}")))
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    (output.status.success() && !text.is_empty()).then_some(text)
}
