//! The CSV files of the report's tables. Tables of one kind share a file, with columns that say whose row it is.

use std::collections::BTreeMap;

use poplake_results::{History, Study};

use super::card::Card;
use super::table::{Cell, Table};
use super::views;
use crate::file::File;
use crate::outline::{Family, Outline, distinct};
use crate::spreadsheet::{Field, Sheet};

/// Leading columns, as (heading, text).
type Keys = Vec<(&'static str, String)>;

pub fn all(study: &Study, histories: &[&History]) -> Vec<File> {
    let definitions = &study.definitions;
    let mut tables = Tables::default();
    for family in Family::all(study) {
        tables.add(vec![("app", family.app().unwrap_or_default().into())], views::series_cards(definitions, &family));
    }
    for result in &study.runs {
        let keys = vec![("run", result.run.name.clone()), ("run_id", result.run.run_id.clone())];
        tables.add(keys.clone(), vec![Card::default().table(views::summary::findings_table(result))]);
        tables.add(keys, views::detail_cards(definitions, result));
    }
    for history in histories {
        let events = views::history::events(history, definitions);
        tables.add(vec![("history", history.key.to_string())], vec![Card::default().table(events)]);
    }
    let mut files = metric_groups(study);
    files.extend(tables.0.iter().map(|(file, parts)| File::new(format!("{file}.csv"), merged(parts))));
    if !histories.is_empty() {
        files.push(File::new("history.csv", crate::history::csv(histories.iter().copied())));
    }
    files
}

#[derive(Default)]
struct Tables<'a>(BTreeMap<&'static str, Vec<(Keys, Table<'a>)>>);

impl<'a> Tables<'a> {
    fn add(&mut self, keys: Keys, cards: Vec<Card<'a>>) {
        for table in cards.into_iter().filter(Card::applies).filter_map(|card| card.table) {
            self.0.entry(table.file).or_default().push((keys.clone(), table));
        }
    }
}

/// The parts under the union of their columns.
fn merged(parts: &[(Keys, Table)]) -> String {
    let header = distinct(parts.iter().flat_map(|(_, table)| &table.columns).map(|column| &*column.key));
    let key_names = parts.iter().take(1).flat_map(|(keys, _)| keys.iter().map(|(name, _)| *name));
    let mut sheet = Sheet::new(key_names.chain(header.iter().copied()));
    for (keys, table) in parts {
        let places: Vec<_> = header.iter().map(|key| table.columns.iter().position(|own| own.key == *key)).collect();
        for row in &table.rows {
            let cells = places.iter().map(|place| place.map_or(&Cell::Empty, |place| &row[place]).field());
            sheet.row(keys.iter().map(|(_, text)| Field::Text(text)).chain(cells));
        }
    }
    sheet.finish()
}

/// `metrics_GROUP.csv`: a row per run and a column per metric.
fn metric_groups(study: &Study) -> Vec<File> {
    let outline = Outline::of_runs(&study.definitions, &study.runs.iter().collect::<Vec<_>>());
    let file = |group: &str| {
        let metrics: Vec<&str> = outline.tree(group).iter().map(|node| node.definition.name.as_str()).collect();
        let mut sheet = Sheet::new(["run", "run_id"].into_iter().chain(metrics.iter().copied()));
        for result in &study.runs {
            let values = metrics.iter().map(|metric| Field::Number(result.value(metric)));
            sheet.row([Field::Text(&result.run.name), Field::Text(&result.run.run_id)].into_iter().chain(values));
        }
        File::new(format!("metrics_{}.csv", crate::text::file_stem(group)), sheet.finish())
    };
    outline.groups().into_iter().map(file).collect()
}
