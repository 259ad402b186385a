//! Where the time goes: by thread, burst length, region, call and function.

use poplake_results::{
    BurstBin, CallProfile, Definition, Detail, Hotspot, RankedHint, RegionResult, RunSummary, Unit, Usage,
};

use super::threads::{naming_note, thread_name};
use super::{distinct, metric_cells};
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::name;
use crate::html::table::{Cell, Column, Table, row};
use crate::number::duration;
use crate::outline::Outline;
use crate::text::capitalised;

/// From the bottom of a stack to its top.
const ACTIVITIES: [&str; 9] = ["Useful", "MPI", "I/O", "Flush", "Threading", "GPU calls", "Transfer", "Other", "Idle"];

pub fn cards<'a>(definitions: &'a [Definition], run: &RunSummary, detail: &'a Detail) -> Vec<Card<'a>> {
    let mut cards = vec![usage(run, &detail.usage), bursts(&detail.bursts), regions(definitions, &detail.regions)];
    cards.extend(calls(&detail.calls));
    cards.push(hints(&detail.hints));
    cards.extend(hotspots(&detail.hotspots));
    cards
}

fn usage<'a>(run: &RunSummary, usage: &'a [Usage]) -> Card<'a> {
    let threads = by_thread(usage);
    let mut activities = distinct(usage.iter().map(|entry| entry.activity.as_str()));
    activities.sort_by_key(|activity| ACTIVITIES.iter().position(|known| known == activity).unwrap_or(usize::MAX));
    let time =
        |thread: &[&Usage], activity: &str| Some(thread.iter().find(|entry| entry.activity == activity)?.time_ns);
    let curve = |activity: &&str| Curve::new(activity, threads.iter().map(|thread| time(thread, activity)));
    let chart = Chart::Columns {
        labels: threads.iter().map(|thread| name(&thread_name(run, &thread[0].threads)).into()).collect(),
        x_title: "Thread",
        unit: Unit::Ns,
        stacked: true,
        series: activities.iter().map(curve).collect(),
    };
    let key = |activity: &str| format!("{}_ns", activity.to_lowercase().replace('/', "").replace(' ', "_"));
    let mut columns = vec![Column::text("threads", "Thread")];
    columns.extend(activities.iter().map(|activity| Column::number(key(activity), activity, Unit::Ns)));
    let rows = threads.iter().map(|thread| {
        let times = activities.iter().map(|activity| time(thread, activity).into());
        [Cell::Text(thread_name(run, &thread[0].threads))].into_iter().chain(times).collect()
    });
    let grouping = if run.processes > 128 { "Each column is the mean of neighbouring threads." } else { "" };
    Card::new("usage", "Time by thread and activity")
        .caption(format!("{grouping}{}", naming_note(run)).trim())
        .chart(chart)
        .table(Table::new("usage", columns, rows).showing(128))
}

/// Names do not identify a thread: the streams of different ranks often share one.
fn by_thread(usage: &[Usage]) -> Vec<Vec<&Usage>> {
    let mut threads: Vec<Vec<&Usage>> = Vec::new();
    for entry in usage {
        let continues = |known: &&Usage| known.threads == entry.threads && known.activity != entry.activity;
        match threads.last_mut() {
            Some(thread) if thread.iter().all(continues) => thread.push(entry),
            _ => threads.push(vec![entry]),
        }
    }
    threads
}

/// Every power of two from the least to the largest of `starts`, so that a histogram shows its gaps.
pub fn doublings(starts: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut starts: Vec<i64> = starts.collect();
    let (least, largest) = (starts.iter().copied().filter(|&start| start > 0).min(), starts.iter().copied().max());
    starts
        .extend(std::iter::successors(least, |start| start.checked_mul(2)).take_while(|&start| Some(start) < largest));
    starts.sort_unstable();
    starts.dedup();
    starts
}

fn bursts(bins: &[BurstBin]) -> Card<'_> {
    let starts = doublings(bins.iter().map(|bin| bin.min_ns));
    let total = |start: &i64| bins.iter().find(|bin| bin.min_ns == *start).map(|bin| bin.total_ns as f64);
    let chart = Chart::Columns {
        labels: starts.iter().map(|&start| duration(start as f64)).collect(),
        x_title: "Burst length, up to twice this",
        unit: Unit::Ns,
        stacked: true,
        series: vec![Curve::new("Useful", starts.iter().map(total))],
    };
    let columns = vec![
        Column::number("min_ns", "Length from", Unit::Ns),
        Column::number("bursts", "Bursts", Unit::Count).with_bars(),
        Column::number("total_ns", "Useful time", Unit::Ns).with_bars(),
    ];
    Card::new("usage", "Useful time by burst length")
        .caption("A burst is computation between two calls. Time in bursts of a few microseconds is too fine-grained to scale.")
        .chart(chart)
        .table(Table::new("bursts", columns, bins.iter().map(|bin| row![bin.min_ns, bin.bursts, bin.total_ns])).showing(64))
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
        vec![Column::text("region", "Region"), Column::number("lost_ns", "Time lost", Unit::Ns).with_bars()];
    columns.extend(metrics.iter().map(|definition| Column::metric(definition).shown_if(on_page(definition))));
    let rows = regions.iter().map(|region| {
        row![&region.name, Cell::Number(region.lost_ns)]
            .into_iter()
            .chain(metric_cells(&region.metrics, &metrics))
            .collect()
    });
    Card::new("regions", "Efficiency by region")
        .caption("Time lost is the region's runtime less its mean useful time.")
        .table(Table::new("regions", columns, rows))
}

fn calls(calls: &[CallProfile]) -> Vec<Card<'_>> {
    let mut sorted: Vec<&CallProfile> = calls.iter().collect();
    sorted.sort_by_key(|call| std::cmp::Reverse(call.total_ns));
    let card = |kind: &str| {
        let columns = vec![
            Column::csv_only("kind"),
            Column::text("name", "Name"),
            Column::number("total_ns", "Total time", Unit::Ns).with_bars(),
            Column::number("calls", "Calls", Unit::Count),
            Column::number("mean_ns", "Mean", Unit::Ns),
            Column::number("max_ns", "Longest", Unit::Ns),
        ];
        let rows = (sorted.iter().filter(|call| call.kind == kind))
            .map(|call| row![&call.kind, &call.name, call.total_ns, call.calls, call.mean_ns, call.max_ns]);
        Card::new("calls", call_title(kind)).table(Table::new("calls", columns, rows).showing(30))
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
            Column::text("name", "Name"),
            Column::number("total_ns", "Time over all threads", Unit::Ns).with_bars(),
            Column::number("share", "Share", Unit::Share),
            Column::number("max_ns", "Busiest thread", Unit::Ns),
            Column::text("module", "Module"),
            Column::text("source", "Source"),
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
        Card::new("hotspots", capitalised(&name(kind)) + "s").table(Table::new("hotspots", columns, rows).showing(30))
    };
    distinct(hotspots.iter().map(|spot| spot.kind.as_str())).into_iter().map(card).collect()
}

fn hints(hints: &[RankedHint]) -> Card<'_> {
    let columns = vec![
        Column::text("target", "Where"),
        Column::text("source", "Source"),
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
