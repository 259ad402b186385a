//! The main loop: its figures beside the whole run's, its iterations, and what lies outside it.

use poplake_results::structure::{Evidence, Iteration, MainLoop, Part, Remark, Structure};
use poplake_results::{Definition, RunResult, Unit};

use super::measures::metric_cells;
use crate::code_name::abbreviated;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Column, Table, row};
use crate::loop_figures::{loop_definitions, loop_differs, loop_words, main_loop};
use crate::number::{counted, duration};
use crate::outline::Family;

const MOST_COMPARED_RUNS: usize = 24;

/// Two rows for each run that has a loop.
pub fn beside_whole_runs<'a>(definitions: &'a [Definition], family: &Family<'a>) -> Card<'a> {
    let metrics = loop_definitions(definitions, &family.runs);
    let mut columns = vec![
        Column::text("run", "Run").shown_if(family.runs.len() > 1),
        Column::csv_only("run_id"),
        Column::text("part", "Part"),
        Column::number("iterations", "Iterations", Unit::Count),
    ];
    columns.extend(metrics.iter().map(|definition| Column::metric(definition)));
    let mut rows = Vec::new();
    for result in family.runs.iter().filter(|result| !result.loop_metrics.is_empty()) {
        let iterations = main_loop(result).map(|main_loop| main_loop.iterations);
        for (part, iterations, measures) in
            [("Whole run", None, &result.metrics), ("Main loop", iterations, &result.loop_metrics)]
        {
            let mut cells = row![&result.run.name, &result.run.run_id, part, iterations];
            cells.extend(metric_cells(measures, &metrics));
            rows.push(cells);
        }
    }
    let card = Card::new("iterations", "Main loop and whole run")
        .caption("With --iterations, every figure and view is that of the main loop.")
        .table(Table::new("loop_metrics", columns, rows).showing(2 * MOST_COMPARED_RUNS));
    Card { featured: family.runs.iter().any(|result| loop_differs(result)), ..card }
}

pub fn cards<'a>(result: &RunResult, structure: &'a Structure) -> Vec<Card<'a>> {
    let Some(main_loop) = &structure.main_loop else { return Vec::new() };
    let mut cards = vec![lengths(main_loop), factors(main_loop, &result.run.run_id)];
    cards.extend(outside_loop(structure));
    cards
}

fn omission(main_loop: &MainLoop) -> Option<String> {
    let shown = main_loop.shown.len();
    let all = counted(main_loop.iterations as usize, "iteration");
    (shown < main_loop.iterations as usize)
        .then(|| format!("Of {all}, the longest of each of {shown} groups. The SQL table iterations holds all."))
}

fn remark_words(remark: Option<Remark>) -> &'static str {
    match remark {
        None => "Typical",
        Some(Remark::WarmUp) => "Warm-up",
        Some(Remark::Outlier) => "Outlier",
    }
}

fn lengths(main_loop: &MainLoop) -> Card<'_> {
    let iterations = &main_loop.shown;
    let curve = |remark: Option<Remark>| {
        let length = |iteration: &Iteration| (iteration.remark == remark).then(|| iteration.length_ns() as f64);
        Curve::new(remark_words(remark), iterations.iter().map(length))
    };
    let mut series = Vec::from([None, Some(Remark::WarmUp), Some(Remark::Outlier)].map(curve));
    series.retain(|curve| curve.values.iter().any(Option::is_some));
    let labels = iterations.iter().map(|iteration| iteration.iteration.to_string()).collect();
    Card::new("iterations", "Length of each iteration")
        .caption(format!("{}. {} comes once in each.", loop_words(main_loop), abbreviated(&main_loop.marker)))
        .omission(omission(main_loop))
        .chart(Chart::Columns { labels, x_title: "Iteration", unit: Unit::Ns, stacked: true, series })
        .table(table(iterations))
}

fn table(iterations: &[Iteration]) -> Table<'_> {
    let columns = vec![
        Column::number("iteration", "Iteration", Unit::Count),
        Column::number("start_ns", "Start", Unit::Ns),
        Column::csv_only("end_ns"),
        Column::number("length_ns", "Length", Unit::Ns).with_bars(),
        Column::number("parallel_efficiency", "Parallel efficiency", Unit::Efficiency),
        Column::number("load_balance", "Load balance", Unit::Efficiency),
        Column::number("communication_efficiency", "Communication efficiency", Unit::Efficiency),
        Column::number("ipc", "IPC", Unit::Ratio),
        Column::text("remark", "Remark"),
    ];
    let row = |iteration: &Iteration| {
        row![
            iteration.iteration,
            iteration.start_ns,
            iteration.end_ns,
            iteration.length_ns(),
            iteration.parallel_efficiency,
            iteration.load_balance,
            iteration.communication_efficiency,
            iteration.ipc,
            iteration.remark.map(|remark| remark_words(Some(remark))),
        ]
    };
    Table::new("iterations", columns, iterations.iter().map(row))
}

fn factors<'a>(main_loop: &MainLoop, run_id: &str) -> Card<'a> {
    let iterations = &main_loop.shown;
    let curve = |label, factor: fn(&Iteration) -> Option<f64>| Curve::new(label, iterations.iter().map(factor));
    let chart = Chart::Windows {
        zoom: format!("{run_id} loop"),
        span: (main_loop.start_ns, main_loop.end_ns),
        windows: iterations.iter().map(|iteration| (iteration.start_ns, iteration.end_ns)).collect(),
        series: vec![
            curve("Parallel efficiency", |iteration| iteration.parallel_efficiency),
            curve("Load balance", |iteration| iteration.load_balance),
            curve("Communication efficiency", |iteration| iteration.communication_efficiency),
        ],
    };
    Card::new("iterations", "Efficiency of each iteration").omission(omission(main_loop)).chart(chart)
}

fn outside_loop(structure: &Structure) -> Option<Card<'_>> {
    let (before_ns, after_ns, parts) = structure.findings.iter().find_map(|finding| match &finding.evidence {
        Evidence::OutsideLoop { before_ns, after_ns, parts } => Some((*before_ns, *after_ns, parts)),
        _ => None,
    })?;
    let columns =
        vec![Column::code("part", "Where"), Column::number("time_ns", "Time of the mean rank", Unit::Ns).with_bars()];
    let rows = parts.iter().map(|part| row![part_words(part), part.time_ns]);
    let caption = format!(
        "{} pass before the first iteration, and {} after the last. These are the largest parts.",
        duration(before_ns),
        duration(after_ns)
    );
    Some(Card::new("iterations", "Outside the main loop").caption(caption).table(Table::new(
        "outside_loop",
        columns,
        rows,
    )))
}

fn part_words(part: &Part) -> String {
    match &part.call {
        Some(call) if part.is_before => format!("Before {call}"),
        Some(call) => format!("In {call}"),
        None => "After the last call".to_owned(),
    }
}
