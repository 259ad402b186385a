//! Where in the code the time goes: by region, call and function.

use poplake_results::{CallProfile, Definition, Detail, Hotspot, RankedHint, RegionResult, Unit};

use super::measures::metric_cells;
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::table::{Cell, Column, Table, row};
use crate::outline::{Outline, distinct};
use crate::text::capitalised;

/// How many of each kind a run's detail keeps.
const KEPT_CALLS: usize = 30;
const KEPT_REGIONS: usize = 50;
const KEPT_HOTSPOTS: usize = 50;

pub fn cards<'a>(definitions: &'a [Definition], detail: &'a Detail) -> Vec<Card<'a>> {
    let mut cards = vec![regions(definitions, &detail.regions)];
    cards.extend(calls(&detail.calls));
    cards.push(hints(&detail.hints));
    cards.extend(hotspots(&detail.hotspots));
    cards
}

/// A table that has as many rows as are kept may have lost some.
fn kept(rows: usize, most: usize, holder: &str) -> Option<String> {
    (rows >= most).then(|| format!("Only the {most} costliest are kept here; {holder} has all."))
}

fn regions<'a>(definitions: &'a [Definition], regions: &'a [RegionResult]) -> Card<'a> {
    let outline = Outline::of_measures(definitions, regions.iter().flat_map(|region| &region.metrics));
    let mut metrics = outline.definitions().to_vec();
    metrics.sort_by_key(|definition| definition.name != "runtime_ns");
    let has_parallel = metrics.iter().any(|definition| definition.name == "parallel_efficiency");
    let on_page = |definition: &Definition| match definition.name.as_str() {
        "runtime_ns" | "ipc" | "device_parallel_efficiency" | "omp_parallel_efficiency" => true,
        // Within one run it equals the parallel efficiency.
        "global_efficiency" => !has_parallel,
        _ => definition.group == "application",
    };
    let mut columns =
        vec![Column::code("region", "Region"), Column::number("lost_ns", "Time lost", Unit::Ns).with_bars()];
    columns.extend(metrics.iter().map(|definition| Column::metric(definition).shown_if(on_page(definition))));
    let rows = regions.iter().map(|region| {
        row![&region.name, Cell::Number(region.lost_ns)]
            .into_iter()
            .chain(metric_cells(&region.metrics, &metrics))
            .collect()
    });
    Card::new("regions", "Efficiency by region")
        .caption("Time lost is the region's runtime less its mean useful time.")
        .omission(kept(regions.len(), KEPT_REGIONS, "`poplake regions`"))
        .table(Table::new("regions", columns, rows))
}

fn calls(calls: &[CallProfile]) -> Vec<Card<'_>> {
    let mut sorted: Vec<&CallProfile> = calls.iter().collect();
    sorted.sort_by_key(|call| std::cmp::Reverse(call.total_ns));
    let card = |kind: &str| {
        let columns = vec![
            Column::csv_only("kind"),
            Column::code("name", "Name"),
            Column::number("total_ns", "Total time", Unit::Ns).with_bars(),
            Column::number("calls", "Calls", Unit::Count),
            Column::number("mean_ns", "Mean", Unit::Ns),
            Column::number("max_ns", "Longest", Unit::Ns),
        ];
        let rows = (sorted.iter().filter(|call| call.kind == kind))
            .map(|call| row![&call.kind, &call.name, call.total_ns, call.calls, call.mean_ns, call.max_ns]);
        let table = Table::new("calls", columns, rows).showing(KEPT_CALLS);
        Card::new("calls", call_title(kind))
            .keyed(if kind == "transfer" { "transfers" } else { "calls" })
            .omission(kept(table.rows.len(), KEPT_CALLS, "the SQL table calls"))
            .table(table)
    };
    let mut kinds = distinct(sorted.iter().map(|call| call.kind.as_str()));
    kinds.sort_by_key(|&kind| kind != "mpi");
    kinds.into_iter().map(card).collect()
}

fn call_title(kind: &str) -> String {
    match kind {
        "mpi" => "MPI calls".into(),
        "mpi_io" => "MPI-IO calls".into(),
        "posix_io" => "POSIX I/O calls".into(),
        "flush" => "Flushes of the trace buffer".into(),
        "openmp" => "OpenMP calls".into(),
        "pthread" => "Pthread calls".into(),
        "ompss" => "OmpSs calls".into(),
        "gpu_api" => "GPU runtime calls on the host".into(),
        "kernel" => "GPU kernels".into(),
        "transfer" => "GPU transfers".into(),
        other => capitalised(&name(other).replace('_', " ")) + " calls",
    }
}

fn hotspots(hotspots: &[Hotspot]) -> Vec<Card<'_>> {
    let card = |kind: &str| {
        let columns = vec![
            Column::csv_only("kind"),
            Column::code("name", "Name"),
            Column::number("total_ns", "Time over all threads", Unit::Ns).with_bars(),
            Column::number("share", "Share", Unit::Share),
            Column::number("max_ns", "Busiest thread", Unit::Ns),
            Column::text("module", "Module"),
            Column::code("source", "Source"),
        ];
        let rows = hotspots.iter().filter(|spot| spot.kind == kind).map(|spot| {
            row![
                &spot.kind,
                &spot.name,
                spot.total_ns,
                spot.share,
                spot.max_ns,
                spot.module.as_ref(),
                spot.source.as_ref()
            ]
        });
        let table = Table::new("hotspots", columns, rows).showing(KEPT_HOTSPOTS);
        Card::new("hotspots", capitalised(&name(kind)) + "s")
            .omission(kept(table.rows.len(), KEPT_HOTSPOTS, "the lake"))
            .table(table)
    };
    distinct(hotspots.iter().map(|spot| spot.kind.as_str())).into_iter().map(card).collect()
}

fn hints(hints: &[RankedHint]) -> Card<'_> {
    let columns = vec![
        Column::code("target", "Where"),
        Column::code("source", "Source"),
        Column::text("change", "Change"),
        Column::number("saving", "Runtime saved", Unit::Share).with_bars(),
        Column::number("speedup", "Speedup there", Unit::Ratio),
        Column::number("vectorisation_ratio", "Vectorised", Unit::Share),
        Column::number("vectorisation_efficiency", "Vector width used", Unit::Share),
    ];
    let rows = hints.iter().map(|hint| {
        let mut cells = row![&hint.target, hint.source.as_ref(), &hint.change, hint.saving, hint.speedup];
        cells.extend(row![hint.vectorisation_ratio, hint.vectorisation_efficiency]);
        cells
    });
    Card::new("hotspots", "Changes that would pay most")
        .caption("The speedups are the profiler's predictions, not measurements.")
        .table(Table::new("hints", columns, rows).showing(12))
}
