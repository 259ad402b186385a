//! Finds what a table name means.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{SchemaProvider, TableProvider};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::{MemTable, ViewTable};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{EmptyRelation, LogicalPlan, LogicalPlanBuilder, TableType, cast, ident, lit};
use datafusion::prelude::{DataFrame, SessionContext};
use poplake_lake::{Entry, schema};
use tokio::sync::OnceCell;

use super::clip::{Clipped, Cuts, Mode};
use super::{LAKE_URL, LakeTable, Session, catalog_tables, table_docs};
use crate::library::{Library, View};
use crate::{Error, Result};

type Provider = Arc<dyn TableProvider>;

tokio::task_local! {
    /// The views being planned, outermost first.
    static PLANNING: Vec<String>;
}

/// What a roll-up adds to a session.
pub struct Measuring {
    pub cuts: Arc<Cuts>,
    /// A condition on `intervals` for time that is to count as useful.
    pub also_useful: Option<String>,
    /// Runs the scan of all intervals.
    pub cluster: Option<Session>,
}

pub struct Resolver {
    library: Arc<Library>,
    runs: Arc<[Entry]>,
    /// Every table must be one that Ballista can ship.
    is_portable: bool,
    measuring: Option<Measuring>,
    state: Box<dyn Fn() -> Option<SessionState> + Send + Sync>,
    known: Mutex<HashMap<String, Arc<OnceCell<Option<Provider>>>>>,
}

impl std::fmt::Debug for Resolver {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} runs", self.runs.len())
    }
}

impl Resolver {
    pub fn new(library: Arc<Library>, runs: Arc<[Entry]>, is_portable: bool, measuring: Option<Measuring>) -> Self {
        Self { library, runs, is_portable, measuring, state: Box::new(|| None), known: Mutex::default() }
    }

    /// The context owns the resolver, so the way back is weak.
    pub fn planning_with(self, context: &SessionContext) -> Self {
        let state = context.state_weak_ref();
        Self { state: Box::new(move || state.upgrade().map(|state| state.read().clone())), ..self }
    }

    pub fn provide(&self, name: &str, table: Provider) {
        self.known
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(name.to_owned(), Arc::new(OnceCell::from(Some(table))));
    }

    /// A view's rows. One that no run needs is not even planned.
    pub async fn evaluate(&self, name: &str) -> Result<Vec<RecordBatch>> {
        let plan = match self.library.view(name) {
            Some(view) if !self.is_needed(view) => return Ok(Vec::new()),
            Some(view) if !view.is_stored => self.plan(view).await?,
            _ => self.state()?.create_logical_plan(&format!("SELECT * FROM {name}")).await?,
        };
        Ok(DataFrame::new(self.state()?, plan).collect().await?)
    }

    fn state(&self) -> Result<SessionState> {
        (self.state)().ok_or_else(|| Error::Internal("the session has ended".into()))
    }

    async fn get(&self, name: &str) -> Result<Option<Provider>> {
        if PLANNING.try_with(|outer| outer.iter().any(|view| view == name)).unwrap_or(false) {
            return Err(Error::Usage(format!("the view {name} is defined in terms of itself")));
        }
        // Users' views may form cycles, in which two queries waiting on each other's cell would hang.
        if let Some(view) = self.library.view(name).filter(|view| view.is_custom) {
            return Ok(Some(view_table(self.plan(view).await?)));
        }
        let cell =
            Arc::clone(self.known.lock().unwrap_or_else(PoisonError::into_inner).entry(name.to_owned()).or_default());
        cell.get_or_try_init(|| Box::pin(self.resolve(name))).await.cloned()
    }

