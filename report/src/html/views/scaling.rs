//! Plots over the size of the run, and the projection to larger ones.

use std::collections::{BTreeSet, HashMap, HashSet};

use poplake_results::{Definition, Point, Projected, Series, Unit};

use crate::html::bounded::{name, sentence};
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Cell, Column, Table, row};
use crate::naming::group_title;
use crate::outline::Family;
use crate::text::capitalised;

const X_TITLE: &str = "Processes";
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
    let scaling = Scaling::new(definitions, series);
    if scaling.sizes.len() < 2 {
        return Vec::new();
    }
    let mut cards = scaling.overall();
    if let Some(card) = cards.first_mut() {
        card.caption = family.scaling().map(|text| capitalised(&sentence(&text)) + ".").unwrap_or_default();
    }
    cards.extend(scaling.factors());
    cards.extend(scaling.projection(&series.projection));
    cards.push(Card::new("scaling", "Medians by configuration").table(scaling.table()));
    cards
}

/// A configuration and its number of processes.
type Size<'a> = (&'a str, u32);

struct Scaling<'a> {
    /// Of the metrics that have points.
    definitions: Vec<&'a Definition>,
    sizes: Vec<Size<'a>>,
    points: HashMap<(&'a str, Size<'a>), &'a Point>,
}

impl<'a> Scaling<'a> {
    fn new(definitions: &'a [Definition], series: &'a Series) -> Self {
        let size = |point: &'a Point| (point.configuration.as_str(), point.processes);
        let mut seen = HashSet::new();
        let metrics: HashSet<&str> = series.points.iter().map(|point| point.metric.as_str()).collect();
        Self {
            definitions: definitions.iter().filter(|definition| metrics.contains(definition.name.as_str())).collect(),
            sizes: series.points.iter().map(size).filter(|&size| seen.insert(size)).collect(),
            points: series.points.iter().map(|point| ((point.metric.as_str(), size(point)), point)).collect(),
        }
    }

