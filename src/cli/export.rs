//! `export`: a run in the formats of timeline viewers.

mod paraver;
mod perfetto;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use poplake_model::input::stem;
use poplake_query::measure::Scope;

use crate::cli::{Part, Target, units};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{Draft, say};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    target: Target,
    /// What to write [default: ideal-prv if --out ends in .prv, else perfetto]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write [default: NAME.json or NAME.ideal.prv]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Messages of this size or more wait for their receiver in the replay [default: 32k]
    #[arg(long, value_parser = units::bytes, value_name = "SIZE")]
    eager_limit: Option<u64>,
    #[command(flatten)]
    part: Part,
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Format {
    /// Chrome trace JSON, for ui.perfetto.dev
    #[value(alias = "json", alias = "chrome")]
    Perfetto,
    /// The run on an ideal network, as .prv, .pcf and .row
    #[value(alias = "prv")]
    IdealPrv,
}

impl Export {
    pub async fn run(self, context: &Context) -> Result<()> {
        let is_named_prv = self.out.as_deref().is_some_and(poplake_paraver::has_trace_name);
        let format = self.format.unwrap_or(if is_named_prv { Format::IdealPrv } else { Format::Perfetto });
        let scope = Scope::from(self.part);
        if let Some(out) = self.out.as_deref().filter(|_| format == Format::IdealPrv) {
            check_trace_name(out, Path::new(self.target.name()))?;
        }
        if format == Format::IdealPrv && !scope.is_whole() {
            return Err(Failure::usage("the ideal replay is exported whole, so it takes no window or region"));
        }
        let (engine, entry, _scratch) = self.target.open(context).await?;
        let extension = if format == Format::IdealPrv { "ideal.prv" } else { "json" };
        let path = self.out.unwrap_or_else(|| format!("{}.{extension}", entry.manifest.name.replace('/', "_")).into());
        match format {
            Format::Perfetto => {
                let mut draft = Draft::new(&path)?;
                perfetto::write(&engine, &entry, &scope, &mut draft.writer).await?;
                draft.finish()?;
            }
            Format::IdealPrv => paraver::write(&engine, &entry, self.eager_limit, &path).await?,
        }
        say(format!("wrote {}", path.display()));
        Ok(())
    }
}

/// The `.pcf` and `.row` are named after the trace, so one of the source's name would replace the source's.
fn check_trace_name(out: &Path, source: &Path) -> Result<()> {
    let identity =
        |trace: &Path| Some((std::path::absolute(trace).ok()?.parent()?.canonicalize().ok()?, stem(trace, ".prv")?));
    let complaint = if !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("prv")) {
        "the ideal replay is written as plain text, so its name must end in .prv"
    } else if identity(source).is_some_and(|source| Some(source) == identity(out)) {
        "this would replace the files of the trace itself; choose another name"
    } else {
        return Ok(());
    };
    Err(Failure::usage(format!("{}: {complaint}", out.display())))
}
