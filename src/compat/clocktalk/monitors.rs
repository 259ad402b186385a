//! ClockTalk's two monitor files, from each rank's totals per time window.

use poplake_query::engine::rows;
use poplake_query::measure::Windows;
use poplake_query::program::for_each_batch;

use super::profile::Rank;
use super::{EVENTS, Replayed};
use crate::failure::{Failure, Result};

const WINDOW_COLUMNS: &str =
    "#elapsed-1 max-ideal-2 avg-ideal-3 max-useful-4 avg-useful-5 elapsed-loc-6 ideal-loc-7 min-nevts-8";
const EVENT_COLUMNS: &str = "#elapsed-1 traced-2 ideal-3 max-useful-4 avg-useful-5 \
    cum-load-bal-6 cum-ser-eff-7 cum-xfer-eff-8 loc-load-bal-9 loc-ser-eff-10 loc-xfer-eff-11";

/// Times in ns.
pub async fn by_window(run: &Replayed, ranks: &[Rank], length_ns: i64) -> Result<String> {
    let start_ns = ranks.iter().map(|rank| rank.start_ns).min().unwrap_or(0);
    let end_ns = ranks.iter().map(|rank| rank.end_ns).max().unwrap_or(0);
    let windows = grown_windows(run, ranks.len(), (start_ns, end_ns), length_ns).await?;
    let edges: Vec<i64> = [start_ns].into_iter().chain(windows.iter().map(|(end_ns, _)| *end_ns)).collect();
    let totals = "SELECT max(ideal_ns) AS a, avg(ideal_ns) AS b, max(useful_ns) AS c, avg(useful_ns) AS d \
        FROM steps GROUP BY step ORDER BY step";
    let totals = per_window(run, Windows::Edges(edges.clone()), totals).await?;

    let mut text = heading(WINDOW_COLUMNS);
    // The time before the earliest start is a window of the measurement, but not of the file.
    for ((&(end_ns, events), start_ns), totals) in
        windows.iter().zip(edges).zip(totals.iter().skip((start_ns > 0).into()))
    {
        let ([ideal_max, ideal_mean, useful_max, useful_mean], length) = (*totals, (end_ns - start_ns) as f64);
        let ideal = ideal_max.max(useful_max).min(length);
        text += &line(&[end_ns as f64, ideal_max, ideal_mean, useful_max, useful_mean, length, ideal, events as f64]);
    }
    Ok(text)
}

/// Each window's end, and the fewest events of a rank in it. A window grows by whole lengths until each rank has
/// as many events as the root of the number of ranks.
async fn grown_windows(
    run: &Replayed,
    ranks: usize,
    (start_ns, end_ns): (i64, i64),
    length_ns: i64,
) -> Result<Vec<(i64, i64)>> {
    let sql = format!(
        "SELECT task, greatest(time_ns - {start_ns} - 1, 0) / {length_ns} + 1 AS slot, count(*) AS events
        FROM ({EVENTS}) GROUP BY 1, 2 ORDER BY 2"
    );
    let enough = (ranks as f64).sqrt().ceil() as i64;
    let fewest = |events: &[i64]| events.iter().copied().min().unwrap_or(0);
    let (mut windows, mut events, mut lacking, mut last_slot) = (Vec::new(), vec![0; ranks], ranks, 0i64);
    let end_of = |slot: i64| slot.saturating_mul(length_ns).saturating_add(start_ns);
    let mut close_if_full = |events: &mut [i64], lacking: &mut usize, slot: i64| {
        if *lacking == 0 && end_of(slot) < end_ns {
            windows.push((end_of(slot), fewest(events)));
            events.fill(0);
            *lacking = ranks;
        }
    };
    for_each_batch(&run.engine.local_session(run.runs.clone())?, &sql, |batch| {
        let columns = rows::all_integers(batch, ["task", "slot", "events"])?;
        for row in 0..batch.num_rows() {
            let [task, slot, more] = columns.each_ref().map(|column| column.value(row));
            if slot != last_slot {
                close_if_full(&mut events, &mut lacking, std::mem::replace(&mut last_slot, slot));
            }
            let count = &mut events[task as usize - 1];
            lacking -= usize::from(*count < enough && *count + more >= enough);
            *count += more;
        }
        Ok::<_, Failure>(())
    })
    .await?;
    close_if_full(&mut events, &mut lacking, last_slot);
    windows.push((end_ns, fewest(&events)));
    Ok(windows)
}

/// Times in seconds, cumulative.
pub async fn by_event(run: &Replayed, ranks: &[Rank], rank: usize, look_back: usize) -> Result<String> {
    let task = rank as u32 + 1;
    let sql = format!(
        "SELECT max(time_ns) AS a, max(CASE WHEN task = {task} THEN ideal_ns END) AS b, max(useful_ns) AS c, avg(useful_ns) AS d
        FROM (
            SELECT step, task, sum(time_ns) OVER so_far AS time_ns, sum(ideal_ns) OVER so_far AS ideal_ns,
                sum(useful_ns) OVER so_far AS useful_ns
            FROM steps
            WINDOW so_far AS (PARTITION BY task ORDER BY step ROWS UNBOUNDED PRECEDING)
        )
        GROUP BY step ORDER BY step"
    );
    let mut clocks = per_window(run, Windows::AtEvents { name: None, task, every: 1 }, &sql).await?;
    // Neither the run's end nor a rank's late start is a return to useful work.
    clocks.pop();
    clocks.retain(|[elapsed, ..]| *elapsed > ranks[rank].start_ns as f64);
    clocks.insert(0, [0.0; 4]);

    let ratios = |[elapsed, ideal, largest, mean]: [f64; 4]| {
        [(mean, largest), (largest, ideal), (ideal, elapsed)]
            .map(|(part, whole)| if whole > part { part / whole } else { 1.0 })
    };
    let row = |(index, now): (usize, &[f64; 4])| {
        let earlier = clocks[index.saturating_sub(look_back)];
        let [elapsed, ideal, largest, mean] = now.map(|ns| ns * 1e-9);
        let local = ratios(std::array::from_fn(|clock| now[clock] - earlier[clock]));
        line(&[&[elapsed, elapsed, ideal, largest, mean][..], &ratios(*now), &local].concat())
    };
    Ok(heading(EVENT_COLUMNS) + &clocks.iter().enumerate().map(row).collect::<String>())
}

/// The columns `a` to `d` of a query over `steps`, which has a row per window and rank.
async fn per_window(run: &Replayed, windows: Windows, query: &str) -> Result<Vec<[f64; 4]>> {
    let sql = format!(
        "WITH steps AS (
            SELECT TRY_CAST(substr(part, 2) AS INT) AS step, task, time_ns, ideal_ns, coalesce({}, 0) AS useful_ns
            FROM _task_totals WHERE starts_with(part, 'w')
        ) {query}",
        run.useful_column()
    );
    let mut table = Vec::new();
    for batch in run.in_windows(windows).await?.session.batches(&sql).await? {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| rows::reals(&batch, name));
        let columns = [a?, b?, c?, d?];
        table.extend((0..batch.num_rows()).map(|row| columns.each_ref().map(|column| column.value(row))));
    }
    Ok(table)
}

fn heading(columns: &str) -> String {
    columns.split(' ').map(|name| format!("{name:>15}")).collect::<Vec<_>>().join(" ") + "\n"
}

/// Spells numbers as C's `%.9e` does, with a sign and two digits in the exponent.
fn line(values: &[f64]) -> String {
    let spell = |value: &f64| {
        let text = format!("{value:.9e}");
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
    };
    values.iter().map(spell).collect::<Vec<_>>().join(" ") + "\n"
}
