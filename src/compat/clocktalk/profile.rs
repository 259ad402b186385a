//! Each rank's totals, and ClockTalk's profile file of them.

use poplake_query::measure::Windows;
use serde::Deserialize;

use super::{EVENTS, Replayed};
use crate::failure::Result;

const COLUMNS: [&str; 11] =
    ["Outside-MPI", "MPI", "Useful", "Flush", "Disabled", "start", "end", "nevts", "nsends", "nrecvs", "ncolls"];
/// The columns after these are counts.
const TIMES: usize = 7;

#[derive(Deserialize)]
pub struct Rank {
    outside_mpi_ns: i64,
    mpi_ns: i64,
    pub useful_ns: i64,
    flush_ns: i64,
    pub disabled_ns: i64,
    pub start_ns: i64,
    pub end_ns: i64,
}

#[derive(Deserialize)]
struct Counts {
    events: i64,
    sends: i64,
    receives: i64,
    collectives: i64,
}

/// In the order of the ranks.
pub async fn ranks(run: &Replayed) -> Result<Vec<Rank>> {
    let sql = format!(
        "SELECT outside_mpi_ns, t.time_ns - outside_mpi_ns AS mpi_ns, coalesce(t.{}, 0) AS useful_ns,
            coalesce(flush_ns, 0) AS flush_ns, coalesce(disabled_ns, 0) AS disabled_ns,
            coalesce(first_record_ns, 0) AS start_ns, coalesce(last_record_ns, 0) AS end_ns
        FROM _task_totals t
        JOIN _threads f ON f.task = t.task AND f.thread = 1
        LEFT JOIN (
            SELECT task, sum(ns) FILTER (WHERE flushing) AS flush_ns, sum(ns) FILTER (WHERE state_id = 14) AS disabled_ns
            FROM _activity WHERE thread = 1 GROUP BY task
        ) a ON a.task = t.task
        WHERE part = 'all'
        ORDER BY t.task",
        run.useful_column()
    );
    Ok(run.in_windows(Windows::Default).await?.session.rows(&sql).await?)
}

pub async fn text(run: &Replayed, ranks: &[Rank]) -> Result<String> {
    let sql = format!(
        "SELECT count(*) FILTER (WHERE kind = 'event') AS events, count(*) FILTER (WHERE kind = 'send') AS sends,
            count(*) FILTER (WHERE kind = 'receive') AS receives, count(*) FILTER (WHERE kind = 'collective') AS collectives
        FROM (
            SELECT task, 'rank' AS kind FROM threads WHERE app = 1 AND thread = 1
            UNION ALL SELECT task, 'event' FROM ({EVENTS})
            UNION ALL SELECT sender_task, 'send' FROM messages WHERE sender_app = 1
            UNION ALL SELECT receiver_task, 'receive' FROM messages WHERE receiver_app = 1
            UNION ALL SELECT task, 'collective' FROM calls WHERE app = 1 AND thread = 1 AND event_type = 50000002
        )
        GROUP BY task
        ORDER BY task"
    );
    let counts: Vec<Counts> = run.engine.local_session(run.runs.clone())?.rows(&sql).await?;
    let row = |(rank, counts): (&Rank, Counts)| {
        let Rank { outside_mpi_ns, mpi_ns, useful_ns, flush_ns, disabled_ns, start_ns, end_ns } = *rank;
        let times = [outside_mpi_ns, mpi_ns, useful_ns, flush_ns, disabled_ns, start_ns, end_ns];
        let counts = [counts.events, counts.sends, counts.receives, counts.collectives];
        times.map(|ns| ns as f64 * 1e-3).into_iter().chain(counts.map(|count| count as f64)).collect()
    };
    Ok(table(&ranks.iter().zip(counts).map(row).collect::<Vec<_>>()))
}

fn table(rows: &[Vec<f64>]) -> String {
    let fold = |with: fn(f64, f64) -> f64| -> [f64; COLUMNS.len()] {
        std::array::from_fn(|column| rows.iter().map(|row| row[column]).reduce(with).unwrap_or(0.0))
    };
    let (totals, largest, least) = (fold(|a, b| a + b), fold(f64::max), fold(f64::min));
    let means = totals.map(|total| total / rows.len() as f64);
    let width = |column: usize| match totals[column] {
        total if total > 9.0 => COLUMNS[column].len().max(total.log10() as usize + 4),
        _ => COLUMNS[column].len(),
    };
    let rank_width = rows.len().to_string().len().max(4);
    let line = |first: &str, cell: &dyn Fn(usize) -> String| {
        let cells = (0..COLUMNS.len()).map(|column| format!(" {:>1$}", cell(column), width(column)));
        format!("{first:>rank_width$}{}\n", cells.collect::<String>())
    };
    let heading = |first| line(first, &|column| COLUMNS[column].to_owned());

    let mut text = heading("rank");
    for (rank, row) in rows.iter().enumerate() {
        text += &line(&rank.to_string(), &|column| format!("{:.1$}", row[column], if column < TIMES { 2 } else { 0 }));
    }
    text += &format!("\n{}", heading(""));
    for (name, row) in [("Tot", totals), ("Avg", means), ("Max", largest), ("Min", least)] {
        text += &line(name, &|column| format!("{:.2}", row[column]));
    }
    let balance = |column: usize| match largest[column] {
        0.0 => "-nan%".to_owned(),
        largest => format!("{:.0}%", means[column] * 100.0 / largest),
    };
    text + &line("LB", &balance)
}
