//! What the scaling plots show: the repeats of a configuration as median and spread.

use poplake_lake::Entry;
use poplake_model::Interner;
use poplake_results::{Measure, Point, Series};

use super::projection;
use crate::Result;
use crate::compare::frames;
use crate::select::configuration;

/// Adds the medians and spreads that the plots show, and the projection.
pub fn add_plots(series: &mut Series, runs: &[(&Entry, &[Measure])]) -> Result<()> {
    let mut configurations = Interner::default();
    let mut metrics = Interner::default();
    let reference = runs
        .iter()
        .find(|(entry, _)| entry.manifest.run_id == series.reference)
        .map_or(1, |(entry, _)| entry.manifest.facts.processes());
    let mut values = Vec::new();
    // A median has no place for a note, so cut-off runs count only where there is nothing else.
    let are_all_partial = runs.iter().all(|(entry, _)| entry.manifest.facts.partial);
    for (entry, measures) in runs.iter().filter(|(entry, _)| are_all_partial || !entry.manifest.facts.partial) {
        let processes = entry.manifest.facts.processes();
        let ideal =
            series.scaling.is_some().then(|| ("ideal_speedup", f64::from(processes) / f64::from(reference.max(1))));
        let place = configurations.intern(&(configuration(entry), processes)) as usize;
        let measured = measures.iter().filter_map(|measure| Some((measure.metric.as_str(), measure.value?)));
        values.extend(measured.chain(ideal).map(|(metric, value)| (place, metrics.intern(&metric) as usize, value)));
    }
    let width = metrics.values().len();
    let point = |spread: frames::Spread| {
        let (configuration, processes) = configurations[(spread.group / width) as u32].clone();
        let metric = metrics[(spread.group % width) as u32].to_owned();
        Point {
            configuration,
            processes,
            metric,
            repeats: spread.count as u32,
            median: spread.median,
            min: spread.min,
            max: spread.max,
        }
    };
    series.points = frames::spreads(values.into_iter().map(|(place, metric, value)| (place * width + metric, value)))?
        .into_iter()
        .map(point)
        .collect();
    if series.scaling.is_some() {
        series.projection = projection::project(&series.points)?;
    }
    Ok(())
}
