//! What `modelfactors.py` and its last stage write and print.

use poplake_report::{File, basicanalysis};

use super::console::Console;
use super::flags::Flags;
use crate::Result;
use crate::output::publish;
use crate::verbs::legacy::{Analysis, Staged};

/// Writes `files` and the tables, images and report into the current folder, and prints the overview.
pub async fn write_results(
    analysis: &Analysis,
    mut files: Vec<File>,
    flags: &Flags,
    mut console: Console,
) -> Result<()> {
    let traces: Vec<_> = analysis.traces.iter().map(Staged::column).collect();
    files.extend(basicanalysis::files(&analysis.study, &traces, flags.layout()));
    publish(".", files).await?;
    console.copy_warnings(&analysis.study);
    console.finish(&basicanalysis::overview(&analysis.study, &traces, flags.layout()))
}
