//! Reads Charm++ Projections logs and summaries.
//!
//! Logs are read twice. The survey finds the run's span and indexes the sends; the second pass writes the rows.

mod events;
mod files;
mod log;
mod logs;
mod migrations;
mod pe;
mod record;
mod record_type;
mod scratch;
mod sends;
mod source;
mod sts;
mod sum_file;
mod summary;
mod survey;
mod threads;

use std::path::Path;

use poplake_model::input::{self, Fingerprint, ReadOptions};
use poplake_model::{Anomaly, CUT_OFF, Content, Doubt, Error, Facts, Footprint, Reader, Result, Role, Run, Sink};

use files::Kind;
use source::Source;
use sts::Sts;

const MISSING_PES: Anomaly =
    Anomaly::warning("missing_pes", Doubt::All, "PEs have no file; the metrics cover only the others");
const STRAY_FILES: Anomaly =
    Anomaly::warning("stray_pe_files", Doubt::None, "files belong to PEs that the .sts does not have and were ignored");

/// The reader of a `.sts` file with the logs or summaries beside it.
pub struct Projections;

impl Reader for Projections {
    fn content(&self) -> Content {
        Content::Trace
    }

    fn recognises(&self, path: &Path) -> bool {
        recognises(path)
    }

    fn read(&self, input: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Vec<Run>> {
        Ok(vec![read(input, options, sink)?])
    }

    fn run_name(&self, input: &Path) -> Option<String> {
        input::stem(input, ".sum.sts").or_else(|| input::stem(input, ".sts"))
    }

    fn includes(&self, input: &Path, other: &Path) -> bool {
        other == input || self.run_name(input).is_some_and(|name| files::belongs(input, &name, other))
    }

    fn bytes_to_read(&self, input: &Path) -> u64 {
        let Ok((_, _, files)) = files::of_run(input) else { return 0 };
        files.iter().filter_map(|file| file.path.metadata().ok()).map(|metadata| metadata.len()).sum()
    }
}

/// Whether `path` is the `.sts` of a run. A run with both logs and summaries is recognised by its logs only.
fn recognises(path: &Path) -> bool {
    let start = input::peek(path, 4096).unwrap_or_default();
    let has_logs = |name: &str| files::find(path, name, Kind::Log).is_ok_and(|logs| !logs.is_empty());
    let stem = files::stem(path);
    if !sts::looks_like(&start) {
        // A killed job leaves an empty .sts beside its logs, and Git LFS a pointer.
        return input::stem(path, ".sts").is_some() && has_logs(&stem);
    }
    files::summary_name(&stem).is_none_or(|name| !(has_logs(name) && files::has_sts(path, name)))
}

/// Reads the run that the `.sts` or `.sum.sts` at `path` describes.
fn read(path: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Run> {
    let text = input::read_text(path)?;
    let sts = Sts::parse(path, &text, options.allow_partial)?;
    let (name, kind, mut files) = files::of_run(path)?;
    let mut run = Run { name, ..Run::default() };

    let found = files.len();
    files.retain(|file| file.pe < sts.processors);
    run.diagnostics.add(&STRAY_FILES, (found - files.len()) as u64);
    run.diagnostics.add(&MISSING_PES, u64::from(sts.processors) - files.len() as u64);
    options.check_room(path, Footprint::of_threads(files.len()))?;
    run.threads = files.iter().map(|file| threads::thread(file, &sts)).collect();
    let workers = run.threads.iter().filter(|thread| thread.role == Role::Host).count() as u32;
    if workers == 0 {
        return Err(Error::input(path, format!("none of its {} PEs has a file beside it", sts.workers)));
    }
    run.facts = Facts {
        format: "projections".to_owned(),
        runtimes: vec!["Charm++".to_owned()],
        ranks: workers,
        threads: 1,
        host_threads: workers,
        recorded: sts.recorded(),
        recorded_text: sts.timestamp.clone(),
        has_states: true,
        no_replay: Some("a Charm++ run has no MPI calls to replay".to_owned()),
        ..Facts::default()
    };
    run.diagnostics.add(&CUT_OFF, u64::from(!sts.complete));

    let mut fingerprint = Fingerprint::default();
    fingerprint.add(text.as_bytes());
    let input = Source { path, sts: &sts, files: &files, options };
    match kind {
        Kind::Log => logs::read(&input, sink, &mut fingerprint, &mut run)?,
        Kind::Summary => summary::read(&input, sink, &mut fingerprint, &mut run)?,
    }
    run.facts.partial = run.diagnostics.count(&CUT_OFF) > 0;
    run.content_hash = fingerprint.finish();
    Ok(run)
}
