//! Which metrics a diagnostic puts in doubt.

use poplake_model::{Diagnostic, Doubt, Severity};
use poplake_results::{Definition, Health, Measure, Tag, Unit};

pub fn health(diagnostic: &Diagnostic, measures: &[Measure], definitions: &[Definition]) -> Health {
    let has_value = |metric: &str| measures.iter().any(|measure| measure.metric == metric && measure.value.is_some());
    let doubted =
        definitions.iter().filter(|metric| is_in_doubt(metric, diagnostic.affects) && has_value(&metric.name));
    Health {
        kind: diagnostic.kind.clone(),
        is_warning: diagnostic.severity == Severity::Warning,
        count: diagnostic.count,
        first_line: diagnostic.first_line,
        message: diagnostic.message.clone(),
        doubts: doubted.map(|metric| metric.name.clone()).collect(),
    }
}

fn is_in_doubt(metric: &Definition, doubt: Doubt) -> bool {
    match doubt {
        Doubt::All => metric.unit == Unit::Efficiency,
        Doubt::Counters => metric.has(Tag::Counters),
        Doubt::Replay => metric.has(Tag::Replay),
        Doubt::Openmp => metric.has(Tag::Openmp),
        Doubt::Devices => metric.has(Tag::Devices),
        Doubt::Io => metric.has(Tag::Io),
        Doubt::Regions | Doubt::None => false,
    }
}
