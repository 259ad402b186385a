//! How the threads spend their time: by activity, by function, and by the length of their bursts.

use poplake_results::{BurstBin, CodeUsage, Detail, RunSummary, Unit, Usage};

use super::histogram::doublings;
use super::threads::{naming_note, thread_name};
use crate::code_name::abbreviated;
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Cell, Column, Table, row};
use crate::number::duration;
use crate::outline::distinct;

/// Queries group the threads of a wider run.
const MOST_COLUMNS: usize = 128;
/// From the bottom of a stack to its top.
const ACTIVITIES: [&str; 9] = ["Useful", "MPI", "I/O", "Flush", "Threading", "GPU calls", "Transfer", "Other", "Idle"];

pub fn cards<'a>(run: &RunSummary, detail: &'a Detail) -> Vec<Card<'a>> {
    vec![by_activity(run, &detail.usage), by_code(run, &detail.code_usage), bursts(&detail.bursts)]
}

fn by_activity<'a>(run: &RunSummary, usage: &'a [Usage]) -> Card<'a> {
    let threads = by_thread(usage);
    let mut activities = distinct(usage.iter().map(|entry| entry.activity.as_str()));
    activities.sort_by_key(|activity| ACTIVITIES.iter().position(|known| known == activity).unwrap_or(usize::MAX));
    let key = |activity: &str| format!("{}_ns", activity.to_lowercase().replace('/', "").replace(' ', "_"));
    let mut columns = vec![Column::text("threads", "Thread")];
    columns.extend(activities.iter().map(|activity| Column::number(key(activity), activity, Unit::Ns)));
    let rows = threads.iter().map(|thread| {
        let times = activities.iter().map(|activity| time_in(thread, activity).into());
        [Cell::Text(thread_name(run, &thread[0].threads))].into_iter().chain(times).collect()
    });
    Card::new("usage", "Time by thread and activity")
        .caption(caption(run))
        .chart(stacks(run, &threads, &activities))
        .table(Table::new("usage", columns, rows).showing(MOST_COLUMNS))
}

/// The usage profile of TAU and Projections: what the threads execute, the costliest at the bottom.
fn by_code<'a>(run: &RunSummary, usage: &'a [CodeUsage]) -> Card<'a> {
    let mut ranked: Vec<&CodeUsage> = usage.iter().collect();
    ranked.sort_by_key(|entry| entry.place);
    let names = distinct(ranked.iter().map(|entry| entry.name.as_str()));
    let as_usage = |entry: &CodeUsage| Usage {
        threads: entry.threads.clone(),
        activity: entry.name.clone(),
        time_ns: entry.time_ns,
    };
    let times: Vec<Usage> = usage.iter().map(as_usage).collect();
    let columns = vec![
        Column::text("threads", "Thread"),
        Column::code("name", "Name"),
        Column::number("time_ns", "Time", Unit::Ns).with_bars(),
    ];
    let rows = usage.iter().map(|entry| row![Cell::Text(thread_name(run, &entry.threads)), &entry.name, entry.time_ns]);
    let code = if run.model.contains("Charm++") { "entry method" } else { "function" };
    Card::new("usage", format!("Time by thread and {code}"))
        .caption(caption(run))
        .chart(stacks(run, &by_thread(&times), &names))
        .table(Table::new("code_usage", columns, rows).showing(MOST_COLUMNS))
}

fn caption(run: &RunSummary) -> String {
    let is_grouped = run.processes as usize > MOST_COLUMNS;
    let grouping = if is_grouped { "Each column is the mean of neighbouring threads." } else { "" };
    format!("{grouping}{}", naming_note(run)).trim().to_owned()
}

fn stacks(run: &RunSummary, threads: &[Vec<&Usage>], activities: &[&str]) -> Chart {
    let curve =
        |activity: &&str| Curve::new(&abbreviated(activity), threads.iter().map(|thread| time_in(thread, activity)));
    Chart::Columns {
        labels: threads.iter().map(|thread| name(&thread_name(run, &thread[0].threads)).into()).collect(),
        x_title: "Thread",
        unit: Unit::Ns,
        stacked: true,
        series: activities.iter().map(curve).collect(),
    }
}

fn time_in(thread: &[&Usage], activity: &str) -> Option<f64> {
    Some(thread.iter().find(|entry| entry.activity == activity)?.time_ns)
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