    async fn resolve(&self, name: &str) -> Result<Option<Provider>> {
        let computes_it = self.measuring.is_some() && name == "quantities";
        if !computes_it && let Some(batch) = catalog_tables::build(name, &self.runs, &self.library)? {
            return self.in_memory(batch.schema(), vec![batch]).map(Some);
        }
        if let Some(condition) =
            self.measuring.as_ref().and_then(|measuring| measuring.also_useful.as_ref()).filter(|_| name == "intervals")
        {
            let sql = format!(
                "SELECT * REPLACE (CASE WHEN {condition} THEN 1 ELSE state_id END AS state_id) FROM stored_intervals"
            );
            return Ok(Some(view_table(self.state()?.create_logical_plan(&sql).await?)));
        }
        if let Some(table) =
            schema::TABLES.iter().find(|table| table.name == name.strip_prefix("stored_").unwrap_or(name))
        {
            return self.stored(table).map(Some);
        }
        if let Some(view) = self.library.view(name) {
            return self.view(view).await.map(Some);
        }
        let modes = [("scoped_", Mode::Scoped), ("binned_", Mode::Binned), ("earlier_", Mode::Earlier)];
        let Some((inner, mode)) = modes.into_iter().find_map(|(prefix, mode)| Some((name.strip_prefix(prefix)?, mode)))
        else {
            return Ok(None);
        };
        let Some(table) = self.get(inner).await? else { return Ok(None) };
        let is_empty = matches!(table.get_logical_plan().as_deref(), Some(LogicalPlan::EmptyRelation(_)));
        match &self.measuring {
            Some(measuring) if !is_empty && (mode != Mode::Scoped || !measuring.cuts.is_whole()) => {
                Ok(Some(Arc::new(Clipped::new(table, Arc::clone(&measuring.cuts), mode))))
            }
            _ if mode != Mode::Binned => Ok(Some(table)),
            _ => Ok(Some(view_table(
                self.state()?.create_logical_plan(&format!("SELECT *, CAST(0 AS INT) AS bin FROM {inner}")).await?,
            ))),
        }
    }

    fn stored(&self, table: &schema::Table) -> Result<Provider> {
        let of_run = |entry: &Entry| {
            let files = entry.files().filter(|file| file.table() == table.name);
            files.map(|file| (entry.manifest.run_id.clone(), file.clone())).collect::<Vec<_>>()
        };
        let files: Vec<_> = self.runs.iter().flat_map(of_run).collect();
        Ok(match (files.is_empty(), self.is_portable) {
            // When DataFusion drops an empty branch of a union, it may push a filter to a like-named column of the
            // wrong table. The library's views are safe from that, but users' queries need not be.
            (true, false) if self.measuring.is_none() => {
                Arc::new(EmptyTable::new(table.arrow_with_text(DataType::Utf8View)))
            }
            (true, _) => empty(table.arrow())?,
            (_, true) => Arc::new(LakeTable::listing(LAKE_URL, table, &files)?),
            (_, false) => Arc::new(LakeTable::new(LAKE_URL, table, files)?),
        })
    }

    async fn view(&self, view: &View) -> Result<Provider> {
        let plan = self.plan(view).await?;
        let schema = Arc::clone(plan.schema().inner());
        let Some(measuring) = &self.measuring else { return Ok(view_table(plan)) };
        if !self.is_needed(view) {
            return empty(schema);
        }
        if !view.is_stored {
            return Ok(view_table(plan));
        }
        let mut frame = match &measuring.cluster {
            Some(cluster) if view.name == "_activity" => cluster.query("SELECT * FROM _activity").await?,
            _ => DataFrame::new(self.state()?, plan),
        };
        if view.name == "quantities" {
            // The formulas divide, and must see the same types here as in the stored sums.
            let real = |field: &arrow::datatypes::FieldRef| match field.data_type().is_numeric() {
                true => cast(ident(field.name()), DataType::Float64).alias(field.name()),
                false => ident(field.name()),
            };
            frame = frame.select(schema.fields().iter().map(real))?;
        }
        let planned = Arc::clone(frame.schema().inner());
        let batches = frame.collect().await?;
        self.in_memory(batches.first().map_or(planned, RecordBatch::schema), batches)
    }

