//! Paints the cells of the thread-by-time overview: bins with what fills most of them, or single intervals.

use std::collections::HashMap;

use arrow::array::RecordBatch;
use poplake_model::Interner;
use poplake_model::grid::Grid;
use poplake_results::{Band, Layer, LegendEntry, Timeline};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::placement::{Placement, Thread};
use crate::Result;

const MOST_EXACT_INTERVALS: usize = 30_000;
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

/// The same from rows whose bins are single intervals, numbered by their starts. Every edge of one is an edge of all.
pub fn trace(batches: &[RecordBatch], placement: &Placement) -> Result<HashMap<String, Timeline>> {
    let mut rows: Vec<Row> = Vec::new();
    for batch in batches {
        rows.extend(serde_arrow::from_record_batch::<Vec<Row>>(batch)?);
    }
    rows.sort_unstable_by_key(|row| (row.run_id, row.lane, row.bin));
    let timeline = |rows: &[Row]| {
        let run_id = rows[0].run_id;
        let cut = &placement.cuts.0[run_id];
        let mut edges_ns: Vec<i64> = rows.iter().flat_map(Row::edges_ns).chain([cut.from_ns, cut.to_ns]).collect();
        edges_ns.sort_unstable();
        edges_ns.dedup();
        let threads = &placement.threads[run_id];
        let lanes = lane_names(&cut.grid, threads);
        let layers = vec![
            exact_layer("state", rows, &edges_ns, lanes.len(), |row| Some(row.paint(row.state))),
            exact_layer("call", rows, &edges_ns, lanes.len(), Row::call_paint),
            exact_layer("region", rows, &edges_ns, lanes.len(), Row::region_paint),
        ];
        (run_id.to_owned(), Timeline { edges_ns, lanes, threads: threads.len() as u32, layers, profile: Vec::new() })
    };
    // Very regular intervals take next to no room in their file.
    let small = rows.chunk_by(|a, b| a.run_id == b.run_id).filter(|rows| rows.len() <= MOST_EXACT_INTERVALS);
    Ok(small.map(timeline).collect())
}

fn exact_layer<'a>(
    name: &str,
    rows: &[Row<'a>],
    edges_ns: &[i64],
    lanes: usize,
    paint: fn(&Row<'a>) -> Option<Paint<'a>>,
) -> Layer {
    let cell_at = |time_ns: i64| edges_ns.partition_point(|edge| *edge < time_ns) as i32;
    let mut legend = Interner::default();
    let mut runs = vec![Vec::new(); lanes];
    for own in rows.chunk_by(|a, b| a.lane == b.lane) {
        let mut reached = 0;
        for alike in own.chunk_by(|a, b| paint(a) == paint(b) && a.edges_ns()[1] == b.edges_ns()[0]) {
            let Some(paint) = paint(&alike[0]) else { continue };
            let first = cell_at(alike[0].edges_ns()[0]);
            let end = cell_at(alike[alike.len() - 1].edges_ns()[1]);
            let lane = &mut runs[own[0].lane];
            if first > reached {
                lane.extend([-1, first - reached]);
            }
            lane.extend([legend.intern(&paint) as i32, end - first]);
            reached = end;
        }
    }
    Layer { name: name.to_owned(), legend: legend.values().iter().map(Paint::entry).collect(), runs }
}

fn lane_names(grid: &Grid, threads: &[Thread]) -> Vec<String> {
    let in_lanes = threads.iter().filter(|thread| grid.lanes.binary_search(&thread.pair()).is_ok());
    in_lanes.map(|thread| thread.name.clone()).collect()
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

impl Paint<'_> {
    fn entry(&self) -> LegendEntry {
        LegendEntry { name: self.name.to_owned(), kind: self.kind.to_owned() }
    }
}

impl<'a> Row<'a> {
    /// Of a bin that is one interval.
    fn edges_ns(&self) -> [i64; 2] {
        [self.bin as i64, self.bin as i64 + self.ns]
    }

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
        let lanes = lane_names(self.grid, threads);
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
        Layer {
            name: name.to_owned(),
            legend: legend.values().iter().map(Paint::entry).collect(),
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
