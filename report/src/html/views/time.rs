//! The plots over time, which share one zoom.

use poplake_results::{Definition, Detail, LegendEntry, RunSummary, Timeline, Unit, Window};

use super::measures::{find, metric_cells};
use super::threads::{naming_note, thread_name};
use crate::code_name::abbreviated;
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve, Layer, encode_lane};
use crate::html::table::{Cell, Column, Table, row};
use crate::number::{counted, duration};
use crate::outline::Outline;

/// More curves would hide each other; the CSV file has every metric.
const PLOTTED: [&str; 4] =
    ["parallel_efficiency", "load_balance", "communication_efficiency", "device_parallel_efficiency"];

pub fn cards<'a>(definitions: &'a [Definition], run: &RunSummary, detail: &'a Detail) -> Vec<Card<'a>> {
    let timeline = detail.timeline.as_ref().filter(|timeline| timeline.edges_ns.len() >= 2);
    let mut cards = Vec::new();
    if let Some(timeline) = timeline {
        let exact = detail.exact_timeline.as_ref();
        cards.extend(threads(exact.unwrap_or(timeline), exact.is_some(), run));
        cards.extend(profile(timeline, &run.run_id));
    }
    cards.extend(windows(definitions, &detail.windows, timeline.map(span), &run.run_id));
    cards
}

fn span(timeline: &Timeline) -> (i64, i64) {
    (timeline.edges_ns[0], timeline.edges_ns[timeline.edges_ns.len() - 1])
}

fn threads<'a>(timeline: &Timeline, is_exact: bool, run: &RunSummary) -> Option<Card<'a>> {
    let layers: Vec<Layer> = (timeline.layers.iter().filter(|layer| !layer.legend.is_empty()))
        .map(|layer| Layer {
            name: layer.name.clone(),
            legend: layer.legend.iter().map(|entry| told_apart(entry, &layer.legend)).collect(),
            lanes: layer.runs.iter().map(|pairs| encode_lane(pairs)).collect(),
        })
        .collect();
    if layers.is_empty() || timeline.lanes.is_empty() {
        return None;
    }
    let caption = format!("{}{}", resolution(timeline, is_exact, run), naming_note(run));
    let lanes = timeline.lanes.iter().map(|lane| name(&thread_name(run, lane)).into()).collect();
    let chart = Chart::Timeline { zoom: run.run_id.clone(), edges: timeline.edges_ns.clone(), lanes, layers, is_exact };
    Some(
        Card::new("timeline", "Threads over time")
            .keyed("timeline")
            .caption(caption)
            .omission(omission(timeline))
            .featured()
            .chart(chart),
    )
}

fn resolution(timeline: &Timeline, is_exact: bool, run: &RunSummary) -> String {
    if is_exact {
        return "Every interval has its exact edges. The flatter, paler stretches summarise what is narrower than a pixel.".to_owned();
    }
    let (start, end) = span(timeline);
    let bin = duration((end as f64 - start as f64) / (timeline.edges_ns.len() - 1) as f64);
    format!("These are bins, each with what fills most of {bin}; poplake view {} shows every call.", run.run_id)
}

fn omission(timeline: &Timeline) -> Option<String> {
    let shown = timeline.lanes.len();
    let all = timeline.threads as usize;
    (shown < all).then(|| format!("It covers {shown} of {}, evenly spread.", counted(all, "thread")))
}

/// One state can stand for several activities, as `Others` does for MPI and GPU calls.
fn told_apart(entry: &LegendEntry, legend: &[LegendEntry]) -> LegendEntry {
    let is_shared = legend.iter().any(|other| other.kind != entry.kind && other.name == entry.name);
    let short = if is_ambiguous(entry, legend) { name(&entry.name) } else { abbreviated(&entry.name) };
    let name = if is_shared { format!("{short} ({})", entry.kind) } else { short.into() };
    LegendEntry { name, kind: entry.kind.clone() }
}

/// Overloads and instances of one template may differ only in what an abbreviation leaves out.
fn is_ambiguous(entry: &LegendEntry, legend: &[LegendEntry]) -> bool {
    let short = abbreviated(&entry.name);
    short != entry.name && legend.iter().any(|other| other.name != entry.name && abbreviated(&other.name) == short)
}

fn profile<'a>(timeline: &'a Timeline, zoom: &str) -> Option<Card<'a>> {
    if timeline.profile.is_empty() {
        return None;
    }
    // Widening an f32 would invent digits.
    let share = |share: &f32| Some((f64::from(*share) * 1e4).round() / 1e4);
    let series: Vec<Curve> =
        timeline.profile.iter().map(|band| Curve::new(&band.activity, band.shares.iter().map(share))).collect();
    let mut columns = vec![Column::csv_only("start_ns"), Column::csv_only("end_ns")];
    columns.extend(timeline.profile.iter().map(|band| Column::csv_only(&band.activity)));
    let rows = timeline.edges_ns.windows(2).enumerate().map(|(bin, edges)| {
        let shares = series.iter().map(|band| Cell::from(band.values.get(bin).copied().flatten()));
        row![edges[0], edges[1]].into_iter().chain(shares).collect()
    });
    let table = Table::new("time_profile", columns, rows).showing(0);
    let chart = Chart::Profile { zoom: zoom.into(), edges: timeline.edges_ns.clone(), series };
    let caption = "The share of the threads above that is in each activity.";
    Some(Card::new("timeline", "Time profile").caption(caption).omission(omission(timeline)).chart(chart).table(table))
}

fn windows<'a>(
    definitions: &'a [Definition],
    windows: &[Window],
    span: Option<(i64, i64)>,
    zoom: &str,
) -> Option<Card<'a>> {
    let span = span.unwrap_or((windows.first()?.start_ns, windows.last()?.end_ns));
    let known = windows.iter().flat_map(|window| &window.metrics).filter(|measure| measure.value.is_some());
    let outline = Outline::of_measures(definitions, known);
    let metrics = outline.definitions();
    let plotted: Vec<&Definition> =
        metrics.iter().copied().filter(|definition| PLOTTED.contains(&definition.name.as_str())).collect();
    if plotted.is_empty() {
        return None;
    }
    let curve = |definition: &&Definition| {
        Curve::new(&definition.label, windows.iter().map(|window| find(&window.metrics, definition)?.value))
    };
    let chart = Chart::Windows {
        zoom: zoom.into(),
        span,
        windows: windows.iter().map(|window| (window.start_ns, window.end_ns)).collect(),
        series: plotted.iter().map(curve).collect(),
    };
    let mut columns = vec![Column::number("start_ns", "From", Unit::Ns), Column::number("end_ns", "To", Unit::Ns)];
    columns.extend(metrics.iter().map(|definition| Column::metric(definition).shown_if(plotted.contains(definition))));
    let rows = windows.iter().map(|window| {
        row![window.start_ns, window.end_ns].into_iter().chain(metric_cells(&window.metrics, metrics)).collect()
    });
    let caption = "Each window is measured as if it were a run of its own.";
    let table = Table::new("windows", columns, rows).showing(64);
    Some(Card::new("timeline", "Efficiency over time").caption(caption).chart(chart).table(table))
}
