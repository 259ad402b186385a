//! A series' factors, extrapolated to larger runs.

use std::collections::BTreeSet;

use poplake_results::{Definition, Projected, Unit};

use super::scaling_points::Points;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Cell, Column, Table, row};

const CAPTION: &str = "Extrapolation, not measurement: the dashed curves are fitted to the measured points, \
                       and know nothing of limits that appear only in larger runs.";

pub fn card<'a>(points: &Points<'a>, projection: &[Projected]) -> Option<Card<'a>> {
    let metrics = points.definitions_where(|metric| projection.iter().any(|point| point.metric == metric.name));
    if metrics.is_empty() {
        return None;
    }
    let card = Card::new("scaling", "Projection to larger runs").caption(CAPTION);
    Some(card.chart(chart(points, projection, &metrics)).table(table(projection, &metrics)))
}

fn chart<'a>(points: &Points<'a>, projection: &[Projected], metrics: &[&'a Definition]) -> Chart {
    let mut counts = projected_counts(projection);
    counts.extend(points.sizes.iter().map(|size| u64::from(size.processes)));
    let measured = |metric: &'a str, count: u64| {
        let size = points.sizes.iter().find(|size| u64::from(size.processes) == count)?;
        Some(points.at(metric, *size)?.median)
    };
    let curve = |metric: &&'a Definition| Curve {
        projected: counts.iter().map(|&count| fitted(projection, metric, count)).collect(),
        ..Curve::new(&metric.label, counts.iter().map(|&count| measured(&metric.name, count)))
    };
    Chart::Lines {
        labels: counts.iter().map(u64::to_string).collect(),
        sizes: counts.iter().map(|&count| count as f64).collect(),
        x_title: "Processes",
        unit: Unit::Efficiency,
        log_y: false,
        series: metrics.iter().map(curve).collect(),
    }
}

fn table<'a>(projection: &[Projected], metrics: &[&'a Definition]) -> Table<'a> {
    let mut columns = vec![Column::number("processes", "Processes", Unit::Count)];
    columns.extend(metrics.iter().map(|metric| Column::metric(metric)));
    let rows = projected_counts(projection).into_iter().map(|count| {
        let values = metrics.iter().map(|metric| Cell::from(fitted(projection, metric, count)));
        row![count as f64].into_iter().chain(values).collect()
    });
    Table::new("projection", columns, rows)
}

fn projected_counts(projection: &[Projected]) -> BTreeSet<u64> {
    projection.iter().map(|point| point.processes).collect()
}

fn fitted(projection: &[Projected], metric: &Definition, processes: u64) -> Option<f64> {
    Some(projection.iter().find(|point| point.metric == metric.name && point.processes == processes)?.value)
}
