//! What a low metric means and what to do about it, from `assets/advice.json`.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    metrics: Vec<String>,
    pub causes: Vec<String>,
    pub steps: Vec<String>,
    /// The views that hold the evidence.
    pub views: Vec<String>,
    /// How to read a value above 100 %.
    pub above: Option<String>,
}

static ADVICE: LazyLock<Vec<Advice>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../assets/advice.json")).expect("a test parses it"));

pub fn advice(metric: &str) -> Option<&'static Advice> {
    ADVICE.iter().find(|advice| advice.metrics.iter().any(|name| name == metric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_is_complete_unambiguous_and_links_to_real_views() {
        let mut seen = std::collections::HashSet::new();
        for advice in ADVICE.iter() {
            assert!(!advice.causes.is_empty() && !advice.steps.is_empty(), "{:?}", advice.metrics);
            assert!(advice.views.iter().all(|view| crate::html::topics::topic(view).is_some()), "{:?}", advice.views);
            assert!(advice.metrics.iter().all(|metric| seen.insert(metric)), "{:?}", advice.metrics);
        }
    }
}
