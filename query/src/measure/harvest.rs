//! Sorts the rows of the library's views by run.

use std::collections::{BTreeMap, HashMap};

use arrow::array::RecordBatch;
use poplake_results::Measure;
use serde_json::Value;

use crate::Result;
use crate::engine::rows::{self, cell};
use crate::library::View;

/// Measures by run id and part.
pub type Parts = HashMap<String, BTreeMap<String, Vec<Measure>>>;

/// Turns a view's metric columns into measures.
pub fn metrics(view: &View, batches: &[RecordBatch], parts: &mut Parts) -> Result<()> {
    for batch in batches {
        let has = |name: &str| batch.column_by_name(name).is_some();
        let (runs, part_names, reasons) =
            (rows::texts(batch, "run_id")?, rows::texts(batch, "part")?, rows::texts(batch, "reason")?);
        let mut columns = Vec::new();
        for metric in view.metrics.iter().map(|definition| &definition.name) {
            let (note, applies) = (format!("{metric}_note"), format!("{metric}_applies"));
            let notes = has(&note).then(|| rows::texts(batch, &note)).transpose()?;
            let applies = has(&applies).then(|| rows::integers(batch, &applies)).transpose()?;
            columns.push((metric, rows::reals(batch, metric)?, notes, applies));
        }
        for row in 0..batch.num_rows() {
            let part = parts
                .entry(runs.value(row).to_owned())
                .or_default()
                .entry(part_names.value(row).to_owned())
                .or_default();
            for (metric, values, notes, applies) in &columns {
                let value = cell(values, row).filter(|value| value.is_finite());
                let note = notes
                    .as_ref()
                    .and_then(|notes| cell(notes, row))
                    .or(cell(&reasons, row).filter(|_| value.is_none()));
                if (value.is_some() || note.is_some())
                    && applies.as_ref().is_none_or(|applies| cell(applies, row) == Some(1))
                {
                    part.push(Measure { metric: (*metric).clone(), value, note: note.map(str::to_owned) });
                }
            }
        }
    }
    Ok(())
}

/// Each run's sums over the whole scope.
pub fn quantities(batches: &[RecordBatch]) -> Result<HashMap<String, BTreeMap<String, f64>>> {
    let mut by_run: HashMap<String, BTreeMap<String, f64>> = HashMap::new();
    for batch in batches {
        let (runs, parts) = (rows::texts(batch, "run_id")?, rows::texts(batch, "part")?);
        let whole: Vec<usize> = (0..batch.num_rows()).filter(|row| parts.value(*row) == "all").collect();
        for field in batch.schema().fields().iter().filter(|field| field.data_type().is_numeric()) {
            let values = rows::reals(batch, field.name())?;
            for (row, value) in
                whole.iter().filter_map(|row| Some((*row, cell(&values, *row).filter(|value| value.is_finite())?)))
            {
                by_run.entry(runs.value(row).to_owned()).or_default().insert(field.name().clone(), value);
            }
        }
    }
    Ok(by_run)
}

/// Rows as JSON objects, in their order.
pub fn by_run(batches: &[RecordBatch]) -> Result<HashMap<String, Vec<Value>>> {
    let mut by_run: HashMap<String, Vec<Value>> = HashMap::new();
    for row in rows::decode::<Value>(batches)? {
        by_run.entry(row["run_id"].as_str().unwrap_or_default().to_owned()).or_default().push(row);
    }
    Ok(by_run)
}
