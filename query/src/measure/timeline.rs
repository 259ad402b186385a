//! Picks what fills most of each cell of the thread-by-time overview.

use std::collections::HashMap;

use arrow::array::RecordBatch;
use poplake_model::Interner;
use poplake_results::{Band, Layer, LegendEntry, Timeline};

use super::scope::Resolved;
use crate::Result;
use crate::engine::rows::{self, cell};

const LAYERS: [&str; 3] = ["state", "call", "region"];
const ACTIVITIES: [&str; 9] = ["Useful", "MPI", "I/O", "Flush", "Threading", "GPU calls", "Transfer", "Other", "Idle"];

/// A (name, kind) pair.
type Paint<'a> = (&'a str, &'a str);

#[derive(Default)]
struct Canvas<'a> {
    paints: [Interner<Paint<'a>>; 3],
    /// Per layer, (cell, paint, time) triples. `None` paints nothing.
    strokes: [Vec<(usize, Option<u32>, i64)>; 3],
    /// By activity and bin.
    profile: Vec<i64>,
}

pub fn draw(batches: &[RecordBatch], scope: &Resolved) -> Result<HashMap<String, Timeline>> {
    let text = |batch| {
        ["run_id", "state", "activity", "call", "call_kind", "region_path"]
            .iter()
            .map(|name| rows::texts(batch, name))
            .collect::<Result<Vec<_>>>()
    };
    let texts = batches.iter().map(text).collect::<Result<Vec<_>>>()?;
    let mut canvases = rustc_hash::FxHashMap::<&str, Canvas>::default();
    for (batch, texts) in batches.iter().zip(&texts) {
        let [lanes, bins, times] = rows::all_integers(batch, ["lane", "bin", "ns"])?;
        for row in 0..batch.num_rows() {
            let [run_id, state, activity, call, call_kind, path] =
                std::array::from_fn(|index| cell(&texts[index], row));
            let (run_id, activity) = (run_id.unwrap_or_default(), activity.unwrap_or_default());
            let (bin_count, canvas) = (scope.cuts.0[run_id].grid.edges.len() - 1, canvases.entry(run_id).or_default());
            let (bin, ns) = (bins.value(row) as usize, times.value(row));
            let region = path.and_then(|path| path.rsplit('\n').next()).map(|name| (name, "region"));
            // In useful time a user function says more than the parallel function around it.
            let runtime_call = call.map(|name| (name, activity));
            let call = if activity == "Useful" && call_kind != Some("kernel") {
                region.or(runtime_call)
            } else {
                runtime_call
            };
            let useful = (activity == "Useful").then_some(("Useful", activity));
            for (layer, paint) in [state.map(|name| (name, activity)), call.or(useful), region].into_iter().enumerate()
            {
                let paint = paint.map(|paint| canvas.paints[layer].intern(&paint));
                canvas.strokes[layer].push((lanes.value(row) as usize * bin_count + bin, paint, ns));
            }
            canvas.profile.resize(ACTIVITIES.len() * bin_count, 0);
            canvas.profile[ACTIVITIES.iter().position(|known| *known == activity).unwrap_or(0) * bin_count + bin] += ns;
        }
    }
    let finish = |(run_id, canvas): (&str, Canvas)| {
        let (edges, (lanes, threads)) = (&scope.cuts.0[run_id].grid.edges, &scope.lanes[run_id]);
        let bins = edges.len() - 1;
        let band = |(activity, times): (&&str, &[i64])| {
            let share = |(ns, edges): (&i64, &[i64])| {
                (*ns as f64 / ((edges[1] - edges[0]).max(1) as f64 * lanes.len() as f64) * 1e3).round() as f32 / 1e3
            };
            times.iter().any(|ns| *ns > 0).then(|| Band {
                activity: (*activity).to_owned(),
                shares: times.iter().zip(edges.windows(2)).map(share).collect(),
            })
        };
        let profile = ACTIVITIES.iter().zip(canvas.profile.chunks(bins)).filter_map(band).collect();
        let layers = LAYERS
            .iter()
            .zip(canvas.paints)
            .zip(canvas.strokes)
            .map(|((name, paints), strokes)| layer(name, &paints, strokes, lanes.len(), bins));
        let layers = layers.filter(|layer| !layer.legend.is_empty()).collect();
        (
            run_id.to_owned(),
            Timeline { edges_ns: edges.clone(), lanes: lanes.clone(), threads: *threads as u32, layers, profile },
        )
    };
    Ok(canvases.into_iter().map(finish).collect())
}

fn layer(
    name: &str,
    paints: &Interner<Paint>,
    mut strokes: Vec<(usize, Option<u32>, i64)>,
    lanes: usize,
    bins: usize,
) -> Layer {
    strokes.sort_unstable();
    let mut legend = Interner::default();
    let mut cells = vec![-1; lanes * bins];
    for cell in strokes.chunk_by(|a, b| a.0 == b.0) {
        let totals = cell
            .chunk_by(|a, b| a.1 == b.1)
            .map(|same| (same.iter().map(|stroke| stroke.2).sum::<i64>(), same[0].1.map(|paint| paints[paint])));
        if let Some((_, Some(paint))) = totals.max() {
            cells[cell[0].0] = legend.intern(&paint) as i32;
        }
    }
    let encode = |lane: &[i32]| lane.chunk_by(|a, b| a == b).flat_map(|run| [run[0], run.len() as i32]).collect();
    let legend = legend
        .values()
        .iter()
        .map(|(name, kind)| LegendEntry { name: (*name).to_owned(), kind: (*kind).to_owned() })
        .collect();
    Layer { name: name.to_owned(), legend, runs: cells.chunks(bins).map(encode).collect() }
}
