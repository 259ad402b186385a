//! The output of `diff`.

use poplake_results::{Change, Diff, RunSummary};

use crate::format::{Format, pretty_json};
use crate::number::{duration, signed_duration, signed_percent};
use crate::spreadsheet::{Field, Sheet};
use crate::text::{capitalised, markdown, printable};
use crate::text_table::{markdown_table, table};

/// Text and Markdown show this many rows of a table other than the factors.
const LARGEST_CHANGES: usize = 15;
const TABLE_ORDER: [&str; 5] = ["factor", "phase", "region", "call", "rank"];

/// The change in runtime, then by factor, phase, region, call and rank.
pub fn diff(diff: &Diff, format: Format) -> String {
    match format {
        Format::Json => pretty_json(diff),
        Format::Csv => csv(diff),
        Format::Markdown => prose(diff, |text| markdown(text) + "  ", markdown_table),
        Format::Text | Format::Junit => prose(diff, |text| printable(text).into(), table),
    }
}

fn ordered(diff: &Diff) -> Vec<(&String, &Vec<Change>)> {
    let mut tables: Vec<_> = diff.tables.iter().filter(|(_, changes)| !changes.is_empty()).collect();
    tables.sort_by_key(|(name, _)| TABLE_ORDER.iter().position(|known| known == name).unwrap_or(usize::MAX));
    tables
}

fn prose(diff: &Diff, escape: fn(&str) -> String, table: fn(&[&str], &[Vec<String>]) -> String) -> String {
    let describe = |run: &RunSummary| format!("{} ({} {}, {})", run.name, run.model, run.configuration, run.run_id);
    let runtime = &diff.runtime;
    let of_runtime = |change: &Change| signed_percent(change.change_ns / runtime.before_ns);
    let (before, after) = (duration(runtime.before_ns), duration(runtime.after_ns));
    let head = [
        format!("Before:  {}", describe(&diff.before)),
        format!("After:   {}", describe(&diff.after)),
        format!("Runtime: {before} to {after}, {} ({})", signed_duration(runtime.change_ns), of_runtime(runtime)),
    ];
    let mut out: String = head.iter().map(|line| escape(line) + "\n").collect();
    for (name, changes) in ordered(diff) {
        let shown = if name == "factor" { changes.len() } else { changes.len().min(LARGEST_CHANGES) };
        let row = |change: &Change| {
            let (before, after) = (duration(change.before_ns), duration(change.after_ns));
            vec![change.name.clone(), before, after, signed_duration(change.change_ns), of_runtime(change)]
        };
        let rows: Vec<_> = changes[..shown].iter().map(row).collect();
        out += "\n";
        out += &table(&[&capitalised(name), "Before", "After", "Change", "Of runtime"], &rows);
        if shown < changes.len() {
            out += &format!("\nThe {shown} largest of {} changes; CSV and JSON hold all.\n", changes.len());
        }
    }
    out
}

fn csv(diff: &Diff) -> String {
    let mut sheet = Sheet::new(["table", "name", "before_ns", "after_ns", "change_ns"]);
    let parts = ordered(diff).into_iter().flat_map(|(name, rows)| rows.iter().map(move |row| (name.as_str(), row)));
    for (table, change) in [("runtime", &diff.runtime)].into_iter().chain(parts) {
        let times = [change.before_ns, change.after_ns, change.change_ns].map(Field::number);
        sheet.row([Field::Text(table), Field::Text(&change.name)].into_iter().chain(times));
    }
    sheet.finish()
}
