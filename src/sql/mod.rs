//! `sql`: one query, a file of them, or a shell.

pub mod describe;
pub mod format;
mod script;
mod shell;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use datafusion::prelude::DataFrame;
use poplake_query::engine::Engine;
use poplake_query::measure::add_custom_metrics;
use poplake_query::select::{Selector, link_replays};

use crate::cli::{IngestFlags, Select, warn_of_unknown_keys};
use crate::context::{Context, runs_of};
use crate::failure::{Failure, Result};
use crate::ingest::into_scratch;
use format::Format;
use script::{check_chains, statements};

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
    #[arg(long, value_enum, default_value_t, help = "How to print the rows")]
    format: Format,
    #[command(flatten)]
    select: Select,
}

impl Sql {
    pub fn is_shell(&self) -> bool {
        self.query.is_none() && self.file.is_none() && std::io::stdin().is_terminal()
    }

    pub async fn run(self, context: &Context) -> Result<()> {
        let (engine, _scratch) = if self.trace.is_empty() {
            (context.connect(context.engine(poplake_lake::Lake::open(&context.global.lake).await?)?).await?, None)
        } else {
            let flags = IngestFlags { allow_partial: self.allow_partial, ..IngestFlags::default() };
            let (engine, _, folder) = into_scratch(context, &self.trace, flags).await?;
            (engine, Some(folder))
        };
        let is_shell = self.is_shell();
        let database = Database { engine, selector: self.select.into(), format: self.format };
        if is_shell {
            return shell::run(database).await;
        }
        let script = match (self.query, self.file) {
            (Some(query), _) => query,
            (_, Some(file)) => poplake_model::input::read_text(&file)?,
            _ => std::io::read_to_string(std::io::stdin())
                .map_err(|cause| Failure::unusable(format!("standard input: {cause}")))?,
        };
        for statement in statements(&script).0 {
            database.execute(statement).await?;
        }
        Ok(())
    }
}

pub struct Database {
    pub engine: Engine,
    pub selector: Selector,
    pub format: Format,
}

impl Database {
    /// The lake as it is now, so that a long-lived shell or connection sees new runs.
    pub async fn runs(&self) -> Result<Vec<poplake_lake::Entry>> {
        let mut runs = runs_of(&self.engine.lake).await?;
        if !self.selector.is_empty() {
            warn_of_unknown_keys(&self.selector.conditions, &runs);
            runs = self.selector.pick(&runs)?.into_iter().cloned().collect();
            link_replays(&mut runs);
        }
        add_custom_metrics(&self.engine, &mut runs).await?;
        Ok(runs)
    }

    pub async fn query(&self, statement: &str) -> Result<DataFrame> {
        check_chains(statement)?;
        Ok(self.engine.session(self.runs().await?)?.query(statement).await?)
    }

    /// Prints a statement's result, and returns its number of rows.
    async fn execute(&self, statement: &str) -> Result<usize> {
        if let Some(name) = statement.strip_prefix("\\d") {
            return crate::output::print(describe::describe(&self.engine, name.trim()).await?).map(|()| 0);
        }
        format::write(self.query(statement).await?, self.format, None, &mut std::io::stdout()).await
    }
}
