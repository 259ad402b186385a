//! The computation inside a region, on which a remedy works.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use poplake_lake::Entry;
use poplake_model::Array;
use poplake_replay::Burst;
use poplake_results::Focus;
use serde::Deserialize;

use crate::engine::{Engine, rows};
use crate::error::{Error, Result};
use crate::measure::{Depth, Measurement, Scope};

/// What the tracer takes is not the program's to improve.
const PIECES: &str = "SELECT task, start_ns, end_ns, instructions, \
        coalesce(call_kind, '') NOT IN ('mpi', 'mpi_io', 'flush') AND state_id <> $state_untraced AS is_computation \
    FROM scoped_intervals WHERE app = 1 AND thread = 1 ORDER BY task, start_ns";

/// An interval of a task's first thread.
#[derive(Clone, Copy, Deserialize)]
struct Piece {
    task: u32,
    start_ns: i64,
    end_ns: i64,
    instructions: Option<i64>,
    is_computation: bool,
}

/// The time between MPI calls in whatever `--region` takes `name` for. Each visit to the region is a round.
pub async fn bursts(engine: &Engine, entry: &Entry, name: &str) -> Result<Array<Burst>> {
    let scope = Scope::from(Focus { region: Some(name.to_owned()), ..Focus::default() });
    let measurement = Measurement::new(engine, std::slice::from_ref(entry), &scope, Depth::Metrics).await?;
    let mut visits = Visits { bursts: engine.budget.array(), counts: BTreeMap::new(), latest: None };
    let add = |batch: &RecordBatch| {
        rows::decode(std::slice::from_ref(batch))?.into_iter().for_each(|piece| visits.add(piece));
        Ok::<_, Error>(())
    };
    measurement.session.for_each_batch(PIECES, add).await?;
    Ok(visits.into_rounds())
}

/// Joins pieces, which come in order, into bursts.
struct Visits {
    /// So far, each has the number of its visit as its round.
    bursts: Array<Burst>,
    /// By task.
    counts: BTreeMap<u32, u32>,
    latest: Option<Piece>,
}

impl Visits {
    fn add(&mut self, piece: Piece) {
        let Piece { task, start_ns, end_ns, instructions, is_computation } = piece;
        let adjoining = self.latest.replace(piece).filter(|latest| latest.task == task && latest.end_ns == start_ns);
        let count = self.counts.entry(task).or_default();
        *count += u32::from(adjoining.is_none());
        if !is_computation {
            return;
        }
        let goes_on = adjoining.is_some_and(|latest| latest.is_computation);
        match self.bursts.last_mut().filter(|_| goes_on) {
            Some(burst) => {
                burst.end_ns = end_ns;
                burst.instructions = burst.instructions.into_iter().chain(instructions).reduce(i64::saturating_add);
            }
            None => self.bursts.push(Burst { task, round: *count - 1, start_ns, end_ns, instructions }),
        }
    }

    /// A task that comes more often than others has several visits in a round.
    fn into_rounds(mut self) -> Array<Burst> {
        let rounds = u64::from(self.counts.values().copied().min().unwrap_or(0));
        for burst in &mut self.bursts {
            burst.round = (u64::from(burst.round) * rounds / u64::from(self.counts[&burst.task])) as u32;
        }
        self.bursts
    }
}

#[cfg(test)]
mod tests {
    use poplake_model::MemoryBudget;

    use super::*;

    #[test]
    fn calls_part_the_bursts_of_a_visit_and_surplus_visits_share_a_round() {
        let mut visits = Visits { bursts: MemoryBudget::default().array(), counts: BTreeMap::new(), latest: None };
        let first_task = [(1, 0, true), (1, 10, true), (1, 20, false), (1, 30, true), (1, 50, true)];
        let second_task = [(2, 60, true), (2, 80, true), (2, 100, false), (2, 120, true)];
        for (task, start_ns, is_computation) in first_task.into_iter().chain(second_task) {
            visits.add(Piece { task, start_ns, end_ns: start_ns + 10, instructions: Some(7), is_computation });
        }
        let bursts = visits.into_rounds();
        let found = Vec::from_iter(bursts.iter().map(|burst| (burst.task, burst.round, burst.start_ns, burst.end_ns)));
        let expected =
            [(1, 0, 0, 20), (1, 0, 30, 40), (1, 1, 50, 60), (2, 0, 60, 70), (2, 0, 80, 90), (2, 1, 120, 130)];
        assert_eq!(found, expected);
        assert_eq!(bursts[0].instructions, Some(14));
    }
}
