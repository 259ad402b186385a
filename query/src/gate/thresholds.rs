//! The TOML file that says which metrics gate, and from what size a change counts.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::detect::Rule;
use crate::{Error, Result};

pub const DEFAULT_RULE: Rule = Rule { min_effect: 0.05, sigmas: 2.5, min_history: 5 };

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    min_effect: Option<f64>,
    sigmas: Option<f64>,
    min_history: Option<usize>,
    /// Runtime gates unless it is switched off here.
    metrics: BTreeMap<String, Gate>,
    /// The same settings for one `app` label, which win over the general ones.
    apps: BTreeMap<String, Thresholds>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Gate {
    gate: Option<bool>,
    min_effect: Option<f64>,
    sigmas: Option<f64>,
    better: Option<Better>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Lower,
    Higher,
}

impl Thresholds {
    pub fn read(path: &Path) -> Result<Self> {
        let text = poplake_model::input::read_text(path).map_err(|error| Error::Unusable(error.to_string()))?;
        let complain = |place: String, cause: &str| Error::Unusable(format!("{}{place}: {cause}", path.display()));
        let thresholds: Self = toml::from_str(&text).map_err(|cause| {
            let line = cause.span().map(|span| {
                format!(", line {}", text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1)
            });
            complain(line.unwrap_or_default(), cause.message())
        })?;
        for level in std::iter::once(&thresholds).chain(thresholds.apps.values()) {
            let settings = level
                .metrics
                .values()
                .map(|gate| (gate.min_effect, gate.sigmas))
                .chain([(level.min_effect, level.sigmas)]);
            for (min_effect, sigmas) in settings {
                if min_effect.is_some_and(|effect| !(0.0..1.0).contains(&effect))
                    || sigmas.is_some_and(|sigmas| !(0.0..=100.0).contains(&sigmas))
                {
                    return Err(complain(
                        String::new(),
                        "min_effect is a fraction below 1 (0.05 for 5 %), and sigmas lies between 0 and 100",
                    ));
                }
            }
        }
        Ok(thresholds)
    }

    /// Makes one more metric gate.
    pub fn add_gate(&mut self, metric: String) {
        self.metrics.entry(metric).or_default().gate = Some(true);
    }

    pub fn metric_names(&self) -> impl Iterator<Item = &String> {
        self.metrics.keys().chain(self.apps.values().flat_map(|app| app.metrics.keys()))
    }

    /// The metrics that gate for an app, each with its rule and any stated direction.
    pub fn gates(&self, app: Option<&str>) -> Vec<(&str, Rule, Option<Better>)> {
        let levels: Vec<&Self> = app.and_then(|app| self.apps.get(app)).into_iter().chain([self]).collect();
        let mut names: Vec<&str> =
            levels.iter().flat_map(|level| level.metrics.keys().map(String::as_str)).chain(["runtime_ns"]).collect();
        names.sort_by_key(|name| (*name != "runtime_ns", *name));
        names.dedup();
        let gate = |name| {
            let layers = || {
                levels.iter().flat_map(move |level| {
                    let general = Gate { min_effect: level.min_effect, sigmas: level.sigmas, ..Gate::default() };
                    level.metrics.get(name).copied().into_iter().chain([general])
                })
            };
            let rule = Rule {
                min_effect: layers().find_map(|gate| gate.min_effect).unwrap_or(DEFAULT_RULE.min_effect),
                sigmas: layers().find_map(|gate| gate.sigmas).unwrap_or(DEFAULT_RULE.sigmas),
                min_history: levels.iter().find_map(|level| level.min_history).unwrap_or(DEFAULT_RULE.min_history),
            };
            layers()
                .find_map(|gate| gate.gate)
                .unwrap_or(true)
                .then(|| (name, rule, layers().find_map(|gate| gate.better)))
        };
        names.into_iter().filter_map(gate).collect()
    }
}
