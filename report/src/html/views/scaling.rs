//! Plots over the size of the run.

use poplake_results::{Definition, Unit};

use super::projection;
use super::scaling_points::Points;
use crate::html::bounded::{name, sentence};
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Column, Table, row};
use crate::naming::group_title;
use crate::outline::Family;
use crate::text::capitalised;

const MOST_CURVES: usize = 8;
const IDEAL_SPEEDUP: &str = "ideal_speedup";
/// The metrics of the table on the page; its CSV file has all.
const TABULATED: [&str; 6] = [
    "runtime_ns",
    "speedup",
    "scaling_efficiency",
    "global_efficiency",
    "parallel_efficiency",
    "computation_scalability",
];

pub fn cards<'a>(definitions: &'a [Definition], family: &Family<'a>) -> Vec<Card<'a>> {
    let Some(series) = family.series else { return Vec::new() };
    let points = Points::new(definitions, series);
    if points.sizes.len() < 2 {
        return Vec::new();
    }
    let mut cards: Vec<Card> = ["speedup", "scaling_efficiency", "runtime_ns"]
        .into_iter()
        .filter_map(|metric| overall(&points, metric))
        .collect();
    if let Some(card) = cards.first_mut() {
        card.caption = family.scaling().map(|text| capitalised(&sentence(&text)) + ".").unwrap_or_default();
    }
    cards.extend(points.definitions.iter().filter_map(|parent| with_factors(&points, parent)));
    let groups = [("io", "io"), ("gpu_counters", "counters"), ("nodes", "scaling")];
    cards.extend(groups.into_iter().filter_map(|(group, view)| whole_group(&points, group, view)));
    cards.extend(projection::card(&points, &series.projection));
    cards.push(Card::new("scaling", "Medians by configuration").table(table(&points)));
    cards
}

/// One metric, against its ideal if it has one.
fn overall<'a>(points: &Points<'a>, metric: &'a str) -> Option<Card<'a>> {
    let definition = points.definitions.iter().find(|definition| definition.name == metric)?;
    let ideal = match metric {
        "speedup" => Some(points.curve(IDEAL_SPEEDUP, "Ideal")),
        "scaling_efficiency" => Some(Curve::new("Ideal", vec![Some(1.0); points.sizes.len()])),
        _ => None,
    };
    let mut curves = vec![points.curve(metric, "Measured")];
    curves.extend(ideal.map(|curve| Curve { ideal: true, ..curve }));
    let caption = if metric == "scaling_efficiency" { "Speedup as a share of the ideal." } else { "" };
    Some(Card::new("scaling", &definition.label).caption(caption).half().chart(chart(points, definition.unit, curves)))
}

/// An efficiency and its factors, if it has any.
fn with_factors<'a>(points: &Points<'a>, parent: &Definition) -> Option<Card<'a>> {
    let members =
        points.definitions_where(|other| other.name == parent.name || other.parent.as_ref() == Some(&parent.name));
    let has_own_view = ["io", "gpu_counters"].contains(&parent.group.as_str());
    let is_tree = members.len() > 1 && members.iter().all(|member| member.unit == Unit::Efficiency);
    (is_tree && !has_own_view)
        .then(|| fractions(points, "scaling", format!("{} and its factors", parent.label), &members))
}

fn whole_group<'a>(points: &Points<'a>, group: &str, view: &'static str) -> Option<Card<'a>> {
    let is_plotted = |unit| unit == Unit::Efficiency || (unit == Unit::Share && group != "io");
    let members = points.definitions_where(|member| member.group == group && is_plotted(member.unit));
    (!members.is_empty()).then(|| fractions(points, view, format!("{} by size", group_title(group)), &members))
}

fn fractions<'a>(points: &Points<'a>, view: &'static str, title: String, metrics: &[&'a Definition]) -> Card<'a> {
    let curves = metrics.iter().take(MOST_CURVES).map(|metric| points.curve(&metric.name, &metric.label)).collect();
    Card::new(view, title).half().chart(chart(points, Unit::Efficiency, curves))
}

fn chart(points: &Points, unit: Unit, series: Vec<Curve>) -> Chart {
    let are_plain_counts = points.sizes.iter().all(|size| size.configuration == size.processes.to_string());
    Chart::Lines {
        labels: points.sizes.iter().map(|size| name(size.configuration).into()).collect(),
        sizes: points.sizes.iter().map(|size| size.processes.into()).collect(),
        x_title: if are_plain_counts { "Processes" } else { "Configuration" },
        unit,
        log_y: unit == Unit::Ratio,
        series,
    }
}

fn table<'a>(points: &Points<'a>) -> Table<'a> {
    let mut columns = vec![
        Column::text("configuration", "Configuration"),
        Column::number("processes", "Processes", Unit::Count),
        Column::number("repeats", "Repeats", Unit::Count),
        Column::number(IDEAL_SPEEDUP, "Ideal speedup", Unit::Ratio),
    ];
    let metrics = points.definitions_where(|metric| metric.name != IDEAL_SPEEDUP);
    for metric in &metrics {
        columns.push(Column::metric(metric).shown_if(TABULATED.contains(&metric.name.as_str())));
        columns.extend(["min", "max"].map(|end| Column::csv_only(format!("{}_{end}", metric.name))));
    }
    let rows = points.sizes.iter().map(|&size| {
        let own: Vec<_> = metrics.iter().map(|metric| points.at(&metric.name, size)).collect();
        let repeats = own.iter().flatten().map(|point| point.repeats).max();
        let ideal = points.at(IDEAL_SPEEDUP, size).map(|point| point.median);
        let mut cells = row![size.configuration, size.processes, repeats, ideal];
        for point in own {
            cells.extend(row![point.map(|at| at.median), point.map(|at| at.min), point.map(|at| at.max)]);
        }
        cells
    });
    Table::new("scaling", columns, rows).showing(200)
}
