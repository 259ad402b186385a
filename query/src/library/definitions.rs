//! The order in which metrics are shown, and the definitions of those that compare runs.

use std::sync::LazyLock;

use poplake_results::Definition;

use super::parse;

pub const CUSTOM_GROUP: &str = "custom";
const GROUPS: [&str; 11] = [
    "overview",
    "application",
    "hybrid",
    "nodes",
    "openmp",
    "host",
    "device",
    "gpu_counters",
    "io",
    CUSTOM_GROUP,
    "raw",
];

/// The metrics that `compare::series` computes.
pub fn series_definitions() -> &'static [Definition] {
    static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
        let lines: Vec<_> = include_str!("series_metrics.txt").lines().collect();
        parse::comment(&lines).expect("the series metrics are well formed").metrics
    });
    &DEFINITIONS
}

/// These and the series metrics, group by group, parents before their children.
pub fn in_order(per_run: &[&Definition]) -> Vec<Definition> {
    // A tree opens with its global efficiency, whose scalabilities follow the factors of the run itself.
    let heads_a_tree = |series: &&Definition| per_run.iter().any(|child| child.parent.as_ref() == Some(&series.name));
    let (heads, others): (Vec<_>, Vec<_>) = series_definitions().iter().partition(heads_a_tree);
    let all = [&heads, per_run, &others].concat();
    let mut ordered = Vec::new();
    for group in GROUPS {
        let members: Vec<_> = all.iter().copied().filter(|definition| definition.group == group).collect();
        add_descendants(None, &members, &mut ordered);
    }
    ordered
}

fn add_descendants(parent: Option<&str>, group: &[&Definition], ordered: &mut Vec<Definition>) {
    for &child in group.iter().filter(|definition| definition.parent.as_deref() == parent) {
        ordered.push(child.clone());
        add_descendants(Some(&child.name), group, ordered);
    }
}
