//! The computation inside a region, on which a remedy works.

use poplake_lake::Entry;
use poplake_replay::Burst;
use poplake_results::Focus;
use serde::Deserialize;

use crate::engine::Engine;
use crate::error::Result;
use crate::measure::{Depth, Measurement, Scope};

/// What the tracer takes is not the program's to improve.
const PIECES: &str = "SELECT task, start_ns, end_ns, instructions, \
        coalesce(call_kind, '') NOT IN ('mpi', 'mpi_io', 'flush') AND state_id <> $state_untraced AS is_computation \
    FROM scoped_intervals WHERE app = 1 AND thread = 1 ORDER BY task, start_ns";

/// An interval of a task's first thread.
#[derive(Deserialize)]
struct Piece {
    task: u32,
    start_ns: i64,
    end_ns: i64,
    instructions: Option<i64>,
    is_computation: bool,
}

/// The time between MPI calls in whatever `--region` takes `name` for. Each visit to the region is a round.
pub async fn bursts(engine: &Engine, entry: &Entry, name: &str) -> Result<Vec<Burst>> {
    let scope = Scope::from(Focus { region: Some(name.to_owned()), ..Focus::default() });
    let measurement = Measurement::new(engine, std::slice::from_ref(entry), &scope, Depth::Metrics).await?;
    let pieces: Vec<Piece> = measurement.session.rows(PIECES).await?;
    let tasks: Vec<Vec<&[Piece]>> = pieces.chunk_by(|piece, next| piece.task == next.task).map(visits).collect();
    let rounds = tasks.iter().map(Vec::len).min().unwrap_or(0);
    let mut bursts = Vec::new();
    for visits in &tasks {
        for (number, visit) in visits.iter().enumerate() {
            // A task that comes more often than others has several visits in a round.
            let round = (number * rounds / visits.len()) as u32;
            let stretches = visit.chunk_by(|piece, next| piece.is_computation == next.is_computation);
            bursts.extend(stretches.filter(|stretch| stretch[0].is_computation).map(|stretch| burst(stretch, round)));
        }
    }
    Ok(bursts)
}

fn visits(pieces_of_task: &[Piece]) -> Vec<&[Piece]> {
    pieces_of_task.chunk_by(|piece, next| piece.end_ns == next.start_ns).collect()
}

fn burst(pieces: &[Piece], round: u32) -> Burst {
    Burst {
        task: pieces[0].task,
        round,
        start_ns: pieces[0].start_ns,
        end_ns: pieces[pieces.len() - 1].end_ns,
        instructions: pieces.iter().filter_map(|piece| piece.instructions).reduce(i64::saturating_add),
    }
}
