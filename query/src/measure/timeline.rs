//! Picks what fills most of each cell of the thread-by-time overview.

use std::collections::HashMap;

use arrow::array::RecordBatch;
use poplake_model::Interner;
use poplake_model::grid::Grid;
use poplake_results::{Band, Layer, LegendEntry, Timeline};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::placement::{Placement, Thread};
use crate::Result;

const USEFUL: &str = "Useful";
const ACTIVITIES: [&str; 9] = [USEFUL, "MPI", "I/O", "Flush", "Threading", "GPU calls", "Transfer", "Other", "Idle"];

/// Takes the rows of `_lane_activity`, and gives a timeline by run id.
pub fn draw(batches: &[RecordBatch], placement: &Placement) -> Result<HashMap<String, Timeline>> {
    let mut canvases = FxHashMap::<&str, Canvas>::default();
    for batch in batches {
        for row in serde_arrow::from_record_batch::<Vec<Row>>(batch)? {
            canvases.entry(row.run_id).or_insert_with(|| Canvas::new(&placement.cuts.0[row.run_id].grid)).add(&row);
        }
    }
    let timelines = canvases.into_iter();
    Ok(timelines.map(|(run_id, canvas)| (run_id.to_owned(), canvas.finish(&placement.threads[run_id]))).collect())
}

/// Some of one lane's time in one bin.
#[derive(Deserialize)]
struct Row<'a> {
    run_id: &'a str,
    lane: usize,
    bin: usize,
    state: &'a str,
    activity: &'a str,
    call: Option<&'a str>,
    call_kind: Option<&'a str>,
    region: Option<&'a str>,
    ns: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Paint<'a> {
    name: &'a str,
    kind: &'a str,
}

impl<'a> Row<'a> {
    fn paint(&self, name: &'a str) -> Paint<'a> {
        Paint { name, kind: self.activity }
    }

    fn region_paint(&self) -> Option<Paint<'a>> {
        Some(Paint { name: self.region?, kind: "region" })
    }

    fn call_paint(&self) -> Option<Paint<'a>> {
        let call = self.call.map(|name| self.paint(name));
        if self.activity != USEFUL {
            return call;
        }
        // In useful time a user function says more than the parallel function around it.
        let region = self.region_paint().filter(|_| self.call_kind != Some("kernel"));
        region.or(call).or(Some(self.paint(USEFUL)))
    }
}

struct Canvas<'a> {
    grid: &'a Grid,
    bins: usize,
    states: Strokes<'a>,
    calls: Strokes<'a>,
    regions: Strokes<'a>,
    /// For each of the activities, its time in each bin.
    profile: [Vec<i64>; ACTIVITIES.len()],
}

impl<'a> Canvas<'a> {
    fn new(grid: &'a Grid) -> Self {
        let bins = grid.edges.len() - 1;
        Self {
            grid,
            bins,
            states: Strokes::default(),
            calls: Strokes::default(),
            regions: Strokes::default(),
            profile: std::array::from_fn(|_| vec![0; bins]),
        }
    }

    fn add(&mut self, row: &Row<'a>) {
        let cell = row.lane * self.bins + row.bin;
        self.states.add(cell, Some(row.paint(row.state)), row.ns);
        self.calls.add(cell, row.call_paint(), row.ns);
        self.regions.add(cell, row.region_paint(), row.ns);
        let activity = ACTIVITIES.iter().position(|known| *known == row.activity).unwrap_or(0);
        self.profile[activity][row.bin] += row.ns;
    }

    fn finish(self, threads: &[Thread]) -> Timeline {
        let in_lanes = threads.iter().filter(|thread| self.grid.lanes.binary_search(&thread.pair()).is_ok());
        let lanes: Vec<String> = in_lanes.map(|thread| thread.name.clone()).collect();
        let profile = self.bands(lanes.len());
        let layers = [("state", self.states), ("call", self.calls), ("region", self.regions)]
            .into_iter()
            .map(|(name, strokes)| strokes.into_layer(name, lanes.len(), self.bins))
            .filter(|layer| !layer.legend.is_empty())
            .collect();
        Timeline { edges_ns: self.grid.edges.clone(), lanes, threads: threads.len() as u32, layers, profile }
    }

    fn bands(&self, lanes: usize) -> Vec<Band> {
        let share = |(ns, edges): (&i64, &[i64])| {
            let all_lanes_ns = (edges[1] - edges[0]).max(1) as f64 * lanes as f64;
            let thousandths = (*ns as f64 / all_lanes_ns * 1e3).round();
            thousandths as f32 / 1e3
        };
        let present = ACTIVITIES.iter().zip(&self.profile).filter(|(_, times)| times.iter().any(|ns| *ns > 0));
        present
            .map(|(activity, times)| Band {
                activity: (*activity).to_owned(),
                shares: times.iter().zip(self.grid.edges.windows(2)).map(share).collect(),
            })
            .collect()
    }
}

/// Everything that claims a part of a cell in one layer.
#[derive(Default)]
struct Strokes<'a> {
    paints: Interner<Paint<'a>>,
    strokes: Vec<Stroke>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stroke {
    cell: usize,
    /// `None` paints nothing.
    paint: Option<u32>,
    ns: i64,
}

impl<'a> Strokes<'a> {
    fn add(&mut self, cell: usize, paint: Option<Paint<'a>>, ns: i64) {
        let paint = paint.map(|paint| self.paints.intern(&paint));
        self.strokes.push(Stroke { cell, paint, ns });
    }

    fn into_layer(mut self, name: &str, lanes: usize, bins: usize) -> Layer {
        self.strokes.sort_unstable();
        let mut legend = Interner::default();
        let mut cells = vec![-1; lanes * bins];
        for strokes in self.strokes.chunk_by(|a, b| a.cell == b.cell) {
            if let Some(paint) = self.longest(strokes) {
                cells[strokes[0].cell] = legend.intern(&paint) as i32;
            }
        }
        let entry = |paint: &Paint| LegendEntry { name: paint.name.to_owned(), kind: paint.kind.to_owned() };
        Layer {
            name: name.to_owned(),
            legend: legend.values().iter().map(entry).collect(),
            runs: cells.chunks(bins).map(run_lengths).collect(),
        }
    }

    /// The paint with the most time among one cell's sorted strokes.
    fn longest(&self, strokes: &[Stroke]) -> Option<Paint<'a>> {
        let total = |same: &[Stroke]| {
            let ns: i64 = same.iter().map(|stroke| stroke.ns).sum();
            (ns, same[0].paint.map(|paint| self.paints[paint]))
        };
        strokes.chunk_by(|a, b| a.paint == b.paint).map(total).max()?.1
    }
}

/// (value, count) pairs in a row.
fn run_lengths(lane: &[i32]) -> Vec<i32> {
    lane.chunk_by(|a, b| a == b).flat_map(|run| [run[0], run.len() as i32]).collect()
}
