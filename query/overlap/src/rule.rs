//! Replaces the joins that would compare every pair of rows, or every pair with equal keys.

use std::sync::Arc;

use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{JoinType, NullEquality, Result};
use datafusion::config::ConfigOptions;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::utils::{JoinFilter, build_join_schema};
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec};

use crate::condition::Condition;
use crate::join::{Join, Kind};
use crate::operator::OverlapJoinExec;
use crate::side::Both;
use crate::spans::{Expression, Keys};

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Debug)]
pub struct UseOverlapJoin;

impl PhysicalOptimizerRule for UseOverlapJoin {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        let replace = |node: Plan| {
            let replacement = Original::of(&node).map(|join| join.replacement(config)).transpose()?.flatten();
            Ok(replacement.map_or(Transformed::no(node), Transformed::yes))
        };
        plan.transform_up(replace).data()
    }

    fn name(&self) -> &str {
        "UseOverlapJoin"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// A join as DataFusion planned it.
struct Original<'a> {
    inputs: Both<&'a Plan>,
    join_type: JoinType,
    filter: &'a JoinFilter,
    equalities: &'a [(Expression, Expression)],
    null_equality: NullEquality,
    projection: Option<&'a [usize]>,
}

impl<'a> Original<'a> {
    fn of(plan: &'a Plan) -> Option<Self> {
        if let Some(join) = plan.downcast_ref::<NestedLoopJoinExec>() {
            return Some(Self {
                inputs: Both { left: join.left(), right: join.right() },
                join_type: *join.join_type(),
                filter: join.filter()?,
                equalities: &[],
                null_equality: NullEquality::NullEqualsNothing,
                projection: join.projection().as_deref(),
            });
        }
        // `NOT IN` has its own rules for NULL.
        let join = plan.downcast_ref::<HashJoinExec>().filter(|join| !join.null_aware)?;
        Some(Self {
            inputs: Both { left: join.left(), right: join.right() },
            join_type: *join.join_type(),
            filter: join.filter()?,
            equalities: join.on(),
            null_equality: join.null_equality(),
            projection: join.projection.as_deref(),
        })
    }

    fn replacement(&self, config: &ConfigOptions) -> Result<Option<Plan>> {
        let (left, right) = self.equalities.iter().cloned().unzip();
        let Some(condition) = Condition::find(self.filter, Both { left, right })? else { return Ok(None) };
        let Some((kind, key_fields)) = Kind::of(self.join_type).zip(self.key_fields()) else { return Ok(None) };
        let nulls_are_equal = self.null_equality == NullEquality::NullEqualsNull;
        let converter = (!key_fields.is_empty()).then(|| RowConverter::new(key_fields)).transpose()?;
        let keys = converter.map(|converter| Arc::new(Keys { converter, nulls_are_equal }));

        let Both { left, right } = self.inputs;
        let (schema, columns) = build_join_schema(&left.schema(), &right.schema(), &self.join_type);
        let mut join = Join {
            join_type: self.join_type,
            kind,
            condition: Arc::new(condition),
            keys,
            schema: schema.into(),
            columns,
        };
        if let Some(kept) = self.projection {
            join = join.project(kept)?;
        }
        let inputs = Both { left: Arc::clone(left), right: Arc::clone(right) };
        Ok(Some(Arc::new(OverlapJoinExec::new(inputs, Arc::new(join), config.execution.target_partitions))))
    }

    /// `None` if some key cannot be compared by its bytes.
    fn key_fields(&self) -> Option<Vec<SortField>> {
        let field = |(left, right): &(Expression, Expression)| {
            let data_type = left.data_type(&self.inputs.left.schema()).ok()?;
            let is_same = right.data_type(&self.inputs.right.schema()).ok()? == data_type;
            (is_same && is_equal_by_bytes(&data_type)).then(|| SortField::new(data_type))
        };
        self.equalities.iter().map(field).collect()
    }
}

/// A float has two zeros.
fn is_equal_by_bytes(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_equal_by_bytes(values),
        other => !other.is_floating() && !other.is_nested(),
    }
}
