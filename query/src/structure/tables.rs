//! The rows of the tables that show a run's structure in SQL.

use arrow::array::RecordBatch;
use poplake_lake::schema::{DEVICE_GAPS, PARALLEL_REGIONS, PHASES, Table};
use poplake_results::structure::{Phase, Structure};
use serde_json::{Value, json};

use crate::Result;

pub fn result_tables(run_id: &str, structure: &Structure) -> Result<[(&'static Table, RecordBatch); 3]> {
    let phases: Vec<Value> = structure.phases.iter().map(phase_row).collect();
    Ok([
        PHASES.batch(run_id, &phases)?,
        PARALLEL_REGIONS.batch(run_id, &structure.parallel_regions)?,
        DEVICE_GAPS.batch(run_id, &structure.device_gaps)?,
    ])
}

fn phase_row(phase: &Phase) -> Value {
    let Phase { work, balance, .. } = phase;
    let is_counted = work.cycles > 0;
    json!({
        "name": phase.name,
        "site": phase.site.to_string(),
        "on_device": phase.site.on_device,
        "bursts": phase.bursts,
        "threads": phase.threads,
        "time_ns": work.time_ns,
        "max_ns": phase.max_ns,
        "share": phase.share,
        "instructions": is_counted.then_some(work.instructions),
        "cycles": is_counted.then_some(work.cycles),
        "ipc": work.ipc(),
        "frequency_ghz": work.frequency_ghz(),
        "load_balance": balance.load,
        "instruction_balance": balance.instructions,
        "ipc_balance": balance.ipc,
        "frequency_balance": balance.frequency,
        "noise_ns": phase.noise_ns,
    })
}
