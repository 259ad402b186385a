//! The data of plots, as `assets/js/types.d.ts` reads them.

use poplake_results::{ChangePoint, LegendEntry, Unit};
use serde::Serialize;

use super::bounded;

/// Plots with the same `zoom` key share one zoom.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Chart {
    /// Over `sizes` on a logarithmic axis if they rise, else evenly spaced.
    Lines {
        labels: Vec<String>,
        sizes: Vec<f64>,
        x_title: &'static str,
        unit: Unit,
        log_y: bool,
        series: Vec<Curve>,
    },
    Columns {
        labels: Vec<String>,
        x_title: &'static str,
        unit: Unit,
        stacked: bool,
        series: Vec<Curve>,
    },
    Timeline {
        zoom: String,
        edges: Vec<i64>,
        lanes: Vec<String>,
        layers: Vec<Layer>,
        /// The edges are those of intervals, and not of bins.
        is_exact: bool,
    },
    Profile {
        zoom: String,
        edges: Vec<i64>,
        series: Vec<Curve>,
    },
    Windows {
        zoom: String,
        span: (i64, i64),
        windows: Vec<(i64, i64)>,
        series: Vec<Curve>,
    },
    /// Cells are sender, receiver, messages and bytes; the ranks are the first of their blocks.
    Matrix {
        ranks: u32,
        block: u32,
        cells: Vec<(u32, u32, i64, f64)>,
    },
    /// Bursts by their instructions and IPC.
    Scatter {
        clouds: Vec<Cloud>,
    },
    /// Cells are a row, the two ends of a range of burst lengths, and the useful time in it.
    Lengths {
        rows: Vec<String>,
        cells: Vec<(usize, i64, i64, i64)>,
    },
    Trends {
        zoom: String,
        times: Vec<String>,
        commits: Vec<String>,
        marks: Vec<Mark>,
        trends: Vec<TrendLine>,
    },
}

#[derive(Default, Serialize)]
pub struct Curve {
    pub name: String,
    pub values: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub low: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub high: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub projected: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ideal: bool,
}

impl Curve {
    pub fn new(name: &str, values: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self { name: bounded::name(name).into(), values: values.into_iter().collect(), ..Self::default() }
    }
}

/// The bursts of one phase, each as its IPC, instructions and length.
#[derive(Serialize)]
pub struct Cloud {
    pub name: String,
    /// The phase's place in its run, which gives it its colour; `None` for the bursts of all others.
    pub place: Option<usize>,
    pub bursts: Vec<(f32, i64, i64)>,
}

#[derive(Serialize)]
pub struct Layer {
    pub name: String,
    pub legend: Vec<LegendEntry>,
    /// One [`encode_lane`] each.
    pub lanes: Vec<String>,
}

/// A point of a history with a story.
#[derive(Serialize)]
pub struct Mark {
    pub point: usize,
    pub labels: Vec<String>,
    pub accepted: bool,
}

/// Single precision halves the size of a long history. `low` and `high` are empty without repeats.
#[derive(Serialize)]
pub struct TrendLine {
    pub name: String,
    pub unit: Unit,
    pub values: Vec<Option<f32>>,
    pub low: Vec<Option<f32>>,
    pub high: Vec<Option<f32>>,
    pub changes: Vec<ChangePoint>,
}

/// (legend index, bins) pairs in a fifth of their JSON: index + 1 in base 26, as letters of which only the last is a
/// capital, then the number of bins unless it is 1.
pub fn encode_lane(pairs: &[i32]) -> String {
    let mut out = String::with_capacity(pairs.len());
    for pair in pairs.chunks_exact(2) {
        let entry = u32::try_from(pair[0]).map_or(0, |index| index + 1);
        push_leading_digits(&mut out, entry / 26);
        out.push(char::from(b'A' + (entry % 26) as u8));
        if pair[1] != 1 {
            out += &pair[1].max(0).to_string();
        }
    }
    out
}

fn push_leading_digits(out: &mut String, number: u32) {
    if number > 0 {
        push_leading_digits(out, number / 26);
        out.push(char::from(b'a' + (number % 26) as u8));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lanes_encode_gaps_lengths_and_large_indices() {
        assert_eq!(super::encode_lane(&[-1, 3, 0, 1, 24, 12, 25, 1, 701, 2]), "A3BZ12bAbbA2");
    }
}
