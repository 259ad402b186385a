//! One run in the formats of timeline viewers.

use std::io::Write;

use poplake_lake::Entry;
use poplake_query::export::{Records, Slices};
use poplake_query::replay;
use poplake_replay::Timeline;
use poplake_report::export::paraver;
use poplake_report::export::perfetto::PerfettoWriter;
use poplake_results::Focus;

use crate::{Error, Lake, Result, Size};

/// Where the three files of a Paraver trace go.
pub struct TraceFiles<'a> {
    pub prv: &'a mut (dyn Write + Send),
    pub pcf: &'a mut (dyn Write + Send),
    pub row: &'a mut (dyn Write + Send),
}

impl Lake {
    pub(crate) async fn export_perfetto(&self, entry: &Entry, focus: &Focus, out: impl Write) -> Result<()> {
        let slices = Slices::new(&self.engine, entry, focus).await?;
        let mut writer = PerfettoWriter::new(out, &slices.threads).map_err(Error::output)?;
        slices.for_each(|slice| writer.slice(slice).map_err(Error::output)).await?;
        writer.finish().map_err(Error::output)
    }

    /// The part of the run that is in focus, as it was measured.
    pub(crate) async fn export_measured(&self, entry: &Entry, focus: &Focus, files: TraceFiles<'_>) -> Result<()> {
        write_trace(&Records::measured(&self.engine, entry, focus).await?, files).await
    }

    /// The run on an ideal network.
    pub(crate) async fn export_ideal(
        &self,
        entry: &Entry,
        eager_limit: Option<Size>,
        files: TraceFiles<'_>,
    ) -> Result<()> {
        let eager_limit = eager_limit.map_or_else(|| replay::eager_limit(entry), |Size(bytes)| bytes);
        let graph = replay::graph(&self.engine, entry, eager_limit).await?;
        let replay = graph.ideal();
        if let Some(repair) = replay.repair() {
            self.warn(repair);
        }
        self.export_replayed(entry, &replay.into_timeline(), files).await
    }

    /// The run at the times of any replay of it.
    pub(crate) async fn export_replayed(
        &self,
        entry: &Entry,
        timeline: &Timeline<'_>,
        files: TraceFiles<'_>,
    ) -> Result<()> {
        write_trace(&Records::replayed(&self.engine, entry, timeline).await?, files).await
    }
}

async fn write_trace(records: &Records<'_>, mut files: TraceFiles<'_>) -> Result<()> {
    let head = records.head().await?;
    let date = chrono::Utc::now().format("%d/%m/%Y at %H:%M").to_string();
    paraver::write_pcf(&mut files.pcf, &head).map_err(Error::output)?;
    paraver::write_row(&mut files.row, &head).map_err(Error::output)?;
    paraver::write_header(&mut files.prv, &head, &date).map_err(Error::output)?;
    records.for_each(|record| paraver::write_record(&mut files.prv, record).map_err(Error::output)).await
}
