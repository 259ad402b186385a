//! What the scaling plots show: the repeats of a configuration as median and spread.

use poplake_lake::Entry;
use poplake_model::Interner;
use poplake_results::{Measure, Point, Series};

use super::projection;
use crate::Result;
use crate::compare::frames::{self, Spread};
use crate::select::configuration;

/// Adds the medians and spreads that the plots show, and the projection.
pub fn add_plots(series: &mut Series, runs: &[(&Entry, &[Measure])]) -> Result<()> {
    let reference = runs.iter().find(|(entry, _)| entry.manifest.run_id == series.reference);
    let reference_processes = reference.map_or(1, |(entry, _)| entry.manifest.facts.processes().max(1));
    // A median has no place for a note, so cut-off runs count only where there is nothing else.
    let are_all_partial = runs.iter().all(|(entry, _)| entry.manifest.facts.partial);

    let mut samples = Samples::default();
    for (entry, measures) in runs.iter().filter(|(entry, _)| are_all_partial || !entry.manifest.facts.partial) {
        let processes = entry.manifest.facts.processes();
        let place = samples.configurations.intern(&(configuration(entry), processes));
        for measure in *measures {
            samples.add(place, &measure.metric, measure.value);
        }
        let ideal_speedup = f64::from(processes) / f64::from(reference_processes);
        samples.add(place, "ideal_speedup", series.scaling.is_some().then_some(ideal_speedup));
    }
    series.points = samples.points()?;
    if series.scaling.is_some() {
        series.projection = projection::project(&series.points)?;
    }
    Ok(())
}

#[derive(Default)]
struct Samples<'a> {
    /// Each with its number of processes.
    configurations: Interner<(String, u32)>,
    metrics: Interner<&'a str>,
    /// (configuration, metric, value) triples.
    values: Vec<(u32, u32, f64)>,
}

impl<'a> Samples<'a> {
    fn add(&mut self, configuration: u32, metric: &'a str, value: Option<f64>) {
        if let Some(value) = value {
            self.values.push((configuration, self.metrics.intern(&metric), value));
        }
    }

    /// By configuration and then metric, each in order of first appearance.
    fn points(&self) -> Result<Vec<Point>> {
        let metrics = self.metrics.values().len();
        let grouped =
            self.values.iter().map(|&(place, metric, value)| (place as usize * metrics + metric as usize, value));
        let point = |Spread { group, count, median, min, max }| {
            let (configuration, processes) = self.configurations.values()[group / metrics].clone();
            let metric = self.metrics.values()[group % metrics].to_owned();
            Point { configuration, processes, metric, repeats: count as u32, median, min, max }
        };
        Ok(frames::spreads(grouped)?.into_iter().map(point).collect())
    }
}
