//! `export`: a run in the formats of timeline viewers.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use poplake_model::input::stem;
use poplake_query::export::is_from_paraver;

use super::context::Context;
use super::exit::Exit;
use super::flags::Target;
use crate::output::{Draft, say};
use crate::verbs::export::TraceFiles;
use crate::{Error, IngestOptions, Part, Result, Size};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    target: Target,
    /// Analyses a cut-off trace file as far as it goes
    #[arg(long)]
    allow_partial: bool,
    /// What to write [default: prv if --out ends in .prv, else perfetto]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// The file to write [default: NAME.json, NAME.ideal.prv or NAME.measured.prv]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Messages of this size or more wait for their receiver in the replay [default: 32k]
    #[arg(long, value_name = "SIZE")]
    eager_limit: Option<Size>,
    #[command(flatten)]
    part: Part,
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Format {
    /// Chrome trace JSON, for ui.perfetto.dev
    #[value(alias = "json", alias = "chrome")]
    Perfetto,
    /// The run on an ideal network, as .prv, .pcf and .row
    IdealPrv,
    /// The run or a part of it as it was measured, as .prv, .pcf and .row
    #[value(alias = "cut", alias = "cut-prv")]
    MeasuredPrv,
    /// ideal-prv for a whole run that was read from a .prv, and else measured-prv
    Prv,
}

impl Export {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let focus = self.part.focus()?;
        let is_named_prv = self.out.as_deref().is_some_and(poplake_paraver::has_trace_name);
        let asked = self.format.unwrap_or(if is_named_prv { Format::Prv } else { Format::Perfetto });
        if asked == Format::IdealPrv && !focus.is_whole() {
            let refusal = "the ideal replay is exported whole, so it takes no window or region; measured-prv does";
            return Err(Error::usage(refusal));
        }
        if let Some(out) = self.out.as_deref().filter(|_| asked != Format::Perfetto) {
            check_trace_name(out, Path::new(self.target.name()))?;
        }
        let reading = IngestOptions { allow_partial: self.allow_partial, ..IngestOptions::default() };
        let (lake, entry) = context.lake_for(self.target.name()).await?.target(self.target.name(), reading).await?;
        let format = match asked {
            Format::Prv if focus.is_whole() && is_from_paraver(&entry) => Format::IdealPrv,
            Format::Prv => Format::MeasuredPrv,
            format => format,
        };
        let path = self.out.unwrap_or_else(|| default_path(&entry.manifest.name, format));
        if format == Format::Perfetto {
            let mut draft = Draft::new(&path)?;
            lake.export_perfetto(&entry, &focus, &mut draft.writer).await?;
            draft.finish()?;
        } else {
            let mut drafts = TraceDrafts::new(&path)?;
            match format {
                Format::IdealPrv => lake.export_ideal(&entry, self.eager_limit, drafts.files()).await?,
                _ => lake.export_measured(&entry, &focus, drafts.files()).await?,
            }
            drafts.finish()?;
        }
        say(format!("wrote {}", path.display()));
        Ok(Exit::Done)
    }
}

fn default_path(run_name: &str, format: Format) -> PathBuf {
    let ending = match format {
        Format::Perfetto => "json",
        Format::IdealPrv => "ideal.prv",
        Format::MeasuredPrv | Format::Prv => "measured.prv",
    };
    format!("{}.{ending}", run_name.replace('/', "_")).into()
}

/// The `.pcf` and `.row` are named after the trace, so one of the source's name would replace the source's.
pub fn check_trace_name(out: &Path, source: &Path) -> Result<()> {
    let complaint = if !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("prv")) {
        "the trace is written as plain text, so its name must end in .prv"
    } else if identity(source).is_some_and(|source| Some(source) == identity(out)) {
        "this would replace the files of the trace itself; choose another name"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("{}: {complaint}", out.display())))
}

/// The folder and the stem that a trace's files share.
fn identity(trace: &Path) -> Option<(PathBuf, String)> {
    let folder = std::path::absolute(trace).ok()?.parent()?.canonicalize().ok()?;
    Some((folder, stem(trace, ".prv")?))
}

/// A trace's files, of which none appears until all are whole.
pub struct TraceDrafts {
    prv: Draft,
    pcf: Draft,
    row: Draft,
}

impl TraceDrafts {
    pub fn new(prv: &Path) -> Result<Self> {
        Ok(Self {
            prv: Draft::new(prv)?,
            pcf: Draft::new(&prv.with_extension("pcf"))?,
            row: Draft::new(&prv.with_extension("row"))?,
        })
    }

    pub fn files(&mut self) -> TraceFiles<'_> {
        TraceFiles { prv: &mut self.prv.writer, pcf: &mut self.pcf.writer, row: &mut self.row.writer }
    }

    pub fn finish(self) -> Result<()> {
        [self.row.close()?, self.pcf.close()?, self.prv.close()?].into_iter().try_for_each(|file| file.put_in_place())
    }
}
