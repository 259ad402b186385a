//! One history: a trend per metric, and the points at which something happened.

use poplake_results::{ChangePoint, Definition, History, HistoryPoint, Trend, Unit};

use crate::history::{acceptances, at, date};
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::chart::{Chart, Mark, TrendLine};
use crate::html::table::{Cell, Column, Table, row};
use crate::naming::{naming, short_commit};

const NEWEST_ROWS: usize = 10;
const MOST_LABEL_CHANGES: usize = 6;

/// The cards of the page's `index`th history, plotting its `newest` points.
pub fn cards<'a>(history: &'a History, definitions: &'a [Definition], index: usize, newest: usize) -> Vec<Card<'a>> {
    let all = history.points.len();
    let caption = if newest < all {
        format!("The newest {newest} of {all} points. history.csv holds all.")
    } else {
        String::new()
    };
    vec![
        Card::new("history", "Change points and label changes").table(events(history, definitions).showing(12)),
        Card::new("history", "Trends")
            .caption(caption)
            .chart(trends(history, definitions, index, newest))
            .table(latest(history, definitions)),
    ]
}

fn trends(history: &History, definitions: &[Definition], index: usize, newest: usize) -> Chart {
    let first = history.points.len().saturating_sub(newest);
    let points = &history.points[first..];
    let line = |trend: &Trend| {
        let (label, unit) = naming(definitions, &trend.metric);
        let part = |values: &[Option<f64>]| -> Vec<_> {
            (first..history.points.len()).map(|point| at(values, point).map(|value| value as f32)).collect()
        };
        let (low, high) =
            if trend.min == trend.max { Default::default() } else { (part(&trend.min), part(&trend.max)) };
        let shift = |change: &ChangePoint| Some(ChangePoint { point: change.point.checked_sub(first)?, ..*change });
        let changes = trend.changes.iter().filter_map(shift).collect();
        TrendLine { name: name(label).into(), unit, values: part(&trend.median), low, high, changes }
    };
    let marks = points.iter().enumerate().filter_map(|(index, point)| mark(index, point));
    Chart::Trends {
        zoom: format!("history {index}"),
        times: points.iter().map(date).collect(),
        commits: points.iter().map(|point| name(short_commit(point)).into()).collect(),
        marks: marks.collect(),
        trends: history.trends.iter().filter(|trend| trend.median.iter().any(Option::is_some)).map(line).collect(),
    }
}

fn mark(index: usize, point: &HistoryPoint) -> Option<Mark> {
    let explained = acceptances(point).into_iter().filter(|_| !point.acceptances.is_empty());
    let notes = explained.chain(point.label_changes.iter().cloned()).take(MOST_LABEL_CHANGES);
    let labels: Vec<String> = notes.map(|note| name(&note).into()).collect();
    let accepted = point.accepted || !point.acceptances.is_empty();
    (accepted || !labels.is_empty()).then_some(Mark { point: index, labels, accepted })
}

/// Newest first.
pub fn events<'a>(history: &'a History, definitions: &'a [Definition]) -> Table<'a> {
    let mut events: Vec<(usize, Vec<Cell>)> = Vec::new();
    for trend in &history.trends {
        let (label, unit) = naming(definitions, &trend.metric);
        let value = |value: f64| Cell::in_unit(value, unit);
        events.extend(trend.changes.iter().map(|step| {
            let change = step.change.map(Cell::relative_change);
            (step.point, row!["change point", label, value(step.before), value(step.after), change])
        }));
    }
    for (index, point) in history.points.iter().enumerate() {
        let event = |kind, what: Cell<'a>| (index, row![kind, what, Cell::Empty, Cell::Empty, Cell::Empty]);
        events.extend(point.label_changes.iter().map(|change| event("label change", change.into())));
        events.extend(acceptances(point).into_iter().map(|words| event("accepted", words.into())));
    }
    events.sort_by_key(|(point, _)| std::cmp::Reverse(*point));
    let rows = events.into_iter().filter_map(|(point, cells)| {
        let point = history.points.get(point)?;
        let commit = point.commit.as_ref().map(|_| short_commit(point));
        Some(row![date(point), commit].into_iter().chain(cells).collect())
    });
    let columns = vec![
        Column::text("time", "Time (UTC)"),
        Column::text("commit", "Commit"),
        Column::text("event", "Event"),
        Column::text("what", "What"),
        Column::number("before", "Before", Unit::Ratio),
        Column::number("after", "After", Unit::Ratio),
        Column::number("change", "Change", Unit::Ratio),
    ];
    Table::new("history_events", columns, rows)
}

fn latest<'a>(history: &'a History, definitions: &'a [Definition]) -> Table<'a> {
    let mut columns = vec![Column::text("time", "Newest points"), Column::text("commit", "Commit")];
    columns.extend(history.trends.iter().map(|trend| {
        let (label, unit) = naming(definitions, &trend.metric);
        Column::number(&trend.metric, label, unit)
    }));
    let rows = history.points.iter().enumerate().rev().take(NEWEST_ROWS).map(|(index, point)| {
        let values = history.trends.iter().map(|trend| Cell::Number(at(&trend.median, index)));
        let commit = point.commit.as_ref().map(|_| short_commit(point));
        row![date(point), commit].into_iter().chain(values).collect()
    });
    Table::new("history", columns, rows)
}
