//! The static site: an index over applications, and for each a page of trends, its CSV files and its badge.

use std::collections::BTreeMap;

use poplake_results::{Definition, History, Unit, Verdict};

use crate::file::File;
use crate::format::Format;
use crate::grade::{Grade, Thresholds};
use crate::history::{csv, date};
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::page::{Page, View};
use crate::html::panel::{Owner, panels, render};
use crate::html::table::{Cell, Column, Table, row};
use crate::html::views;
use crate::number::counted;
use crate::text::file_stem;
use crate::verdicts::{Grading, badge, summary, tally, worst_first};

const NO_APP: &str = "(no app)";
const NO_APP_STEM: &str = "no-app";
const APP_ENDINGS: [&str; 3] = ["html", "csv", "svg"];

/// Files that work from a folder or a bucket, with no network. All lie side by side.
pub fn site(histories: &[History], verdicts: &[Verdict], definitions: &[Definition]) -> Vec<File> {
    let mut by_name: BTreeMap<Option<&str>, App> = BTreeMap::new();
    for history in histories {
        let name = history.key.app.as_deref();
        by_name.entry(name).or_insert_with(|| App::new(name, verdicts)).histories.push(history);
    }
    let apps: Vec<App> = by_name.into_values().collect();
    let mut files = vec![
        File::new("index.html", index(&apps, verdicts)),
        File::new("badge.svg", badge(verdicts)),
        File::new("verdicts.csv", crate::verdicts::verdicts(verdicts, Format::Csv)),
    ];
    for app in &apps {
        files.push(File::new(format!("{}.html", app.stem), app.page(definitions)));
        files.push(File::new(format!("{}.csv", app.stem), csv(app.histories.iter().copied())));
        files.push(File::new(format!("{}.svg", app.stem), badge(&app.verdicts)));
    }
    files
}

/// Of the files in a site's folder, those of applications that the new site no longer has.
pub fn outdated_files<'a>(present: &'a [String], site: &[String]) -> Vec<&'a str> {
    let is_present = |name: String| present.contains(&name);
    // Only a page that comes with its CSV file and its badge is ours.
    let is_of_an_app = |name: &str| {
        let Some((stem, ending)) = name.rsplit_once('.') else { return false };
        (stem.starts_with("app-") || stem == NO_APP_STEM)
            && APP_ENDINGS.contains(&ending)
            && APP_ENDINGS.iter().all(|ending| is_present(format!("{stem}.{ending}")))
    };
    let gone = present.iter().filter(|name| !site.contains(name));
    gone.map(String::as_str).filter(|name| is_of_an_app(name)).collect()
}

struct App<'a> {
    name: &'a str,
    stem: String,
    histories: Vec<&'a History>,
    verdicts: Vec<Verdict>,
}

impl<'a> App<'a> {
    fn new(name: Option<&'a str>, verdicts: &[Verdict]) -> Self {
        Self {
            name: name.unwrap_or(NO_APP),
            stem: name.map_or(NO_APP_STEM.into(), |name| format!("app-{}", file_stem(name))),
            histories: Vec::new(),
            verdicts: verdicts.iter().filter(|verdict| verdict.key.app.as_deref() == name).cloned().collect(),
        }
    }

    fn page(&self, definitions: &[Definition]) -> String {
        let view = |(index, history): (usize, &&History)| {
            let own = self.verdicts.iter().filter(|verdict| verdict.key == history.key);
            let mut cards = vec![Card::new("history", "Newest point").table(verdict_table(own, |_| Cell::Empty))];
            cards.extend(views::history::cards(history, definitions, index, usize::MAX));
            for table in cards.iter_mut().filter_map(|card| card.table.as_mut()) {
                table.shown = usize::MAX;
            }
            let key = &history.key;
            let branch = key.branch.as_ref().map(|branch| format!("branch {branch}"));
            let parts: Vec<String> =
                key.machine.iter().cloned().chain([key.configuration.clone()]).chain(branch).collect();
            let guide = "One point per commit and night, oldest first.";
            view_of(format!("history-{index}"), &parts.join(", "), guide, &cards)
        };
        let links = vec![
            ("All applications", "index.html".into()),
            ("All values as CSV", format!("{}.csv", self.stem)),
            ("Badge", format!("{}.svg", self.stem)),
        ];
        let views = self.histories.iter().enumerate().map(view).collect();
        let facts = vec![counted(self.points(), "point"), tally(&self.verdicts)];
        render(&Page { title: name(self.name).into(), facts, links, views, ..Page::default() })
    }

