//! Pages that are printed from their definitions.

use std::fmt::Write;

use clap::Subcommand;
use poplake_results::Definition;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::print;
use crate::verbs::sql::describe::{Column, Relation};
use crate::{Error, Result};

#[derive(Subcommand)]
pub enum Page {
    /// Every metric, as Markdown
    #[command(after_help = "Example: poplake reference metrics > metrics.md")]
    Metrics,
    /// Every table and view, as Markdown
    #[command(after_help = "Example: poplake reference schema > schema.md")]
    Schema,
    /// The manual page, as roff
    #[command(after_help = "Example: poplake reference man > poplake.1")]
    Man,
    /// Completions for a shell
    #[command(after_help = "Example: poplake reference completions bash > poplake.bash")]
    Completions { shell: clap_complete::Shell },
}

impl Page {
    pub async fn print(self, context: &Context, mut grammar: clap::Command) -> Result<Exit> {
        print(match self {
            Self::Metrics => metrics(&context.settings.library()?.definitions()),
            Self::Schema => schema(&context.scratch().await?.relations().await?),
            Self::Man => manual(&grammar).map_err(Error::output)?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut grammar, "poplake", &mut script);
                String::from_utf8_lossy(&script).into_owned()
            }
        })?;
        Ok(Exit::Done)
    }
}

/// One page, with a section for each command.
fn manual(grammar: &clap::Command) -> std::io::Result<String> {
    let mut head = Vec::new();
    clap_mangen::Man::new(grammar.clone()).render(&mut head)?;
    let mut page = String::from_utf8_lossy(&head).into_owned();
    for command in grammar.get_subcommands().filter(|command| !command.is_hide_set()) {
        page += &manual_section(command)?;
    }
    Ok(page)
}

fn manual_section(command: &clap::Command) -> std::io::Result<String> {
    let name = command.get_name();
    let page = clap_mangen::Man::new(command.clone().bin_name(format!("poplake {name}")));
    let mut roff = Vec::new();
    page.render_synopsis_section(&mut roff)?;
    page.render_description_section(&mut roff)?;
    page.render_options_section(&mut roff)?;
    page.render_extra_section(&mut roff)?;
    let subsections = String::from_utf8_lossy(&roff).replace(".SH EXTRA", ".PP").replace(".SH", ".SS");
    Ok(format!(".SH \"POPLAKE {}\"\n{subsections}", name.to_uppercase()))
}

fn metrics(definitions: &[Definition]) -> String {
    let mut page = "# Metrics\n\nPrinted by `poplake reference metrics` from the definitions in `sql/`. Times are ns and efficiencies are fractions. A \
        metric is a factor of its parent. [Method](method.md) says how they are measured.\n"
        .to_owned();
    for group in definitions.chunk_by(|a, b| a.group == b.group) {
        write!(page, "\n## {}\n\n| Metric | Parent | Meaning | Formula |\n|---|---|---|---|\n", group[0].group).ok();
        for Definition { name, parent, meaning, formula, .. } in group {
            let parent = parent.as_ref().map(|parent| format!("`{parent}`")).unwrap_or_default();
            writeln!(page, "| `{name}` | {parent} | {meaning} | {formula} |").ok();
        }
    }
    page
}

fn schema(relations: &[Relation]) -> String {
    let mut page = "# Schema\n\nPrinted by `poplake reference schema`; `\\d NAME` in the shell shows the same. Each entry says what one row is. \
        Columns that end in `_ns` are nanoseconds.\n"
        .to_owned();
    for Relation { name, kind, meaning, columns, .. } in relations {
        write!(page, "\n## {name} ({kind})\n\n{meaning}\n\n| Column | Type | Meaning |\n|---|---|---|\n").ok();
        for Column { name, type_name, meaning } in columns {
            writeln!(page, "| `{name}` | {type_name} | {meaning} |").ok();
        }
    }
    page
}
