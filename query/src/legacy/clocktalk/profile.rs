//! Each rank's times and counts, with their statistics.

use poplake_results::legacy::{OverRanks, RankProfile};
use serde::Deserialize;

use super::run::{Rank, RankRun, Request};
use crate::Result;

#[derive(Deserialize)]
struct Counts {
    events: i64,
    sends: i64,
    receives: i64,
    collectives: i64,
}

pub async fn profile(run: &RankRun) -> Result<RankProfile> {
    let session = run.stored(Request::default()).await?;
    let counts: Vec<Counts> = session.rows("SELECT * FROM _clocktalk_counts ORDER BY task").await?;
    // ClockTalk sums microseconds, and the order of these two steps shows in its last digit.
    let time = |pick: fn(&Rank) -> i64| over_ranks(run.ranks.iter().map(|rank| pick(rank) as f64 * 1e-3).collect());
    let count = |pick: fn(&Counts) -> i64| over_ranks(counts.iter().map(|rank| pick(rank) as f64).collect());
    Ok(RankProfile {
        outside_mpi_us: time(|rank| rank.outside_mpi_ns),
        mpi_us: time(|rank| rank.mpi_ns),
        useful_us: time(|rank| rank.useful_ns),
        flush_us: time(|rank| rank.flush_ns),
        untraced_us: time(|rank| rank.untraced_ns),
        start_us: time(|rank| rank.start_ns),
        end_us: time(|rank| rank.end_ns),
        events: count(|rank| rank.events),
        sends: count(|rank| rank.sends),
        receives: count(|rank| rank.receives),
        collectives: count(|rank| rank.collectives),
    })
}

fn over_ranks(values: Vec<f64>) -> OverRanks {
    let total: f64 = values.iter().sum();
    let mean = total / values.len() as f64;
    let largest = values.iter().copied().reduce(f64::max).unwrap_or(0.0);
    let least = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
    let balance_percent = (largest != 0.0).then(|| mean * 100.0 / largest);
    OverRanks { values, total, mean, largest, least, balance_percent }
}
