//! A series' points, by metric and size.

use std::collections::{HashMap, HashSet};

use poplake_results::{Definition, Point, Series};

use crate::html::chart::Curve;
use crate::outline::distinct;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Size<'a> {
    pub configuration: &'a str,
    pub processes: u32,
}

pub struct Points<'a> {
    /// Of the metrics that have points.
    pub definitions: Vec<&'a Definition>,
    /// In scaling order.
    pub sizes: Vec<Size<'a>>,
    points: HashMap<(&'a str, Size<'a>), &'a Point>,
}

impl<'a> Points<'a> {
    pub fn new(definitions: &'a [Definition], series: &'a Series) -> Self {
        let size = |point: &'a Point| Size { configuration: &point.configuration, processes: point.processes };
        let metrics: HashSet<&str> = series.points.iter().map(|point| point.metric.as_str()).collect();
        Self {
            definitions: definitions.iter().filter(|definition| metrics.contains(definition.name.as_str())).collect(),
            sizes: distinct(series.points.iter().map(size)),
            points: series.points.iter().map(|point| ((point.metric.as_str(), size(point)), point)).collect(),
        }
    }

    pub fn definitions_where(&self, is_wanted: impl Fn(&Definition) -> bool) -> Vec<&'a Definition> {
        self.definitions.iter().copied().filter(|definition| is_wanted(definition)).collect()
    }

    pub fn at(&self, metric: &'a str, size: Size<'a>) -> Option<&'a Point> {
        self.points.get(&(metric, size)).copied()
    }

    /// The medians, with the range of the repeats if there are any.
    pub fn curve(&self, metric: &'a str, label: &str) -> Curve {
        let points: Vec<Option<&Point>> = self.sizes.iter().map(|&size| self.at(metric, size)).collect();
        let values = |pick: fn(&Point) -> f64| points.iter().map(|point| point.map(pick)).collect::<Vec<_>>();
        let mut curve = Curve::new(label, values(|point| point.median));
        if points.iter().flatten().any(|point| point.repeats > 1) {
            curve.low = values(|point| point.min);
            curve.high = values(|point| point.max);
        }
        curve
    }
}
