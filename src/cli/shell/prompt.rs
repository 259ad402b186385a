//! Line editing, with history and the completion of names.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Editor};

use crate::cli::script::Script;
use crate::verbs::sql::describe::Relation;
use crate::{Error, Result};

const KEYWORDS: &str =
    "SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN LEFT USING DISTINCT UNION WITH BETWEEN DESC EXPLAIN";

pub struct Prompt(Arc<Mutex<Editor<Words, FileHistory>>>);

impl Prompt {
    pub fn new(relations: Vec<Relation>) -> Result<Self> {
        let mut words: BTreeSet<String> = KEYWORDS.split(' ').map(str::to_owned).collect();
        for relation in relations {
            words.insert(relation.name);
            words.extend(relation.columns.into_iter().map(|column| column.name));
        }
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
        let mut editor = Editor::with_config(config).map_err(Error::unusable)?;
        editor.set_helper(Some(Words(words)));
        if let Some(file) = history_file() {
            editor.load_history(&file).ok();
        }
        Ok(Self(Arc::new(Mutex::new(editor))))
    }

    /// Whole statements, or `None` at the end of the input. It waits on another thread, so that signals are heard.
    pub async fn read(&self) -> Result<Option<String>> {
        let editor = Arc::clone(&self.0);
        tokio::task::spawn_blocking(move || read(&mut editor.lock().unwrap_or_else(PoisonError::into_inner))).await?
    }
}

fn read(editor: &mut Editor<Words, FileHistory>) -> Result<Option<String>> {
    let typed = match editor.readline("poplake> ") {
        Ok(typed) => typed,
        Err(ReadlineError::Interrupted) => String::new(),
        Err(ReadlineError::Eof) => return Ok(None),
        Err(cause) => return Err(Error::unusable(cause)),
    };
    if let Some(file) = history_file() {
        editor.append_history(&file).ok();
    }
    Ok(Some(typed))
}

/// The shell works without its history, so failures to keep it are not worth a word.
fn history_file() -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("HOME")?).join(".poplake_history"))
}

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
        let is_complete = Script::split(context.input()).is_complete;
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::Helper for Words {}
