//! The one place where values cross into and out of Polars, whose Arrow is not DataFusion's.

use polars::prelude::*;

use crate::Result;

pub fn reals(name: &str, values: impl Iterator<Item = Option<f64>>) -> Column {
    Float64Chunked::from_iter_options(name.into(), values).into_column()
}

pub fn indices(name: &str, values: impl Iterator<Item = usize>) -> Column {
    UInt32Chunked::from_vec(name.into(), values.map(|value| value as u32).collect()).into_column()
}

pub fn texts<S: AsRef<str>>(name: &str, values: impl Iterator<Item = S>) -> Column {
    StringChunked::from_iter_values(name.into(), values).into_column()
}

pub fn lazy(columns: Vec<Column>) -> Result<LazyFrame> {
    Ok(DataFrame::new_infer_height(columns)?.lazy())
}

/// A numeric or boolean column, in which what is not finite counts as missing.
pub fn read(frame: &DataFrame, name: &str) -> Result<Vec<Option<f64>>> {
    let column = frame.column(name)?.cast(&DataType::Float64)?;
    Ok(column.f64()?.iter().map(|value| value.filter(|value| value.is_finite())).collect())
}

pub fn read_indices(frame: &DataFrame, name: &str) -> Result<Vec<usize>> {
    Ok(read(frame, name)?.into_iter().map(|index| index.unwrap_or(0.0) as usize).collect())
}

pub fn read_texts(frame: &DataFrame, name: &str) -> Result<Vec<String>> {
    Ok(frame.column(name)?.str()?.iter().map(|text| text.unwrap_or_default().to_owned()).collect())
}

/// The median, least and largest `value` of each `group`, and how many there are; ordered by group.
pub struct Spread {
    pub group: usize,
    pub count: usize,
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

pub fn spreads(values: impl Iterator<Item = (usize, f64)>) -> Result<Vec<Spread>> {
    let (groups, values): (Vec<_>, Vec<_>) = values.unzip();
    let value = || col("value");
    let frame = lazy(vec![indices("group", groups.into_iter()), reals("value", values.into_iter().map(Some))])?
        .group_by([col("group")])
        .agg([
            len().alias("count"),
            value().median().alias("median"),
            value().min().alias("min"),
            value().max().alias("max"),
        ])
        .collect()?;
    let groups = read_indices(&frame, "group")?;
    let counts = read_indices(&frame, "count")?;
    let medians = read(&frame, "median")?;
    let least = read(&frame, "min")?;
    let most = read(&frame, "max")?;
    let spread = |row: usize| {
        Some(Spread {
            group: groups[row],
            count: counts[row],
            median: medians[row]?,
            min: least[row]?,
            max: most[row]?,
        })
    };
    let mut spreads: Vec<_> = (0..groups.len()).filter_map(spread).collect();
    spreads.sort_unstable_by_key(|spread| spread.group);
    Ok(spreads)
}
