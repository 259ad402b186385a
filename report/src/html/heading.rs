//! What the report says it is about.

use poplake_results::{RunResult, Study};

use super::bounded::{name, sentence};
use crate::focus::focus_words;
use crate::number::counted;
use crate::outline::Family;
use crate::text::capitalised;

/// The title, and the facts under it.
pub fn heading(study: &Study) -> (String, Vec<String>) {
    let families = Family::all(study);
    let title = match (families.as_slice(), study.runs.as_slice()) {
        ([family], _) if family.app().is_some() => family.app().unwrap_or_default(),
        (_, [only]) => &only.run.name,
        (_, runs) => common_stem(runs),
    };
    let mut models: Vec<&str> = study.runs.iter().map(|result| result.run.model.as_str()).collect();
    models.sort_unstable();
    models.dedup();
    let mut facts = vec![counted(study.runs.len(), "run"), name(&models.join(", ")).into()];
    match families.as_slice() {
        [] => {}
        [family] => facts.extend(family.scaling().map(|scaling| sentence(&capitalised(&scaling)).into())),
        several => facts.push(counted(several.len(), "application")),
    }
    facts.extend(focus_words(&study.focus).map(|focus| format!("Scope: {}", sentence(&focus))));
    facts.retain(|fact| !fact.is_empty());
    (if title.is_empty() { "Performance analysis".into() } else { name(title).into() }, facts)
}

/// `stencil` for `stencil_16` and `stencil_128`.
fn common_stem(runs: &[RunResult]) -> &str {
    const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];
    let Some(first) = runs.first() else { return "" };
    let first = &first.run.name;
    let word_ends = first.rmatch_indices(SEPARATORS).map(|(end, _)| end);
    let mut stems = [first.len()].into_iter().chain(word_ends).map(|end| &first[..end]);
    let is_stem_of = |stem: &str, name: &str| {
        name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))
    };
    stems.find(|stem| runs.iter().all(|result| is_stem_of(stem, &result.run.name))).unwrap_or_default()
}
