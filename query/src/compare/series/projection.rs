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
    let fitted: Vec<_> = points
        .iter()
        .filter_map(|point| Some((FITTED.iter().position(|metric| *metric == point.metric)?, point)))
        .collect();
    let sizes = |factor| {
        fitted.iter().filter(|(index, _)| *index == factor).map(|(_, point)| point.processes).collect::<BTreeSet<_>>()
    };
    let (Some(&smallest), Some(&largest)) = (sizes(0).first(), sizes(0).last()) else { return Ok(Vec::new()) };
    if (0..FITTED.len()).any(|factor| sizes(factor).len() < LEAST_SIZES) {
        return Ok(Vec::new());
    }
    let observed = frames::lazy(vec![
        frames::indices("factor", fitted.iter().map(|(index, _)| *index)),
        frames::reals("x", fitted.iter().map(|(_, point)| Some(point.processes.into()))),
        frames::reals("y", fitted.iter().map(|(_, point)| Some(point.median))),
        frames::reals(
            "weight",
            fitted.iter().map(|(_, point)| Some(if point.processes == smallest { FIRST_WEIGHT } else { 1.0 })),
        ),
    ])?;
    // For each serial share the best `top` has a closed form, so least squares is a search along one grid.
    let grid = std::iter::once(0.0).chain((0..=350).map(|step| 10f64.powf(-f64::from(step) / 50.0)));
    let shape = lit(1.0) / (lit(1.0) + col("serial") * (col("x") - lit(1.0)));
    let fits = observed
        .cross_join(frames::lazy(vec![frames::reals("serial", grid.map(Some))])?, None)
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
    let (serial, top) = (frames::read(&fits, "serial")?, frames::read(&fits, "top")?);
    let at = |processes: u64| {
        let factor = |index: usize| Some(top[index]? / (1.0 + serial[index]? * (processes as f64 - 1.0)));
        let (balance, communication, computation) = (factor(0)?, factor(1)?, factor(2)?);
        let values =
            [balance, communication, computation, balance * communication, balance * communication * computation];
        let metrics = FITTED.into_iter().chain(["parallel_efficiency", "global_efficiency"]);
        Some(metrics.zip(values).map(move |(metric, value)| Projected { metric: metric.to_owned(), processes, value }))
    };
    Ok((1..=DOUBLINGS).filter_map(|doubling| at(u64::from(largest) << doubling)).flatten().collect())
}
