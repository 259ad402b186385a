//! Finds what a table name means.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use async_trait::async_trait;
use datafusion::catalog::{
    CatalogProvider, CatalogProviderList, MemoryCatalogProvider, MemoryCatalogProviderList, SchemaProvider,
};
use datafusion::datasource::empty::EmptyTable;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, TableType, cast, ident};
use datafusion::prelude::{DataFrame, SessionContext};
use futures::TryStreamExt;
use poplake_lake::{Entry, Lake, schema};
use tokio::sync::OnceCell;

use super::clip::{Clipped, Cuts, Mode};
use super::files::LakeTable;
use super::kept::keep;
use super::providers::{self, Provider, empty, memory_table, values_table, view_table};
use super::regional::RegionSums;
use super::stores::{LAKE_URL, read_only};
use super::{manifest_tables, needs};
use crate::library::{Library, View, codes};
use crate::structure::BurstTable;
use crate::tables::table_docs;
use crate::{Error, Result};

/// The view of sums that a roll-up computes, and that other sessions take from the manifests.
const QUANTITIES: &str = "quantities";
/// The one view that scans all intervals.
const ACTIVITY: &str = "_activity";
/// What the view `bursts` shows.
const LABELLED_BURSTS: &str = "_labelled_bursts";

tokio::task_local! {
    /// The views being planned, outermost first.
    static PLANNING: Vec<String>;
}

pub enum Purpose {
    Local,
    /// Every table must be one that Ballista can ship.
    Cluster,
    RollUp(Measuring),
}

/// What a roll-up adds to a session.
pub struct Measuring {
    pub cuts: Arc<Cuts>,
    /// Otherwise `regional_X` has no rows.
    pub sums_regions: bool,
    /// A condition on `intervals` for time that is to count as useful.
    pub also_useful: Option<String>,
    /// A context over the same runs, which takes the scan of all intervals.
    pub cluster: Option<SessionContext>,
}

/// A table, once the first query that names it has resolved it; `None` if there is none of that name.
type Slot = Arc<OnceCell<Option<Provider>>>;

pub struct Resolver {
    lake: Lake,
    library: Arc<Library>,
    runs: Arc<[Entry]>,
    purpose: Purpose,
    /// Plans the views. It is the resolver's own because a query may outlive the context that it came from.
    planner: OnceLock<SessionState>,
    slots: Mutex<HashMap<String, Slot>>,
}

impl Resolver {
    /// Makes a new resolver the default schema of a context.
    pub fn install(
        context: &SessionContext,
        lake: Lake,
        library: Arc<Library>,
        runs: Arc<[Entry]>,
        purpose: Purpose,
    ) -> Result<Arc<Self>> {
        let resolver =
            Arc::new(Self { lake, library, runs, purpose, planner: OnceLock::new(), slots: Mutex::default() });
        let mut planner = context.state();
        let names = planner.config_options().catalog.clone();
        let catalog =
            context.catalog(&names.default_catalog).ok_or_else(|| Error::Internal("no default catalog".into()))?;
        catalog.register_schema(&names.default_schema, resolver.clone())?;

        let own_catalog = MemoryCatalogProvider::new();
        own_catalog.register_schema(&names.default_schema, Arc::new(WayBack(Arc::downgrade(&resolver))))?;
        let own_catalogs = MemoryCatalogProviderList::new();
        own_catalogs.register_catalog(names.default_catalog, Arc::new(own_catalog));
        planner.register_catalog_list(Arc::new(own_catalogs));
        resolver.planner.get_or_init(|| planner);
        Ok(resolver)
    }

    pub fn provide(&self, name: &str, table: Provider) {
        self.slots().insert(name.to_owned(), Arc::new(OnceCell::from(Some(table))));
    }

    pub async fn evaluate(&self, name: &str) -> Result<Vec<RecordBatch>> {
        let plan = match self.library.view(name) {
            Some(view) if !self.is_needed(view) => return Ok(Vec::new()),
            // As a subquery it would lose its order.
            Some(view) if !view.is_stored => self.plan_view(view).await?,
            _ => self.plan(&format!("SELECT * FROM {name}")).await?,
        };
        Ok(DataFrame::new(self.planner().clone(), plan).collect().await?)
    }

