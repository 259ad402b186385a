//! The Metric Details view. The dialog that a click on a metric opens shows one of its entries.

use askama::Template;
use poplake_results::Definition;

use super::advice::{Advice, advice};
use super::panel::{Owner, Panel, render};
use super::topics::{Topic, topic};
use crate::naming::group_title;
use crate::outline::Outline;

#[derive(Template)]
#[template(path = "glossary.html")]
struct Glossary<'a> {
    groups: Vec<(&'a str, Vec<Entry<'a>>)>,
    /// Metrics share their SQL, which is therefore stored once.
    queries: Vec<&'a str>,
}

struct Entry<'a> {
    definition: &'a Definition,
    factors: Vec<&'a Definition>,
    advice: Option<&'static Advice>,
    views: Vec<&'static Topic>,
    query: Option<usize>,
}

pub fn panel<'a>(outline: &Outline<'a>, has_view: impl Fn(&str) -> bool) -> Option<Panel> {
    let mut queries: Vec<&str> = Vec::new();
    let mut entry = |definition: &'a Definition| {
        let advice = advice(&definition.name);
        let views = advice.iter().flat_map(|advice| &advice.views).filter(|view| has_view(view));
        let is_factor = |other: &&Definition| other.parent.as_ref() == Some(&definition.name);
        let query = definition.sql.as_deref().map(|sql| {
            queries.iter().position(|known| *known == sql).unwrap_or_else(|| {
                queries.push(sql);
                queries.len() - 1
            })
        });
        let factors = outline.definitions().iter().copied().filter(is_factor).collect();
        Entry { definition, factors, advice, views: views.filter_map(|view| topic(view)).collect(), query }
    };
    let group = |group| (group_title(group), outline.tree(group).iter().map(|node| entry(node.definition)).collect());
    let groups: Vec<_> = outline.groups().into_iter().map(group).collect();
    (!groups.is_empty()).then(|| Panel::new("glossary", Owner::default(), render(&Glossary { groups, queries })))
}

impl Glossary<'_> {
    /// The line that names the view, if there is one.
    fn first_line(query: &str) -> &str {
        let line = query.lines().find(|line| line.starts_with("CREATE ")).or(query.lines().next());
        line.unwrap_or_default().trim_end_matches(" AS")
    }
}
