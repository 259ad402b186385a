//! Sorts an export a few tasks at a time, since sorting all of it would take six times the trace's size in memory.

use arrow::array::RecordBatch;
use serde::Deserialize;

use crate::Error;
use crate::engine::Session;

const INTERVALS_PER_SORT: u64 = 250_000;
/// Each sort may have to read much of the run.
const MOST_SORTS: u64 = 64;

#[derive(Deserialize)]
struct Task {
    task: u32,
    intervals: u64,
}

/// Streams the rows of a query through `take`, by task and then in `order`.
pub async fn for_each_batch<E: From<Error>>(
    session: &Session,
    query: &str,
    order: &str,
    mut take: impl FnMut(&RecordBatch) -> Result<(), E>,
) -> Result<(), E> {
    let sizes = "SELECT task, count(*) AS intervals FROM scoped_intervals WHERE app = 1 GROUP BY task ORDER BY task";
    for [first, next] in edges(&session.rows(sizes).await?).array_windows() {
        let sql = format!("SELECT * FROM ({query}) WHERE task >= {first} AND task < {next} ORDER BY task, {order}");
        session.for_each_batch(&sql, &mut take).await?;
    }
    Ok(())
}

/// Cuts all task numbers into ranges, also those that have no intervals.
fn edges(tasks: &[Task]) -> Vec<u32> {
    let all_intervals: u64 = tasks.iter().map(|task| task.intervals).sum();
    let enough = INTERVALS_PER_SORT.max(all_intervals / MOST_SORTS);
    let mut edges = vec![0];
    let mut taken = 0;
    for Task { task, intervals } in tasks {
        if taken >= enough {
            edges.push(*task);
            taken = 0;
        }
        taken += intervals;
    }
    edges.push(i32::MAX as u32);
    edges
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inner_edges(sizes: &[u64]) -> Vec<u32> {
        let tasks = Vec::from_iter((1..).zip(sizes).map(|(task, &intervals)| Task { task, intervals }));
        let edges = edges(&tasks);
        edges[1..edges.len() - 1].to_vec()
    }

    #[test]
    fn a_range_ends_once_it_is_full_and_a_huge_run_has_larger_ones() {
        assert!(inner_edges(&[]).is_empty());
        assert_eq!(inner_edges(&[100_000, 200_000, 300_000, 10, 10]), [3, 4]);
        assert_eq!(inner_edges(&[1_000_000; 128]).len(), 63);
    }
}
