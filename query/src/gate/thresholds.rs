//! The TOML file that says which metrics gate, and from what size a change counts.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_detect::Rule;
use poplake_results::Definition;
use serde::Deserialize;

use crate::{Error, Result};

const RUNTIME: &str = "runtime_ns";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    min_effect: Option<f64>,
    sigmas: Option<f64>,
    min_history: Option<usize>,
    /// Runtime gates unless it is switched off here.
    metrics: BTreeMap<String, Settings>,
    /// The same settings for one `app` label, which win over the general ones.
    apps: BTreeMap<String, Thresholds>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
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

/// How one metric of one application is judged.
#[derive(Clone, Copy, Debug)]
pub struct Gate<'a> {
    pub definition: &'a Definition,
    pub rule: Rule,
    pub stated_direction: Option<Better>,
}

impl Gate<'_> {
    pub fn metric(&self) -> &str {
        &self.definition.name
    }

    pub fn is_lower_better(&self) -> bool {
        self.stated_direction.map_or(self.definition.is_lower_better(), |better| better == Better::Lower)
    }
}

impl Settings {
    fn is_in_range(&self) -> bool {
        self.min_effect.is_none_or(|effect| (0.0..1.0).contains(&effect))
            && self.sigmas.is_none_or(|sigmas| (0.0..=100.0).contains(&sigmas))
    }
}

impl Thresholds {
    pub fn read(path: &Path) -> Result<Self> {
        let text = poplake_model::input::read_text(path).map_err(|error| Error::Unusable(error.to_string()))?;
        let thresholds: Self = toml::from_str(&text).map_err(|cause| {
            let line_at = |offset: usize| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
            let place = cause.span().map(|span| format!(", line {}", line_at(span.start))).unwrap_or_default();
            Error::Unusable(format!("{}{place}: {}", path.display(), cause.message()))
        })?;
        if !thresholds.levels().all(Self::is_in_range) {
            let ranges = "min_effect is a fraction below 1 (0.05 for 5 %), and sigmas lies between 0 and 100";
            return Err(Error::Unusable(format!("{}: {ranges}", path.display())));
        }
        Ok(thresholds)
    }

    /// Makes one more metric gate.
    pub fn add_gate(&mut self, metric: String) {
        self.metrics.entry(metric).or_default().gate = Some(true);
    }

    pub fn metric_names(&self) -> impl Iterator<Item = &str> {
        self.levels().flat_map(|level| level.metrics.keys()).map(String::as_str)
    }

    /// The metrics that gate for an app, the runtime first.
    pub(super) fn gates<'a>(&self, app: Option<&str>, definitions: &'a [Definition]) -> Vec<Gate<'a>> {
        let levels: Vec<&Self> = app.and_then(|app| self.apps.get(app)).into_iter().chain([self]).collect();
        let named = levels.iter().flat_map(|level| level.metrics.keys().map(String::as_str));
        let mut names: Vec<&str> = named.chain([RUNTIME]).collect();
        names.sort_by_key(|name| (*name != RUNTIME, *name));
        names.dedup();
        let defined = names.into_iter().filter_map(|name| definitions.iter().find(|known| known.name == name));
        defined.filter_map(|definition| gate(&levels, definition)).collect()
    }

    fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.apps.values())
    }

    fn is_in_range(&self) -> bool {
        self.general().is_in_range() && self.metrics.values().all(Settings::is_in_range)
    }

    fn general(&self) -> Settings {
        Settings { min_effect: self.min_effect, sigmas: self.sigmas, ..Settings::default() }
    }
}

/// `None` if it is switched off. Earlier levels win, and within one, the metric's own settings.
fn gate<'a>(levels: &[&Thresholds], definition: &'a Definition) -> Option<Gate<'a>> {
    let of_level =
        |level: &&Thresholds| level.metrics.get(&definition.name).copied().into_iter().chain([level.general()]);
    let layers: Vec<Settings> = levels.iter().flat_map(of_level).collect();
    let default = Rule::default();
    let rule = Rule {
        min_effect: layers.iter().find_map(|layer| layer.min_effect).unwrap_or(default.min_effect),
        sigmas: layers.iter().find_map(|layer| layer.sigmas),
        min_history: levels.iter().find_map(|level| level.min_history).unwrap_or(default.min_history),
    };
    let is_on = layers.iter().find_map(|layer| layer.gate).unwrap_or(true);
    is_on.then(|| Gate { definition, rule, stated_direction: layers.iter().find_map(|layer| layer.better) })
}
