//! `sql`: one query, a file of them, or a shell.

pub mod describe;
pub mod format;
mod shell;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use poplake_query::engine::Engine;
use poplake_query::measure::add_custom_metrics;
use poplake_query::select::{Selector, link_replays};

use crate::cli::{IngestFlags, Select};
use crate::context::{Context, runs_of};
use crate::failure::{Failure, Result};
use crate::ingest::into_scratch;
use format::Format;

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
            let (engine, _, folder) = into_scratch(context, &self.trace, IngestFlags::default()).await?;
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
            runs = self.selector.pick(&runs)?.into_iter().cloned().collect();
            link_replays(&mut runs);
        }
        add_custom_metrics(&self.engine, &mut runs).await?;
        Ok(runs)
    }

    pub async fn session(&self) -> Result<poplake_query::engine::Session> {
        Ok(self.engine.session(self.runs().await?)?)
    }

    /// Prints a statement's result, and returns its number of rows.
    async fn execute(&self, statement: &str) -> Result<usize> {
        if let Some(name) = statement.strip_prefix("\\d") {
            return crate::output::print(describe::describe(&self.engine, name.trim()).await?).map(|()| 0);
        }
        let session = self.session().await?;
        format::write(session.query(statement).await?, self.format, None, &mut std::io::stdout()).await
    }
}

/// Splits a script at its semicolons, and at line ends after a backslash command. Also says whether the last is ended.
fn statements(script: &str) -> (Vec<&str>, bool) {
    let (mut found, mut rest) = (Vec::new(), script.trim());
    while !rest.is_empty() {
        let (length, has_content) = if rest.starts_with('\\') {
            (Some(rest.find('\n').unwrap_or(rest.len())), true)
        } else {
            first_statement(rest)
        };
        found.extend(has_content.then(|| rest[..length.unwrap_or(rest.len())].trim().trim_end_matches(';')));
        let Some(length) = length else { return (found, !has_content) };
        rest = rest[length..].trim();
    }
    (found, true)
}

/// The length up to and with the first semicolon outside strings and comments, and whether anything comes before it.
fn first_statement(text: &str) -> (Option<usize>, bool) {
    let mut tokens = Vec::new();
    // An unclosed string is left for the parser to complain about.
    let is_broken = Tokenizer::new(&GenericDialect, text).tokenize_with_location_into_buf(&mut tokens).is_err();
    let end = tokens.iter().position(|token| token.token == Token::SemiColon);
    let has_content =
        tokens[..end.unwrap_or(tokens.len())].iter().any(|token| !matches!(token.token, Token::Whitespace(_)));
    let offset = |index: usize| {
        let place = tokens[index].span.start;
        let line_start: usize = text.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum();
        line_start + text[line_start..].chars().take(place.column as usize).map(char::len_utf8).sum::<usize>()
    };
    (end.map(offset), has_content || end.is_none() && is_broken)
}

#[cfg(test)]
mod tests {
    #[test]
    fn semicolons_in_strings_and_comments_end_nothing() {
        let (found, is_ended) = super::statements("SELECT 'é;' -- a;b\n, 2; \\d runs\nSELECT 3");
        assert_eq!((found, is_ended), (vec!["SELECT 'é;' -- a;b\n, 2", "\\d runs", "SELECT 3"], false));
    }
}
