//! The join as a node of DataFusion's plans.

use std::fmt;
use std::sync::{Arc, OnceLock};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, SharedResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet, SpillMetrics};
use datafusion::physical_plan::projection::{EmbeddedProjection, ProjectionExec, try_embed_projection};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, apply_expression_roots, execute_stream,
};
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryStreamExt, stream};

use crate::inputs::Work;
use crate::join::Join;
use crate::side::Both;
use crate::spans::{Expression, Extent};

type Plan = Arc<dyn ExecutionPlan>;
type SharedWork = Shared<BoxFuture<'static, SharedResult<Arc<Work>>>>;

#[derive(Debug)]
pub struct OverlapJoinExec {
    inputs: Both<Plan>,
    join: Arc<Join>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
    /// Begun by the first partition that runs, for all.
    work: OnceLock<SharedWork>,
}

impl OverlapJoinExec {
    pub fn new(inputs: Both<Plan>, join: Arc<Join>, partitions: usize) -> Self {
        let properties = Arc::new(PlanProperties::new(
            EquivalenceProperties::new(Arc::clone(&join.schema)),
            Partitioning::UnknownPartitioning(partitions),
            EmissionType::Both,
            Boundedness::Bounded,
        ));
        Self { inputs, join, properties, metrics: ExecutionPlanMetricsSet::new(), work: OnceLock::new() }
    }

    fn partitions(&self) -> usize {
        self.properties.partitioning.partition_count()
    }

    fn prepare(&self, partition: usize, context: Arc<TaskContext>) -> SharedWork {
        let inputs = self.inputs.clone();
        let join = Arc::clone(&self.join);
        let metrics = SpillMetrics::new(&self.metrics, partition);
        let prepare = async move {
            let left = execute_stream(inputs.left, Arc::clone(&context))?;
            let right = execute_stream(inputs.right, Arc::clone(&context))?;
            Work::prepare(join, Both { left, right }, context, metrics).await
        };
        prepare.map(|work| work.map(Arc::new).map_err(Arc::new)).boxed().shared()
    }
}

impl ExecutionPlan for OverlapJoinExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.inputs.left, &self.inputs.right]
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        let inputs = Both { left: Arc::clone(&children[0]), right: Arc::clone(&children[1]) };
        Ok(Arc::new(Self::new(inputs, Arc::clone(&self.join), self.partitions())))
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Expression) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        let Both { left, right } = &self.join.condition.extents;
        let of_sides = [left, right].into_iter().flat_map(|side| side.keys.iter().chain([&side.low, &side.high]));
        let residual = self.join.condition.residual.as_ref().map(|residual| &residual.predicate);
        apply_expression_roots(of_sides.chain(residual), visit)
    }

    fn try_swapping_with_projection(&self, projection: &ProjectionExec) -> Result<Option<Plan>> {
        try_embed_projection(projection, self)
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let work = self.work.get_or_init(|| self.prepare(partition, context)).clone();
        let share = work.map(|work| work.map(|work| work.share()).map_err(DataFusionError::Shared));
        let metrics = BaselineMetrics::new(&self.metrics, partition);
        let batches = stream::once(share).try_flatten().try_filter(move |batch| {
            metrics.record_output(batch.num_rows());
            let has_rows = batch.num_rows() > 0;
            // A long search that finds nothing must still let the query be cancelled.
            tokio::task::coop::consume_budget().map(move |()| has_rows)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

impl EmbeddedProjection for OverlapJoinExec {
    fn with_projection(&self, kept: Option<Vec<usize>>) -> Result<Self> {
        let join = match kept {
            Some(kept) => Arc::new(self.join.project(&kept)?),
            None => Arc::clone(&self.join),
        };
        Ok(Self::new(self.inputs.clone(), join, self.partitions()))
    }
}

impl DisplayAs for OverlapJoinExec {
    fn fmt_as(&self, format: DisplayFormatType, out: &mut fmt::Formatter) -> fmt::Result {
        let Both { left, right } = &self.join.condition.extents;
        let mut parts = vec![
            format!("join_type={}", self.join.join_type),
            format!("left={}", describe(left)),
            format!("right={}", describe(right)),
        ];
        parts.extend(self.join.condition.residual.iter().map(|residual| format!("filter={}", residual.predicate)));
        match format {
            DisplayFormatType::TreeRender => write!(out, "{}", parts.join("\n")),
            _ => write!(out, "{}: {}", self.name(), parts.join(", ")),
        }
    }
}

/// Like `run_id@0 start_ns@1..end_ns@2`.
fn describe(extent: &Extent) -> String {
    let keys: String = extent.keys.iter().map(|key| format!("{key} ")).collect();
    format!("{keys}{}..{}", extent.low, extent.high)
}
