//! Pages that are printed from their definitions.

use std::fmt::Write;

use clap::{CommandFactory, Subcommand};
use poplake_results::Definition;

use crate::cli::Cli;
use crate::context::Context;
use crate::failure::Result;
use crate::output::print;
use crate::sql::describe::{Relation, relations};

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
    pub async fn print(self, context: &Context) -> Result<()> {
        let mut bytes = Vec::new();
        match self {
            Self::Metrics => return print(metrics(&context.library()?.definitions())),
            Self::Schema => return print(schema(&relations(&context.scratch().await?.0).await?)),
            Self::Man => manual(&mut bytes)?,
            Self::Completions { shell } => clap_complete::generate(shell, &mut Cli::command(), "poplake", &mut bytes),
        }
        print(String::from_utf8_lossy(&bytes))
    }
}

/// One page, with a section for each command.
fn manual(out: &mut Vec<u8>) -> std::io::Result<()> {
    clap_mangen::Man::new(Cli::command()).render(out)?;
    for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
        let (mut section, page) =
            (Vec::new(), clap_mangen::Man::new(command.clone().bin_name(format!("poplake {}", command.get_name()))));
        page.render_synopsis_section(&mut section)?;
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        page.render_extra_section(&mut section)?;
        let section = String::from_utf8_lossy(&section).replace(".SH EXTRA", ".PP").replace(".SH", ".SS");
        out.extend(format!(".SH \"POPLAKE {}\"\n{section}", command.get_name().to_uppercase()).bytes());
    }
    Ok(())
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
    for Relation { name, kind, meaning, columns } in relations {
        write!(page, "\n## {name} ({kind})\n\n{meaning}\n\n| Column | Type | Meaning |\n|---|---|---|\n").ok();
        columns
            .iter()
            .for_each(|[column, data_type, meaning]| _ = writeln!(page, "| `{column}` | {data_type} | {meaning} |"));
    }
    page
}
