//! Arranges a study for display: runs by series, metrics as trees.

use std::collections::{HashMap, HashSet};

use poplake_results::{Definition, Measure, RunResult, Series, Study};

/// A metric's place in a tree.
pub struct Node<'a> {
    pub definition: &'a Definition,
    pub depth: usize,
}

/// The definitions of the metrics that apply to some runs, in their order.
pub struct Outline<'a>(Vec<&'a Definition>);

impl<'a> Outline<'a> {
    pub fn of_runs(definitions: &'a [Definition], runs: &[&RunResult]) -> Self {
        Self::of_measures(definitions, runs.iter().flat_map(|run| &run.metrics))
    }

    pub fn of_measures<'m>(definitions: &'a [Definition], measures: impl Iterator<Item = &'m Measure>) -> Self {
        let present: HashSet<&str> = measures.map(|measure| measure.metric.as_str()).collect();
        Self(definitions.iter().filter(|definition| present.contains(definition.name.as_str())).collect())
    }

    pub fn definitions(&self) -> &[&'a Definition] {
        &self.0
    }

    /// The overview first, then the others as they are defined, and the raw sums last.
    pub fn groups(&self) -> Vec<&'a str> {
        let mut groups = distinct(self.0.iter().map(|definition| definition.group.as_str()));
        groups.sort_by_key(|&group| (group != "overview", group == "raw"));
        groups
    }

    /// A group's metrics depth first. One whose parent does not apply is a root.
    pub fn tree(&self, group: &str) -> Vec<Node<'a>> {
        let mut nodes: Vec<Node> = Vec::new();
        for &definition in self.0.iter().filter(|definition| definition.group == group) {
            match nodes.iter().position(|node| Some(&node.definition.name) == definition.parent.as_ref()) {
                Some(parent) => {
                    let depth = nodes[parent].depth + 1;
                    let descendants = nodes[parent + 1..].iter().take_while(|node| node.depth >= depth).count();
                    nodes.insert(parent + 1 + descendants, Node { definition, depth });
                }
                None => nodes.push(Node { definition, depth: 0 }),
            }
        }
        nodes
    }
}

/// The runs that are shown side by side.
pub struct Family<'a> {
    /// `None` for the runs that no series lists.
    pub series: Option<&'a Series>,
    pub runs: Vec<&'a RunResult>,
}

impl<'a> Family<'a> {
    pub fn all(study: &'a Study) -> Vec<Self> {
        let mut families: Vec<Self> =
            study.series.iter().map(Some).chain([None]).map(|series| Self { series, runs: Vec::new() }).collect();
        let family_of: HashMap<&str, usize> = (study.series.iter().enumerate())
            .flat_map(|(index, series)| series.run_ids.iter().map(move |id| (id.as_str(), index)))
            .collect();
        for run in &study.runs {
            let index = family_of.get(run.run.run_id.as_str()).copied().unwrap_or(study.series.len());
            families[index].runs.push(run);
        }
        families.retain(|family| !family.runs.is_empty());
        families
    }

    pub fn app(&self) -> Option<&'a str> {
        self.series?.app.as_deref()
    }

    /// The last run that has detail, or else the last.
    pub fn largest(&self) -> Option<&'a RunResult> {
        self.runs.iter().rfind(|result| result.detail.is_some()).or(self.runs.last()).copied()
    }

    /// Such as `strong scaling (detected), reference epoch_1`.
    pub fn scaling(&self) -> Option<String> {
        let series = self.series?;
        let scaling = series.scaling.as_deref()?;
        let mut text = format!("{scaling} scaling");
        match series.detected.as_deref() {
            Some(detected) if detected == scaling => text += " (detected)",
            Some(detected) => text += &format!(" (as asked; {detected} was detected)"),
            None => {}
        }
        if let Some(reference) = self.runs.iter().find(|run| run.run.run_id == series.reference) {
            text += &format!(", reference {}", reference.run.name);
        }
        Some(text)
    }
}

/// Distinct notes, numbered from 1 in the order they are met.
#[derive(Default)]
pub struct Footnotes(pub Vec<String>);

impl Footnotes {
    pub fn number(&mut self, note: &str) -> usize {
        let known = self.0.iter().position(|known| known == note);
        1 + known.unwrap_or_else(|| {
            self.0.push(note.into());
            self.0.len() - 1
        })
    }
}

/// Each item once, in the order of first appearance.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
