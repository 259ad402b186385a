//! Evaluates the library's views, and sorts their rows by run.

use std::collections::{BTreeMap, HashMap};

use arrow::array::{Float64Array, Int64Array, RecordBatch, StringArray};
use poplake_lake::Results;
use poplake_model::Diagnostic;
use poplake_results::{Detail, Measure};
use serde::de::DeserializeOwned;

use crate::engine::rows::{self, cell};
use crate::engine::{Session, pool_bytes};
use crate::library::View;
use crate::{DEFINITIONS_VERSION, Result};

/// Under a memory limit, each view that runs is given this much of the pool.
const BYTES_PER_VIEW: usize = 150_000_000;

/// Declares the fields of [`Detail`] that come from SQL. The view `_detail_X` fills the field X.
macro_rules! detail_tables {
    ($($field:ident),*) => {
        pub const DETAIL_VIEWS: &[&str] = &[$(concat!("_detail_", stringify!($field))),*];

        impl Outputs {
            pub fn detail(&self, run_id: &str) -> Result<Detail> {
                Ok(Detail { $($field: self.rows(concat!("_detail_", stringify!($field)), run_id)?,)* ..Detail::default() })
            }
        }
    };
}
detail_tables!(
    usage,
    code_usage,
    calls,
    matrix,
    waits,
    blame,
    critical_path,
    bursts,
    io_operations,
    io_sizes,
    io_files,
    io_patterns,
    hotspots,
    hints
);

/// The rows of several views, by the view's name.
#[derive(Default)]
pub struct Outputs(HashMap<String, Vec<RecordBatch>>);

impl Outputs {
    /// Plans and runs the views side by side, as many as the memory allows.
    pub async fn evaluate(session: &Session, names: &[&str]) -> Result<Self> {
        Self::evaluate_up_to(usize::MAX, session, names).await
    }

    pub async fn evaluate_up_to(most_at_once: usize, session: &Session, names: &[&str]) -> Result<Self> {
        let affordable = pool_bytes(&session.context.runtime_env()).map_or(usize::MAX, |bytes| bytes / BYTES_PER_VIEW);
        let at_once = affordable.clamp(1, most_at_once);
        let mut waiting = names.iter();
        let mut tasks = tokio::task::JoinSet::new();
        let mut outputs = HashMap::new();
        loop {
            for name in waiting.by_ref().take(at_once - tasks.len()).map(|name| name.to_string()) {
                let session = session.clone();
                tasks.spawn(async move { session.view(&name).await.map(|batches| (name, batches)) });
            }
            let Some(output) = tasks.join_next().await else { break };
            outputs.extend([output??]);
        }
        Ok(Self(outputs))
    }

    /// A view that was not evaluated has none.
    pub fn batches(&self, view: &str) -> &[RecordBatch] {
        self.0.get(view).map_or(&[], Vec::as_slice)
    }

    pub fn rows<T: DeserializeOwned>(&self, view: &str, run_id: &str) -> Result<Vec<T>> {
        rows::of_run(self.batches(view), run_id)
    }

    pub fn health(&self, run_id: &str) -> Result<Vec<Diagnostic>> {
        self.rows("_health", run_id)
    }

    /// A run's sums over the whole scope.
    pub fn quantities(&self, run_id: &str) -> Result<BTreeMap<String, f64>> {
        let mut quantities = BTreeMap::new();
        for batch in self.batches("quantities") {
            let run_ids = rows::texts(batch, "run_id")?;
            let parts = rows::texts(batch, "part")?;
            let is_wanted = |row: &usize| parts.value(*row) == WHOLE && run_ids.value(*row) == run_id;
            let Some(row) = (0..batch.num_rows()).find(is_wanted) else { continue };
            for field in batch.schema_ref().fields().iter().filter(|field| field.data_type().is_numeric()) {
                let value = cell(&rows::reals(batch, field.name())?, row).filter(|value| value.is_finite());
                quantities.extend(value.map(|value| (field.name().clone(), value)));
            }
        }
        Ok(quantities)
    }
}