    fn definition(&self, metric: &str) -> Option<&'a Definition> {
        self.definitions.iter().copied().find(|definition| definition.name == metric)
    }

    fn curve(&self, metric: &str, label: &str) -> Curve {
        let points: Vec<Option<&&Point>> = self.sizes.iter().map(|&size| self.points.get(&(metric, size))).collect();
        let part =
            |pick: fn(&Point) -> f64| points.iter().map(|point| point.map(|point| pick(point))).collect::<Vec<_>>();
        let mut curve = Curve::new(label, part(|point| point.median));
        if points.iter().flatten().any(|point| point.repeats > 1) {
            (curve.low, curve.high) = (part(|point| point.min), part(|point| point.max));
        }
        curve
    }

    fn plot(&self, view: &'static str, title: &str, unit: Unit, series: Vec<Curve>) -> Card<'a> {
        let labels = self.sizes.iter().map(|(configuration, _)| name(configuration).into()).collect();
        let sizes = self.sizes.iter().map(|&(_, processes)| processes.into()).collect();
        let x_title =
            if self.sizes.iter().all(|(text, count)| *text == count.to_string()) { X_TITLE } else { "Configuration" };
        let log_y = unit == Unit::Ratio;
        Card::new(view, title).half().chart(Chart::Lines { labels, sizes, x_title, unit, log_y, series })
    }

    fn overall(&self) -> Vec<Card<'a>> {
        let plot = |metric: &str| {
            let definition = self.definition(metric)?;
            let mut series = vec![self.curve(metric, "Measured")];
            match metric {
                "speedup" => series.push(Curve { ideal: true, ..self.curve(IDEAL_SPEEDUP, "Ideal") }),
                "scaling_efficiency" => {
                    series.push(Curve { ideal: true, ..Curve::new("Ideal", vec![Some(1.0); self.sizes.len()]) })
                }
                _ => {}
            }
            let caption = if metric == "scaling_efficiency" { "Speedup as a share of the ideal." } else { "" };
            Some(self.plot("scaling", &definition.label, definition.unit, series).caption(caption))
        };
        ["speedup", "scaling_efficiency", "runtime_ns"].into_iter().filter_map(plot).collect()
    }

    /// A plot for each efficiency that has factors: itself and them.
    fn factors(&self) -> Vec<Card<'a>> {
        let curves = |members: Vec<&Definition>| -> Vec<Curve> {
            members.iter().take(MOST_CURVES).map(|member| self.curve(&member.name, &member.label)).collect()
        };
        let mut cards = Vec::new();
        for &parent in self.definitions.iter().filter(|parent| !["io", "gpu_counters"].contains(&parent.group.as_str()))
        {
            let is_member =
                |other: &&Definition| other.name == parent.name || other.parent.as_ref() == Some(&parent.name);
            let members: Vec<_> = self.definitions.iter().copied().filter(is_member).collect();
            if members.len() > 1 && members.iter().all(|member| member.unit == Unit::Efficiency) {
                cards.push(self.plot(
                    "scaling",
                    &format!("{} and its factors", parent.label),
                    parent.unit,
                    curves(members),
                ));
            }
        }
        for (group, view) in [("io", "io"), ("gpu_counters", "counters"), ("nodes", "scaling")] {
            let is_member = |member: &&Definition| {
                member.group == group
                    && (member.unit == Unit::Efficiency || (member.unit == Unit::Share && group != "io"))
            };
            let members: Vec<_> = self.definitions.iter().copied().filter(is_member).collect();
            if !members.is_empty() {
                cards.push(self.plot(
                    view,
                    &format!("{} by size", group_title(group)),
                    Unit::Efficiency,
                    curves(members),
                ));
            }
        }
        cards
    }

    fn projection(&self, projection: &'a [Projected]) -> Option<Card<'a>> {
        let is_projected = |definition: &&Definition| projection.iter().any(|point| point.metric == definition.name);
        let metrics: Vec<&Definition> = self.definitions.iter().copied().filter(is_projected).collect();
        if metrics.is_empty() {
            return None;
        }
        let projected: BTreeSet<u64> = projection.iter().map(|point| point.processes).collect();
        let counts: BTreeSet<u64> =
            self.sizes.iter().map(|&(_, count)| count.into()).chain(projected.clone()).collect();
        let fitted = |metric: &str, count: u64| {
            projection.iter().find(|point| point.metric == metric && point.processes == count).map(|point| point.value)
        };
        let measured = |metric: &str, count: u64| {
            let &size = self.sizes.iter().find(|size| u64::from(size.1) == count)?;
            self.points.get(&(metric, size)).map(|point| point.median)
        };
        let curve = |definition: &&Definition| Curve {
            projected: counts.iter().map(|&count| fitted(&definition.name, count)).collect(),
            ..Curve::new(&definition.label, counts.iter().map(|&count| measured(&definition.name, count)))
        };
        let chart = Chart::Lines {
            labels: counts.iter().map(u64::to_string).collect(),
            sizes: counts.iter().map(|&count| count as f64).collect(),
            x_title: X_TITLE,
            unit: Unit::Efficiency,
            log_y: false,
            series: metrics.iter().map(curve).collect(),
        };
        let mut columns = vec![Column::number("processes", X_TITLE, Unit::Count)];
        columns.extend(metrics.iter().map(|definition| Column::metric(definition)));
        let rows = projected.iter().map(|&count| {
            let values = metrics.iter().map(|definition| Cell::from(fitted(&definition.name, count)));
            row![count as f64].into_iter().chain(values).collect()
        });
        let caption = "Extrapolation, not measurement: the dashed curves are fitted to the measured points, \
                       and know nothing of limits that appear only in larger runs.";
        let table = Table::new("projection", columns, rows);
        Some(Card::new("scaling", "Projection to larger runs").caption(caption).chart(chart).table(table))
    }

    fn table(&self) -> Table<'a> {
        let mut columns = vec![
            Column::text("configuration", "Configuration"),
            Column::number("processes", X_TITLE, Unit::Count),
            Column::number("repeats", "Repeats", Unit::Count),
            Column::number(IDEAL_SPEEDUP, "Ideal speedup", Unit::Ratio),
        ];
        let definitions: Vec<_> =
            self.definitions.iter().filter(|definition| definition.name != IDEAL_SPEEDUP).collect();
        for definition in &definitions {
            columns.push(Column::metric(definition).shown_if(TABULATED.contains(&definition.name.as_str())));
            columns.extend(["min", "max"].map(|end| Column::csv_only(format!("{}_{end}", definition.name))));
        }
        let rows = self.sizes.iter().map(|&size| {
            let points: Vec<_> =
                definitions.iter().map(|metric| self.points.get(&(metric.name.as_str(), size))).collect();
            let repeats = points.iter().flatten().map(|point| point.repeats).max();
            let ideal = self.points.get(&(IDEAL_SPEEDUP, size)).map(|point| point.median);
            let mut cells = row![size.0, size.1, repeats, ideal];
            for point in points {
                cells.extend(row![point.map(|at| at.median), point.map(|at| at.min), point.map(|at| at.max)]);
            }
            cells
        });
        Table::new("scaling", columns, rows).showing(200)
    }
}
