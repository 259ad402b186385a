//! `sql`: one query, a file of them, or a shell.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::script::Script;
use crate::cli::shell::Shell;
use crate::{Error, IngestOptions, Part, Result, RowFormat, Select};

#[derive(Args)]
pub struct Sql {
    /// The query, or `\d [NAME]`; without one, a shell, or the queries on standard input
    query: Option<String>,
    /// Runs the queries of a file
    #[arg(short, long, value_name = "FILE", conflicts_with = "query")]
    file: Option<PathBuf>,
    /// Queries this trace, and needs no lake; may be repeated
    #[arg(long, value_name = "FILE")]
    trace: Vec<String>,
    /// Analyses a cut-off --trace as far as it goes
    #[arg(long, requires = "trace")]
    allow_partial: bool,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print the rows")]
    format: RowFormat,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    part: Part,
}

impl Sql {
    pub fn is_shell(&self) -> bool {
        self.query.is_none() && self.file.is_none() && std::io::stdin().is_terminal()
    }

    pub async fn run(self, context: &Context) -> Result<Exit> {
        let lake = if self.trace.is_empty() {
            context.lake().await?
        } else {
            let scratch = context.scratch().await?;
            let options = IngestOptions { allow_partial: self.allow_partial, ..IngestOptions::default() };
            scratch.ingest_all(&self.trace, options).await?;
            scratch
        };
        let shell = Shell { database: lake.database(self.select.clone(), &self.part).await?, format: self.format };
        if self.is_shell() {
            return shell.converse().await.map(|()| Exit::Done);
        }
        for statement in Script::split(&self.script()?).statements {
            shell.execute(statement).await?;
        }
        Ok(Exit::Done)
    }

    fn script(&self) -> Result<String> {
        match (&self.query, &self.file) {
            (Some(query), _) => Ok(query.clone()),
            (None, Some(file)) => Ok(poplake_model::input::read_text(file)?),
            (None, None) => std::io::read_to_string(std::io::stdin()).map_err(Error::at("standard input".as_ref())),
        }
    }
}