/// The column `part` is this, or `w` and a window's number, or `r` and a region's name.
const WHOLE: &str = "all";

/// The measures of one run.
#[derive(Default)]
pub struct Parts {
    pub whole: Vec<Measure>,
    pub windows: BTreeMap<usize, Vec<Measure>>,
    pub regions: BTreeMap<String, Vec<Measure>>,
}

impl Parts {
    fn named(&mut self, part: &str) -> &mut Vec<Measure> {
        if let Some(region) = part.strip_prefix('r') {
            self.regions.entry(region.to_owned()).or_default()
        } else if let Some(number) = part.strip_prefix('w').and_then(|number| number.parse().ok()) {
            self.windows.entry(number).or_default()
        } else {
            &mut self.whole
        }
    }
}

/// Turns the views' metric columns into measures, by run id.
pub fn metrics<'a>(views: impl Iterator<Item = &'a View>, outputs: &Outputs) -> Result<HashMap<String, Parts>> {
    let mut by_run = HashMap::new();
    for view in views {
        for batch in outputs.batches(&view.name) {
            add_measures(view, batch, &mut by_run)?;
        }
    }
    Ok(by_run)
}

fn add_measures(view: &View, batch: &RecordBatch, by_run: &mut HashMap<String, Parts>) -> Result<()> {
    let run_ids = rows::texts(batch, "run_id")?;
    let parts = rows::texts(batch, "part")?;
    let reasons = rows::texts(batch, "reason")?;
    let metrics: Vec<_> =
        view.metrics.iter().map(|metric| MetricColumns::new(&metric.name, batch)).collect::<Result<_>>()?;
    for row in 0..batch.num_rows() {
        let measures = by_run.entry(run_ids.value(row).to_owned()).or_default().named(parts.value(row));
        measures.extend(metrics.iter().filter_map(|metric| metric.measure(row, cell(&reasons, row))));
    }
    Ok(())
}

/// A metric's column, with those named `<metric>_note` and `<metric>_applies` if the view has them.
struct MetricColumns<'a> {
    metric: &'a str,
    values: Float64Array,
    notes: Option<StringArray>,
    applies: Option<Int64Array>,
}

impl<'a> MetricColumns<'a> {
    fn new(metric: &'a str, batch: &RecordBatch) -> Result<Self> {
        let present = |name: String| batch.column_by_name(&name).map(|_| name);
        Ok(Self {
            metric,
            values: rows::reals(batch, metric)?,
            notes: present(format!("{metric}_note")).map(|name| rows::texts(batch, &name)).transpose()?,
            applies: present(format!("{metric}_applies")).map(|name| rows::integers(batch, &name)).transpose()?,
        })
    }

    /// `None` if the metric does not apply. `reason` is the row's explanation of any missing value.
    fn measure(&self, row: usize, reason: Option<&str>) -> Option<Measure> {
        let value = cell(&self.values, row).filter(|value| value.is_finite());
        let own_note = self.notes.as_ref().and_then(|notes| cell(notes, row));
        let note = own_note.or(reason.filter(|_| value.is_none()));
        let applies = self.applies.as_ref().is_none_or(|applies| cell(applies, row) == Some(1));
        let is_known = value.is_some() || note.is_some();
        (applies && is_known).then(|| Measure { metric: self.metric.to_owned(), value, note: note.map(str::to_owned) })
    }
}

/// Results of the current definitions that hold these measures, and nothing else.
pub fn results(measures: Vec<Measure>) -> Results {
    let mut results = Results { version: DEFINITIONS_VERSION, ..Results::default() };
    add_to_results(&mut results, measures);
    results
}

pub fn add_to_results(results: &mut Results, measures: impl IntoIterator<Item = Measure>) {
    for Measure { metric, value, note } in measures {
        results.notes.extend(note.map(|note| (metric.clone(), note)));
        results.metrics.insert(metric, value);
    }
}
