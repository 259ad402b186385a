//! Makes a predicted run a run of the lake, by writing it as a trace and ingesting that.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use poplake_lake::Entry;
use poplake_replay::Timeline;

use super::predictions::WhatIf;
use crate::error::{Error, Result};
use crate::lake::Lake;
use crate::options::IngestOptions;
use crate::run::Run;
use crate::scratch;
use crate::units::Label;
use crate::verbs::export::TraceFiles;

/// A run's name is that of its file.
pub fn check_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.starts_with('.') || name.contains(['/', '\0']) {
        return Err(Error::usage(format!("--store takes a name for the run, which {name:?} is not")));
    }
    Ok(())
}

/// A what-if run with its times.
pub struct Predicted<'a> {
    /// The lake that holds `measured`.
    pub source: &'a Lake,
    pub measured: &'a Entry,
    pub what_if: &'a WhatIf,
    pub timeline: Timeline<'a>,
}

impl Predicted<'_> {
    pub async fn store(&self, lake: &Lake, name: &str) -> Result<Run> {
        let runtime_ns = self.timeline.runtime_ns();
        if runtime_ns > poplake_model::max_time_ns(self.measured.manifest.facts.processes() as usize) {
            return Err(Error::usage("the predicted run is too long to be stored"));
        }
        let folder = scratch::folder()?;
        let trace = folder.path().join(format!("{name}.prv"));
        self.write(&trace).await?;
        let options = IngestOptions { label: self.labels(), ..IngestOptions::default() };
        let stored = lake.ingest_all(&[trace.to_string_lossy()], options).await?;
        stored.into_iter().next().map(Run).ok_or_else(|| Error::Internal("a predicted trace held no run".to_owned()))
    }

    async fn write(&self, trace: &Path) -> Result<()> {
        let create = |extension: &str| {
            let path = trace.with_extension(extension);
            File::create(&path).map(BufWriter::new).map_err(Error::at(&path))
        };
        let [mut prv, mut pcf, mut row] = [create("prv")?, create("pcf")?, create("row")?];
        let files = TraceFiles { prv: &mut prv, pcf: &mut pcf, row: &mut row };
        self.source.export_replayed(self.measured, &self.timeline, files).await?;
        [prv, pcf, row].iter_mut().try_for_each(Write::flush).map_err(Error::at(trace))
    }

    /// An `app` of its own keeps it out of the measured runs' series and histories.
    fn labels(&self) -> Vec<Label> {
        let measured = &self.measured.manifest;
        let app = self.measured.label("app").unwrap_or(&measured.name);
        let settings = self.what_if.settings();
        let finite = |bytes_per_ns: Option<f64>| bytes_per_ns.filter(|rate| rate.is_finite());
        let labels = [
            ("app", Some(format!("{app} (predicted)"))),
            ("predicted_from", Some(measured.run_id.clone())),
            ("machine", self.what_if.machine_file().map(str::to_owned)),
            ("change", self.what_if.change()),
            ("latency_ns", settings.latency_ns.map(|ns| ns.to_string())),
            ("bandwidth", finite(settings.bytes_per_ns).map(|rate| format!("{:.0}", rate * 1e9))),
            ("cpu_speed", settings.cpu_speed.map(|speed| speed.to_string())),
            ("ranks_per_node", settings.ranks_per_node.map(|ranks| ranks.to_string())),
        ];
        labels.into_iter().filter_map(|(key, value)| Some(Label { key: key.to_owned(), value: value? })).collect()
    }
}