    async fn plan(&self, view: &View) -> Result<LogicalPlan> {
        let mut outer = PLANNING.try_with(Vec::clone).unwrap_or_default();
        outer.push(view.name.clone());
        let plan = PLANNING.scope(outer, self.state()?.create_logical_plan(&view.sql)).await.map_err(Error::from);
        match plan.and_then(|plan| Ok(super::read_only().verify_plan(&plan).map(|()| plan)?)) {
            Err(Error::Usage(cause)) if !cause.contains(".sql") => {
                Err(Error::Usage(format!("{}, view {}: {cause}", view.file, view.name)))
            }
            plan => plan,
        }
    }

    fn is_needed(&self, view: &View) -> bool {
        let Some(need) = view.needs.as_deref() else { return true };
        let needs_it = |entry: &Entry| {
            let facts = &entry.manifest.facts;
            let has = |table| entry.files().any(|file| file.table() == table);
            match need {
                "replay" => facts.no_replay.is_none() && !has("imported_totals"),
                "window" => {
                    self.measuring.as_ref().is_some_and(|measuring| measuring.cuts.starts_late())
                        && facts.no_replay.is_none()
                }
                "intervals" => !has("imported_totals"),
                "imported" => has("imported_totals"),
                "io" => has("io_calls") || has("imported_totals"),
                "hotspots" => facts.sampled || has("profile"),
                "samples" => facts.sampled,
                "burst" => facts.burst_mode,
                "openmp" => facts.uses("OpenMP"),
                "hybrid" => facts.is_hybrid(),
                "gpu" => facts.uses_gpu(),
                "devices" => facts.devices > 0,
                "nodes" => facts.nodes > 1,
                table => has(table),
            }
        };
        self.runs.iter().any(needs_it)
    }

    fn in_memory(&self, schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<Provider> {
        if !self.is_portable {
            return Ok(Arc::new(MemTable::try_new(schema, vec![batches])?));
        }
        let mut rows = Vec::new();
        for batch in &batches {
            for row in 0..batch.num_rows() {
                rows.push(
                    batch
                        .columns()
                        .iter()
                        .map(|column| ScalarValue::try_from_array(column, row).map(lit))
                        .collect::<Result<_, _>>()?,
                );
            }
        }
        if rows.is_empty() {
            empty(schema)
        } else {
            Ok(view_table(named(LogicalPlanBuilder::values(rows)?, &schema)?.build()?))
        }
    }
}

/// `VALUES` numbers its columns, and a plan loses any other names on its way to a cluster.
fn named(values: LogicalPlanBuilder, schema: &SchemaRef) -> Result<LogicalPlanBuilder> {
    let column = |(number, field): (usize, &arrow::datatypes::FieldRef)| {
        cast(ident(format!("column{number}")), field.data_type().clone()).alias(field.name())
    };
    Ok(values.project((1..).zip(schema.fields()).map(column))?)
}

fn view_table(plan: LogicalPlan) -> Provider {
    Arc::new(ViewTable::new(plan, None))
}

/// A plan, not a table, so that the optimiser can drop the joins and unions around it.
fn empty(schema: SchemaRef) -> Result<Provider> {
    Ok(view_table(LogicalPlan::EmptyRelation(EmptyRelation {
        produce_one_row: false,
        schema: Arc::new(DFSchema::try_from(schema)?),
    })))
}

#[async_trait]
impl SchemaProvider for Resolver {
    fn table_names(&self) -> Vec<String> {
        let views = self.library.views.iter().filter(|view| view.is_public()).map(|view| view.name.clone());
        table_docs().map(|table| table.name.to_owned()).chain(views).collect()
    }

    async fn table(&self, name: &str) -> datafusion::common::Result<Option<Provider>> {
        Ok(self.get(name).await?)
    }

    async fn table_type(&self, name: &str) -> datafusion::common::Result<Option<TableType>> {
        Ok(self
            .table_exist(name)
            .then(|| if self.library.view(name).is_some() { TableType::View } else { TableType::Base }))
    }

    fn table_exist(&self, name: &str) -> bool {
        self.table_names().iter().any(|known| known == name)
    }
}
