//! Puts a run's rows into lanes: one each if there is room, and else folded by rank or node.

use std::ops::{Range, RangeInclusive};

use poplake_results::timeline::Lane;
use serde::Deserialize;

/// A thread or a stream.
#[derive(Clone, Debug, Deserialize)]
pub struct Row {
    pub task: u32,
    pub thread: u32,
    pub name: String,
    pub node: Option<String>,
    pub device: Option<String>,
}

/// Each lane's range of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Lanes(pub Vec<Range<usize>>);

impl Lanes {
    /// `rows` are ordered by task and thread.
    pub fn fold(rows: &[Row], shown: Range<usize>, max_lanes: usize) -> Self {
        let group = |together: fn(&Row, &Row) -> bool| {
            let mut end = shown.start;
            let range = |members: &[Row]| {
                end += members.len();
                end - members.len()..end
            };
            rows[shown.clone()].chunk_by(together).map(range).collect::<Vec<_>>()
        };
        let by_row = group(|_, _| false);
        let by_rank = group(|a, b| a.task == b.task);
        let by_node = group(|a, b| a.task == b.task || a.node.is_some() && a.node == b.node);
        // The coarsest level that still fills a fair part of the room, so that each step of unfolding shows more.
        let groups = [by_node, by_rank].into_iter().find(|groups| groups.len() * 4 > max_lanes);
        let groups = groups.filter(|_| by_row.len() > max_lanes).unwrap_or(by_row);
        let groups_per_lane = groups.len().div_ceil(max_lanes).max(1);
        Self(groups.chunks(groups_per_lane).map(|lane| lane[0].start..lane[lane.len() - 1].end).collect())
    }

    pub fn rows(&self) -> Range<usize> {
        self.0.first().map_or(0, |lane| lane.start)..self.0.last().map_or(0, |lane| lane.end)
    }

    pub fn tasks(&self, rows: &[Row]) -> RangeInclusive<u32> {
        rows[self.rows().start].task..=rows[self.rows().end - 1].task
    }

    pub fn is_folded(&self) -> bool {
        self.0.len() < self.rows().len()
    }

    pub fn lane_of(&self, row: usize) -> Option<usize> {
        self.rows().contains(&row).then(|| self.0.partition_point(|lane| lane.end <= row))
    }

    /// The lanes, with nothing drawn in them.
    pub fn blank(&self, rows: &[Row]) -> Vec<Lane> {
        let blank = |lane: &Range<usize>| Lane {
            label: label(&rows[lane.clone()]),
            first_row: lane.start,
            rows: lane.len(),
            task: rows[lane.start].task,
            thread: rows[lane.start].thread,
            last_task: rows[lane.end - 1].task,
            ..Lane::default()
        };
        self.0.iter().map(blank).collect()
    }
}

pub fn row_of(rows: &[Row], task: u32, thread: u32) -> Option<usize> {
    rows.binary_search_by_key(&(task, thread), |row| (row.task, row.thread)).ok()
}

fn label(members: &[Row]) -> String {
    let (first, last) = (&members[0], &members[members.len() - 1]);
    let (rank, last_rank) = (first.task - 1, last.task - 1);
    match (members, &first.node) {
        ([stream], _) if stream.device.is_some() => format!("rank {rank} {}", stream.name),
        ([thread], _) if thread.thread == 1 => format!("rank {rank}"),
        ([thread], _) => format!("rank {rank} thread {}", thread.thread - 1),
        _ if rank == last_rank => format!("rank {rank}, {} threads", members.len()),
        (_, Some(node)) if members.iter().all(|row| row.node == first.node) => {
            format!("ranks {rank}-{last_rank}, {node}")
        }
        _ => format!("ranks {rank}-{last_rank}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 64 ranks of 2 threads, 8 ranks on each node.
    fn labels(shown: Range<usize>, max_lanes: usize) -> Vec<String> {
        let row = |index: u32| Row {
            task: index / 2 + 1,
            thread: index % 2 + 1,
            name: String::new(),
            node: Some(format!("n{}", index / 16)),
            device: None,
        };
        let rows: Vec<Row> = (0..128).map(row).collect();
        Lanes::fold(&rows, shown, max_lanes).blank(&rows).into_iter().map(|lane| lane.label).collect()
    }

    #[test]
    fn rows_fold_by_rank_then_by_node_as_room_shrinks() {
        assert_eq!(labels(0..128, 128)[..2], ["rank 0", "rank 0 thread 1"]);
        assert_eq!(labels(0..128, 64)[1], "rank 1, 2 threads");
        assert_eq!(labels(0..128, 10)[1], "ranks 8-15, n1");
        assert_eq!(labels(0..128, 2), ["ranks 0-31", "ranks 32-63"]);
        assert_eq!(labels(16..32, 10)[0], "rank 8, 2 threads");
    }
}
