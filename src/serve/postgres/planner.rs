//! Runs each plan to its end under the service's limits, whichever way it arrived.

use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::DataFusionError;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use futures::TryStreamExt;
use poplake_query::engine::read_only;

use crate::Result;
use crate::serve::limits::Limits;
use crate::verbs::sql::check_row_count;

/// A query that never yields cannot be cancelled; this long after its limit, the process ends instead.
const LAST_CALL: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Limited {
    limits: Limits,
    next_plan: Mutex<Option<LogicalPlan>>,
}

impl Limited {
    pub fn new(limits: Limits) -> Self {
        Self { limits, next_plan: Mutex::default() }
    }

    /// It takes the place of the next plan. A prepared statement's own plan names the files of when it was prepared.
    pub fn next_plan(&self) -> MutexGuard<'_, Option<LogicalPlan>> {
        self.next_plan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run(&self, plan: &LogicalPlan, state: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        let physical = DefaultPhysicalPlanner::default().create_physical_plan(plan, state).await?;
        let mut stream = execute_stream(physical, state.task_ctx())?;
        let mut batches = Vec::new();
        let mut rows = 0;
        while let Some(batch) = stream.try_next().await? {
            rows += batch.num_rows();
            check_row_count(rows, self.limits.max_rows)?;
            batches.push(batch);
        }
        Ok(MemorySourceConfig::try_new_exec(&[batches], stream.schema(), None)?)
    }
}

#[async_trait]
impl QueryPlanner for Limited {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        state: &dyn Session,
    ) -> Result<Arc<dyn ExecutionPlan>, DataFusionError> {
        let fresh = self.next_plan().take();
        let plan = fresh.as_ref().unwrap_or(plan);
        read_only().verify_plan(plan)?;
        let _watched = end_process_after(self.limits.query_timeout.duration().saturating_add(LAST_CALL));
        let outcome = self.limits.within_time(self.run(plan, state)).await;
        outcome.map_err(|failure| DataFusionError::Execution(failure.to_string()))
    }
}

/// Unless the result is dropped before.
fn end_process_after(time: Duration) -> Sender<()> {
    let (running, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        if ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout) {
            std::process::exit(3);
        }
    });
    running
}