    fn points(&self) -> usize {
        self.histories.iter().map(|history| history.points.len()).sum()
    }

    fn grading(&self) -> Option<Grading> {
        self.verdicts.iter().map(Grading::of).min()
    }
}

fn view_of(id: String, title: &str, guide: &'static str, cards: &[Card]) -> View {
    let panels = panels(cards, &Owner::default(), Thresholds::default());
    View { id, section: "", title: name(title).into(), guide, panels }
}

fn index(apps: &[App], verdicts: &[Verdict]) -> String {
    let columns = vec![
        Column::text("app", "Application"),
        Column::text("status", "Status"),
        Column::number("histories", "Histories", Unit::Count),
        Column::number("points", "Points", Unit::Count),
        Column::text("newest", "Newest (UTC)"),
    ];
    let rows = apps.iter().map(|app| {
        let newest = app.histories.iter().filter_map(|history| history.points.last()).map(date).max();
        let link = Cell::Link { text: app.name.into(), href: format!("{}.html", app.stem) };
        let status = app.grading().map(status_cell);
        row![link, status, app.histories.len() as f64, app.points() as f64, newest]
    });
    let link = |verdict: &Verdict| {
        let address = |app: &App| {
            let index = app.histories.iter().position(|history| history.key == verdict.key)?;
            Some(format!("{}.html#history-{index}", app.stem))
        };
        let text = verdict.key.to_string();
        match apps.iter().find_map(address) {
            Some(href) => Cell::Link { text, href },
            None => text.into(),
        }
    };
    let cards = [
        Card::new("history", "Applications").table(Table::new("applications", columns, rows).showing(usize::MAX)),
        Card::new("history", "Newest point of each history").table(verdict_table(verdicts.iter(), link)),
    ];
    let guide = "Each history's newest point is judged against those before it.";
    render(&Page {
        title: "Performance history".into(),
        facts: vec![counted(apps.len(), "application"), tally(verdicts)],
        links: vec![("Verdicts as CSV", "verdicts.csv".into()), ("Badge", "badge.svg".into())],
        views: vec![view_of("status".into(), "Status", guide, &cards)],
        ..Page::default()
    })
}

fn verdict_table<'a>(verdicts: impl Iterator<Item = &'a Verdict>, history: impl Fn(&Verdict) -> Cell<'a>) -> Table<'a> {
    let columns = vec![
        Column::text("history", "History"),
        Column::text("status", "Status"),
        Column::text("metric", "Metric"),
        Column::number("value", "Newest", Unit::Ratio),
        Column::number("baseline", "Baseline", Unit::Ratio),
        Column::number("change", "Change", Unit::Ratio),
        Column::text("summary", "Verdict"),
    ];
    let rows = worst_first(verdicts).into_iter().map(|verdict| {
        let [value, baseline] =
            [verdict.value, verdict.baseline].map(|value| value.map(|value| Cell::in_unit(value, verdict.unit)));
        let change = verdict.change.map(Cell::relative_change);
        let status = status_cell(Grading::of(verdict));
        row![history(verdict), status, &verdict.label, value, baseline, change, summary(verdict)]
    });
    Table::new("verdicts", columns, rows).showing(usize::MAX)
}

fn status_cell(grading: Grading) -> Cell<'static> {
    let grade = match grading {
        Grading::Regression => Some(Grade::Critical),
        Grading::NotJudged | Grading::Suspect => Some(Grade::Attention),
        Grading::Pass | Grading::Improved => Some(Grade::Good),
        Grading::TooLittleHistory => None,
    };
    Cell::Status(grading.name(), grade)
}
