//! How the threads spend their time: by activity, and by the length of their bursts.

use poplake_results::{BurstBin, Detail, RunSummary, Unit, Usage};

use super::histogram::doublings;
use super::threads::{naming_note, thread_name};
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Cell, Column, Table, row};
use crate::number::duration;
use crate::outline::distinct;

/// From the bottom of a stack to its top.
const ACTIVITIES: [&str; 9] = ["Useful", "MPI", "I/O", "Flush", "Threading", "GPU calls", "Transfer", "Other", "Idle"];

pub fn cards<'a>(run: &RunSummary, detail: &'a Detail) -> Vec<Card<'a>> {
    vec![usage(run, &detail.usage), bursts(&detail.bursts)]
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
