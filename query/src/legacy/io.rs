//! A run's file I/O for BasicAnalysis's tables.

use std::collections::BTreeMap;

use poplake_lake::Entry;
use poplake_results::legacy::IoBreakdown;

use crate::Result;
use crate::engine::{Engine, Session, rows};
use crate::select::has_table;

/// Empty for a run without file calls.
pub async fn io_breakdown(engine: &Engine, entry: &Entry) -> Result<IoBreakdown> {
    if !has_table(entry, "io_calls") {
        return Ok(IoBreakdown::default());
    }
    let session = engine.local_session([entry.clone()])?;
    Ok(IoBreakdown {
        operations: operations(&session).await?,
        sizes: session.rows("SELECT * FROM _basicanalysis_sizes ORDER BY operation, api DESC, min_bytes").await?,
        patterns: session.rows("SELECT * FROM _io_pattern_shares ORDER BY operation, place").await?,
        files: session.rows("SELECT * FROM _basicanalysis_files ORDER BY file IS NULL, time_ns DESC, file").await?,
        file_patterns: session.rows("SELECT * FROM _io_file_pattern_shares").await?,
    })
}

async fn operations(session: &Session) -> Result<BTreeMap<String, f64>> {
    let mut cells = BTreeMap::new();
    for batch in session.batches("SELECT * FROM io_by_operation").await? {
        let operations = rows::texts(&batch, "operation")?;
        for field in batch.schema_ref().fields().iter().filter(|field| field.data_type().is_numeric()) {
            let values = rows::reals(&batch, field.name())?;
            for (operation, value) in operations.iter().flatten().zip(&values) {
                if let Some(value) = value.filter(|value| value.is_finite()) {
                    cells.insert(format!("{operation}.{}", field.name()), value);
                }
            }
        }
    }
    Ok(cells)
}