    fn planner(&self) -> &SessionState {
        self.planner.get().expect("`install` sets the planner")
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<String, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn measuring(&self) -> Option<&Measuring> {
        match &self.purpose {
            Purpose::RollUp(measuring) => Some(measuring),
            Purpose::Local | Purpose::Cluster => None,
        }
    }

    async fn get(&self, name: &str) -> Result<Option<Provider>> {
        if PLANNING.try_with(|outer| outer.iter().any(|view| view == name)).unwrap_or(false) {
            return Err(Error::Usage(format!("the view {name} is defined in terms of itself")));
        }
        // Users' views may form cycles, in which two queries waiting on each other's slot would hang.
        if let Some(view) = self.library.view(name).filter(|view| view.is_custom) {
            return Ok(Some(view_table(self.plan_view(view).await?)));
        }
        let slot = Arc::clone(self.slots().entry(name.to_owned()).or_default());
        slot.get_or_try_init(|| Box::pin(self.resolve(name))).await.cloned()
    }

    async fn resolve(&self, name: &str) -> Result<Option<Provider>> {
        if let Some(table) = self.manifest_table(name)? {
            return Ok(Some(table));
        }
        if name == schema::INTERVALS.name
            && let Some(condition) = self.measuring().and_then(|measuring| measuring.also_useful.as_ref())
        {
            return self.intervals_with_useful(condition).await.map(Some);
        }
        if name == LABELLED_BURSTS {
            return self.labelled_bursts().await;
        }
        let stored_name = name.strip_prefix("stored_").unwrap_or(name);
        if let Some(table) = schema::TABLES.iter().find(|table| table.name == stored_name) {
            return self.stored_table(table).map(Some);
        }
        if let Some(view) = self.library.view(name) {
            return self.library_view(view).await.map(Some);
        }
        if let Some(inner) = name.strip_prefix("regional_") {
            return self.regional(inner).await.map(Some);
        }
        match Mode::split_name(name) {
            Some((mode, inner)) => self.clipped(inner, mode).await,
            None => Ok(None),
        }
    }

    fn manifest_table(&self, name: &str) -> Result<Option<Provider>> {
        if name == QUANTITIES && self.measuring().is_some() {
            return Ok(None);
        }
        let Some(batch) = manifest_tables::build(name, &self.runs, &self.library)? else { return Ok(None) };
        match self.purpose {
            Purpose::Cluster => values_table(&batch).map(Some),
            _ => memory_table(batch.schema(), vec![batch]).map(Some),
        }
    }

    async fn intervals_with_useful(&self, condition: &str) -> Result<Provider> {
        let state = format!("CASE WHEN {condition} THEN $state_useful ELSE state_id END");
        let sql = format!("SELECT * REPLACE ({state} AS state_id) FROM stored_intervals");
        Ok(view_table(self.plan(&codes::fill_in(&sql)).await?))
    }

    /// A cluster cannot follow a thread in order, so there the bursts lack the columns that need it.
    async fn labelled_bursts(&self) -> Result<Option<Provider>> {
        match self.purpose {
            Purpose::Cluster => self.get("_bursts").await,
            _ => Ok(Some(Arc::new(BurstTable { lake: self.lake.clone(), runs: Arc::clone(&self.runs) }))),
        }
    }

    fn stored_table(&self, table: &schema::Table) -> Result<Provider> {
        let mut files = Vec::new();
        for entry in self.runs.iter() {
            let own = entry.files().filter(|file| file.table() == table.name);
            files.extend(own.map(|file| (entry.manifest.run_id.clone(), file.clone())));
        }
        Ok(match self.purpose {
            // When DataFusion drops an empty branch of a union, it may push a filter to a like-named column of the
            // wrong table. The library's views are safe from that, but users' queries need not be.
            Purpose::Local if files.is_empty() => Arc::new(EmptyTable::new(table.arrow_with_text(DataType::Utf8View))),
            _ if files.is_empty() => empty(table.arrow())?,
            Purpose::Cluster => Arc::new(LakeTable::listing(LAKE_URL, table, &files)?),
            _ => Arc::new(LakeTable::new(LAKE_URL, table, files)?),
        })
    }

    async fn library_view(&self, view: &View) -> Result<Provider> {
        let plan = self.plan_view(view).await?;
        match self.measuring() {
            Some(_) if !self.is_needed(view) => empty(Arc::clone(plan.schema().inner())),
            Some(measuring) if view.is_stored => self.compute_once(view, plan, measuring).await,
            _ => Ok(view_table(plan)),
        }
    }

    async fn compute_once(&self, view: &View, plan: LogicalPlan, measuring: &Measuring) -> Result<Provider> {
        let cluster = measuring.cluster.as_ref().filter(|_| view.name == ACTIVITY);
        let mut frame = match cluster {
            Some(cluster) => cluster.table(ACTIVITY).await?,
            None => DataFrame::new(self.planner().clone(), plan),
        };
        if view.name == QUANTITIES {
            frame = with_real_numbers(frame)?;
        }
        let kept = async { keep(frame.execute_stream().await?, self.planner().runtime_env()).await };
        kept.await.map_err(|error| match cluster {
            Some(_) => Error::Cluster(error.find_root().strip_backtrace()),
            None => error.into(),
        })
    }

    /// Outside a roll-up nothing is cut off, and there is one bin.
    async fn clipped(&self, inner: &str, mode: Mode) -> Result<Option<Provider>> {
        let Some(table) = self.get(inner).await? else { return Ok(None) };
        let cuts = self.measuring().map(|measuring| &measuring.cuts).filter(|_| !providers::is_empty(&table));
        Ok(Some(match (mode, cuts) {
            (Mode::Scoped, Some(cuts)) if cuts.is_whole() => table,
            (_, Some(cuts)) => Arc::new(Clipped::new(table, Arc::clone(cuts), mode)),
            (Mode::Binned, None) => {
                view_table(self.plan(&format!("SELECT *, CAST(0 AS INT) AS bin FROM {inner}")).await?)
            }
            (_, None) => table,
        }))
    }

    /// Outside a roll-up it has no rows.
    async fn regional(&self, inner: &str) -> Result<Provider> {
        let plan = self.plan(&format!("SELECT * FROM {inner} WHERE region_path IS NOT NULL")).await?;
        let mut sums = RegionSums::new(plan.schema().as_arrow())?;
        if let Some(Measuring { cuts, .. }) = self.measuring().filter(|measuring| measuring.sums_regions) {
            let mut batches = DataFrame::new(self.planner().clone(), plan).execute_stream().await?;
            while let Some(batch) = batches.try_next().await? {
                sums.add(&batch, cuts)?;
            }
        }
        let sums = sums.finish()?;
        if sums.num_rows() == 0 { empty(sums.schema()) } else { memory_table(sums.schema(), vec![sums]) }
    }

    async fn plan(&self, sql: &str) -> Result<LogicalPlan> {
        let plan = self.planner().create_logical_plan(sql).await?;
        read_only().verify_plan(&plan)?;
        Ok(plan)
    }

    /// An error names the innermost view that is at fault.
    async fn plan_view(&self, view: &View) -> Result<LogicalPlan> {
        let mut outer = PLANNING.try_with(Vec::clone).unwrap_or_default();
        outer.push(view.name.clone());
        match PLANNING.scope(outer, self.plan(&view.sql)).await {
            Err(Error::Usage(cause)) => Err(view.error(cause)),
            plan => plan,
        }
    }

    fn is_needed(&self, view: &View) -> bool {
        let Some(need) = &view.needs else { return true };
        let starts_late = self.measuring().is_some_and(|measuring| measuring.cuts.starts_late());
        self.runs.iter().any(|entry| needs::is_met(need, entry, starts_late))
    }
}

/// The formulas divide, and must see the same types in a roll-up as in the stored sums.
fn with_real_numbers(frame: DataFrame) -> Result<DataFrame> {
    let mut columns = Vec::new();
    for field in frame.schema().fields() {
        let column = ident(field.name());
        let is_number = field.data_type().is_numeric();
        columns.push(if is_number { cast(column, DataType::Float64).alias(field.name()) } else { column });
    }
    Ok(frame.select(columns)?)
}

impl std::fmt::Debug for Resolver {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} runs", self.runs.len())
    }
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
        let kind = if self.library.view(name).is_some() { TableType::View } else { TableType::Base };
        Ok(self.table_exist(name).then_some(kind))
    }

    fn table_exist(&self, name: &str) -> bool {
        self.table_names().iter().any(|known| known == name)
    }
}

/// The resolver as its own planner sees it. A strong reference would keep both alive for ever.
#[derive(Debug)]
struct WayBack(Weak<Resolver>);

#[async_trait]
impl SchemaProvider for WayBack {
    fn table_names(&self) -> Vec<String> {
        self.0.upgrade().map(|resolver| resolver.table_names()).unwrap_or_default()
    }

    async fn table(&self, name: &str) -> datafusion::common::Result<Option<Provider>> {
        let Some(resolver) = self.0.upgrade() else { return Ok(None) };
        resolver.table(name).await
    }

    fn table_exist(&self, name: &str) -> bool {
        self.0.upgrade().is_some_and(|resolver| resolver.table_exist(name))
    }
}
