//! The interactive shell.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use clap::ValueEnum;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Editor};

use super::format::Format;
use super::{Database, describe, statements};
use crate::commands::counted;
use crate::failure::{Failure, Result};
use crate::output::say;

const HELP: &str = "End a query with ;. \\d lists tables and views, \\d NAME explains one, \\format table|csv|json, \\timing, \\q quits. Ctrl-C cancels a query.";
const KEYWORDS: &str =
    "SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN LEFT USING DISTINCT UNION WITH BETWEEN DESC EXPLAIN";

/// Completes names, and keeps reading lines until a statement is ended.
struct Words(BTreeSet<String>);

impl Completer for Words {
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..position].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let typed = line[start..position].to_lowercase();
        Ok((start, self.0.iter().filter(|word| word.to_lowercase().starts_with(&typed)).cloned().collect()))
    }
}

impl Validator for Words {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if statements(context.input()).1 { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::Helper for Words {}

pub async fn run(mut database: Database) -> Result<()> {
    let relations = describe::relations(&database.engine).await?;
    let names = relations
        .into_iter()
        .flat_map(|relation| relation.columns.into_iter().map(|[name, ..]| name).chain([relation.name]));
    let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
    let mut editor: Editor<Words, FileHistory> = Editor::with_config(config).map_err(Failure::unusable)?;
    editor.set_helper(Some(Words(names.chain(KEYWORDS.split(' ').map(str::to_owned)).collect())));
    // The shell works without its history, so failures to keep it are not worth a word.
    let history = std::env::var_os("HOME").map(|home| PathBuf::from(home).join(".poplake_history"));
    history.iter().for_each(|file| _ = editor.load_history(file));
    say(HELP);
    let mut is_timed = true;
    loop {
        let script = match editor.readline("poplake> ") {
            Ok(script) => script,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(Failure::unusable(cause)),
        };
        history.iter().for_each(|file| _ = editor.append_history(file));
        for statement in statements(&script).0 {
            match statement.split_whitespace().collect::<Vec<_>>().as_slice() {
                ["\\q" | "exit" | "quit"] => return Ok(()),
                ["\\timing"] => is_timed = !is_timed,
                ["\\format", name] => match Format::from_str(name, true) {
                    Ok(format) => database.format = format,
                    Err(_) => say(HELP),
                },
                [command, ..] if command.starts_with('\\') && *command != "\\d" => say(HELP),
                _ => execute(&database, statement, is_timed && !statement.starts_with('\\')).await,
            }
        }
    }
}

async fn execute(database: &Database, statement: &str, is_timed: bool) {
    let started = Instant::now();
    tokio::select! {
        outcome = database.execute(statement) => match outcome {
            Ok(rows) if is_timed => say(format!("{} in {:.3} s", counted(rows, "row"), started.elapsed().as_secs_f64())),
            Ok(_) => {}
            Err(failure) => say(format!("error: {failure}")),
        },
        _ = tokio::signal::ctrl_c() => say("cancelled"),
    }
}
