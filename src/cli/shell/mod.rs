//! Runs statements and backslash commands, from a script or a person.

mod prompt;

use std::io::IsTerminal;
use std::time::Instant;

use clap::ValueEnum;
use prompt::Prompt;

use super::script::Script;
use crate::output::{counted, print, say};
use crate::verbs::sql::describe::Relation;
use crate::verbs::sql::{Database, write_texts};
use crate::{Error, Result, RowFormat};

const HELP: &str = "End a query with ;. \\d lists tables and views, \\d NAME explains one, \\format table|csv|json, \
    \\timing, \\q quits. Ctrl-C cancels a query.";

pub struct Shell {
    pub database: Database,
    pub format: RowFormat,
}

impl Shell {
    /// Prints a statement's result, and returns its number of rows.
    pub async fn execute(&self, statement: &str) -> Result<usize> {
        if matches!(self.format, RowFormat::Parquet | RowFormat::Arrow) && std::io::stdout().is_terminal() {
            return Err(Error::usage("this format is binary; send it to a file with > FILE"));
        }
        match statement.strip_prefix("\\d").map(|name| name.trim_start_matches('+').trim()) {
            Some("") => self.list_relations().await,
            Some(name) => self.describe(name).await,
            None => self.database.write(statement, self.format, &mut std::io::stdout()).await,
        }
    }

    async fn list_relations(&self) -> Result<usize> {
        let first_sentence = |text: &str| text.split_inclusive(". ").next().unwrap_or_default().trim().to_owned();
        let row = |relation: Relation| [relation.name, relation.kind.to_owned(), first_sentence(&relation.meaning)];
        let rows: Vec<_> = self.database.lake.relations().await?.into_iter().map(row).collect();
        write_texts(["name", "kind", "one row is"], &rows, self.format, &mut std::io::stdout())
    }

    async fn describe(&self, name: &str) -> Result<usize> {
        let mut relations = self.database.lake.relations().await?.into_iter();
        let relation = relations.find(|relation| relation.name.eq_ignore_ascii_case(name));
        let relation =
            relation.ok_or_else(|| Error::usage(format!("there is no table or view {name}; \\d lists them")))?;
        if self.format == RowFormat::Table {
            print(&relation.meaning)?;
        }
        let rows: Vec<_> =
            relation.columns.into_iter().map(|column| [column.name, column.type_name, column.meaning]).collect();
        write_texts(["column", "type", "meaning"], &rows, self.format, &mut std::io::stdout())
    }

    /// Reads from the terminal until the user quits.
    pub async fn converse(mut self) -> Result<()> {
        let prompt = Prompt::new(self.database.lake.relations().await?)?;
        say(HELP);
        let mut is_timed = true;
        while let Some(typed) = prompt.read().await? {
            for statement in Script::split(&typed).statements {
                match statement.split_whitespace().collect::<Vec<_>>().as_slice() {
                    ["\\q" | "exit" | "quit"] => return Ok(()),
                    ["\\timing"] => is_timed = !is_timed,
                    ["\\format", name] => match RowFormat::from_str(name, true) {
                        Ok(format) => self.format = format,
                        Err(_) => say(HELP),
                    },
                    ["\\d" | "\\d+", ..] => self.execute_or_complain(statement, false).await,
                    [command, ..] if command.starts_with('\\') => say(HELP),
                    _ => self.execute_or_complain(statement, is_timed).await,
                }
            }
        }
        Ok(())
    }

    async fn execute_or_complain(&self, statement: &str, is_timed: bool) {
        let started = Instant::now();
        let outcome = tokio::select! {
            outcome = self.execute(statement) => outcome,
            _ = tokio::signal::ctrl_c() => return say("cancelled"),
        };
        match outcome {
            Ok(rows) if is_timed => {
                say(format!("{} in {:.3} s", counted(rows, "row"), started.elapsed().as_secs_f64()))
            }
            Ok(_) => {}
            Err(error) => say(format!("error: {error}")),
        }
    }
}
