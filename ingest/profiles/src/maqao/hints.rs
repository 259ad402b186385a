//! The speedups that MAQAO's static analysis predicts.

use poplake_model::{Hint, Result};

use super::functions::loop_name;
use super::table::Table;

const FULLY_VECTORISED: &str = "fully vectorised";

/// Each change with its column in `expert_loops.csv`, its global metric, and its column in `static_speedup_if.csv`.
const CHANGES: [(&str, &str, &str, &str); 5] = [
    ("free of scalar integer work", "Speedup if no scalar integer", "speedup_if_clean", "If Clean"),
    ("floating-point arithmetic vectorised", "Speedup if FP arith vectorized", "speedup_if_fp_vect", "If FP Vect"),
    (FULLY_VECTORISED, "Speedup if fully vectorized", "speedup_if_fully_vectorised", "If Fully Vect"),
    ("only floating-point arithmetic", "Speedup if FP only", "speedup_if_FP_only", "If FP Only"),
    ("all data in the L1 cache", "Speedup if data in L1", "speedup_if_L1", "If L1"),
];

/// The changes that would pay. Full vectorisation is always listed, so that each loop's figures are kept.
pub fn of_loops(expert_loops: &Table) -> Result<Vec<Hint>> {
    let mut hints = Vec::new();
    for row in expert_loops.rows() {
        let fraction = |column| row.number(column).map(|percent| percent.map(|percent| percent / 100.0));
        let id = row.text("ID").unwrap_or_default();
        let figures = Hint {
            target: loop_name(id.strip_prefix("Loop ").unwrap_or(id), row.text("Source Function")),
            source: row.text("Source Location").map(str::to_owned),
            coverage: fraction("Coverage (% app. time)")?,
            vectorisation_ratio: fraction("Vectorization Ratio (%)")?,
            vectorisation_efficiency: fraction("Vectorization Efficiency (%)")?,
            ..Hint::default()
        };
        for (change, column, ..) in CHANGES {
            let is_listed = |&speedup: &f64| speedup > 1.0 || (speedup == 1.0 && change == FULLY_VECTORISED);
            let speedup = row.number(column)?.filter(is_listed);
            hints.extend(speedup.map(|speedup| Hint { change: change.to_owned(), speedup, ..figures.clone() }));
        }
    }
    Ok(hints)
}

pub fn of_global_metrics(metrics: &Table) -> Result<Vec<Hint>> {
    let mut hints = Vec::new();
    for (change, _, metric, _) in CHANGES {
        let speedup = metrics.metric(metric).map(|row| row.number("value")).transpose()?;
        hints.extend(whole_run(change, speedup.flatten()));
    }
    Ok(hints)
}

/// The table has a row for each number of loops changed; the last is for all of them.
pub fn of_cumulative_speedups(speedups: &Table) -> Result<Vec<Hint>> {
    let Some(row) = speedups.rows().last() else { return Ok(Vec::new()) };
    let mut hints = Vec::new();
    for (change, .., column) in CHANGES {
        hints.extend(whole_run(change, row.number(column)?));
    }
    Ok(hints)
}

fn whole_run(change: &str, speedup: Option<f64>) -> Option<Hint> {
    let speedup = speedup.filter(|&speedup| speedup > 1.0)?;
    let (target, change) = ("whole run".to_owned(), change.to_owned());
    Some(Hint { target, change, speedup, coverage: Some(1.0), ..Hint::default() })
}
