//! `export`: a run in the formats of timeline viewers.

mod paraver;
mod perfetto;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use poplake_query::measure::Scope;

use crate::cli::{Part, units};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::stored_or_file;
use crate::output::{Draft, say};

#[derive(Args)]
pub struct Export {
    /// A stored run's name or id, or a trace file
    #[arg(value_name = "RUN|FILE", required_unless_present = "run")]
    target: Option<String>,
    /// The same as naming the run directly
    #[arg(long, value_name = "NAME|ID", conflicts_with = "target")]
    run: Option<String>,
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
        let (format, scope) = (
            self.format.unwrap_or(if is_named_prv { Format::IdealPrv } else { Format::Perfetto }),
            Scope::from(self.part),
        );
        if format == Format::IdealPrv && !scope.is_whole() {
            return Err(Failure::usage("the ideal replay is exported whole, so it takes no window or region"));
        }
        let (engine, entry, _scratch) = stored_or_file(context, &self.target.or(self.run).unwrap_or_default()).await?;
        let extension = if format == Format::IdealPrv { "ideal.prv" } else { "json" };
        let path = self.out.unwrap_or_else(|| format!("{}.{extension}", entry.manifest.name.replace('/', "_")).into());
        let mut draft = Draft::new(&path)?;
        match format {
            Format::Perfetto => perfetto::write(&engine, &entry, &scope, &mut draft.writer).await?,
            Format::IdealPrv => paraver::write(&engine, &entry, self.eager_limit, &mut draft.writer, &path).await?,
        }
        draft.finish()?;
        say(format!("wrote {}", path.display()));
        Ok(())
    }
}
