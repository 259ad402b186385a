//! Extrapolates the factors to larger counts with Amdahl's law: factor(x) = top / (1 + serial x (x - 1)).

use std::collections::BTreeSet;

use polars::prelude::*;
use poplake_results::{Point, Projected};

use crate::Result;
use crate::compare::frames;

const FITTED: [&str; 3] = ["load_balance", "communication_efficiency", "computation_scalability"];
const LEAST_SIZES: usize = 3;
const DOUBLINGS: u32 = 4;
/// The smallest run is trusted ten times as much as the others, as BasicAnalysis did.
const FIRST_WEIGHT: f64 = 100.0;

pub fn project(points: &[Point]) -> Result<Vec<Projected>> {
    let sizes = FITTED.map(|metric| {
        points.iter().filter(|point| point.metric == metric).map(|point| point.processes).collect::<BTreeSet<_>>()
    });
    let has_enough = sizes.iter().all(|sizes| sizes.len() >= LEAST_SIZES);
    let Some((&smallest, &largest)) = sizes[0].first().zip(sizes[0].last()).filter(|_| has_enough) else {
        return Ok(Vec::new());
    };
    let [balance, communication, computation] = fit(points, smallest)?[..] else { return Ok(Vec::new()) };

    let mut projected = Vec::new();
    for processes in (1..=DOUBLINGS).map(|doubling| u64::from(largest) << doubling) {
        let parallel = balance.at(processes) * communication.at(processes);
        let factors = [
            ("load_balance", balance.at(processes)),
            ("communication_efficiency", communication.at(processes)),
            ("computation_scalability", computation.at(processes)),
            ("parallel_efficiency", parallel),
            ("global_efficiency", parallel * computation.at(processes)),
        ];
        projected.extend(factors.map(|(metric, value)| Projected { metric: metric.to_owned(), processes, value }));
    }
    Ok(projected)
}

#[derive(Clone, Copy)]
struct Curve {
    top: f64,
    serial: f64,
}

impl Curve {
    fn at(self, processes: u64) -> f64 {
        self.top / (1.0 + self.serial * (processes as f64 - 1.0))
    }
}

/// The curves of the fitted factors, in their order, without any that is not finite.
///
/// For each serial share the best `top` has a closed form, so least squares is a search along one grid.
fn fit(points: &[Point], smallest: u32) -> Result<Vec<Curve>> {
    let serial_shares = std::iter::once(0.0).chain((0..=350).map(|step| 10f64.powf(-f64::from(step) / 50.0)));
    let shape = lit(1.0) / (lit(1.0) + col("serial") * (col("x") - lit(1.0)));
    let fits = observations(points, smallest)?
        .cross_join(frames::lazy(vec![frames::reals("serial", serial_shares.map(Some))])?, None)
        .group_by([col("factor"), col("serial")])
        .agg([
            (col("weight") * col("y") * shape.clone()).sum().alias("along"),
            (col("weight") * shape.clone() * shape).sum().alias("norm"),
        ])
        .with_columns([
            (col("along") / col("norm")).alias("top"),
            (col("along") * col("along") / col("norm")).alias("explained"),
        ])
        .sort(["explained"], SortMultipleOptions::default())
        .group_by([col("factor")])
        .agg([col("serial").last(), col("top").last()])
        .sort(["factor"], SortMultipleOptions::default())
        .collect()?;
    let curves = frames::read(&fits, "top")?.into_iter().zip(frames::read(&fits, "serial")?);
    Ok(curves.filter_map(|(top, serial)| Some(Curve { top: top?, serial: serial? })).collect())
}

fn observations(points: &[Point], smallest: u32) -> Result<LazyFrame> {
    let factor_of = |point: &Point| FITTED.iter().position(|metric| *metric == point.metric);
    let fitted = points.iter().filter(|point| factor_of(point).is_some());
    let weight = |point: &Point| if point.processes == smallest { FIRST_WEIGHT } else { 1.0 };
    frames::lazy(vec![
        frames::indices("factor", points.iter().filter_map(factor_of)),
        frames::reals("x", fitted.clone().map(|point| Some(point.processes.into()))),
        frames::reals("y", fitted.clone().map(|point| Some(point.median))),
        frames::reals("weight", fitted.map(|point| Some(weight(point)))),
    ])
}
