//! The DataFusion settings of a roll-up.
//!
//! Planning outweighs running for most of the library's views, so the rules that gain them nothing are left out.

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::optimizer::Optimizer;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::SessionContext;

use super::memory::fitting_config;

const IDLE_LOGICAL_RULES: [&str; 16] = [
    "rewrite_set_comparison",
    "unions_to_filter",
    "eliminate_join",
    "decorrelate_lateral_join",
    "eliminate_duplicated_expr",
    "eliminate_filter",
    "eliminate_cross_join",
    "eliminate_limit",
    "filter_null_join_keys",
    "eliminate_outer_join",
    "push_down_limit",
    "single_distinct_aggregation_to_group_by",
    "eliminate_group_by_constant",
    "common_sub_expression_eliminate",
    "extract_leaf_expressions",
    "push_down_leaf_projections",
];

const IDLE_PHYSICAL_RULES: [&str; 11] = [
    "aggregate_statistics",
    "LimitedDistinctAggregation",
    "WindowTopN",
    "ProjectionPushdown",
    "LimitAggregation",
    "LimitPushPastWindows",
    "HashJoinBuffering",
    "LimitPushdown",
    "TopKRepartition",
    "PushdownSort",
    "FilterPushdown(Post)",
];

pub fn lean_context(runtime: Arc<RuntimeEnv>, is_parallel: bool) -> SessionContext {
    let mut config = fitting_config(&runtime);
    if !is_parallel {
        config = config.with_target_partitions(1);
    }
    config.options_mut().optimizer.max_passes = 1;
    config.options_mut().optimizer.enable_dynamic_filter_pushdown = false;

    let mut logical_rules = Optimizer::new().rules;
    logical_rules.retain(|rule| !IDLE_LOGICAL_RULES.contains(&rule.name()));
    let mut physical_rules = PhysicalOptimizer::new().rules;
    physical_rules.retain(|rule| !IDLE_PHYSICAL_RULES.contains(&rule.name()));

    let state = SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(runtime)
        .with_default_features()
        .with_optimizer_rules(logical_rules)
        .with_physical_optimizer_rules(physical_rules);
    SessionContext::new_with_state(state.build())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After an upgrade of DataFusion, a rule that is new or renamed shows here. Decide whether it is idle.
    #[test]
    fn exactly_the_known_rules_are_on() {
        let state = lean_context(Arc::default(), true).state();
        let logical: Vec<_> = state.optimizers().iter().map(|rule| rule.name()).collect();
        let physical: Vec<_> = state.physical_optimizers().iter().map(|rule| rule.name()).collect();
        let known_logical = "optimize_unions simplify_expressions replace_distinct_aggregate \
            decorrelate_predicate_subquery scalar_subquery_to_join extract_equijoin_predicate \
            propagate_empty_relation push_down_filter optimize_projections";
        let known_physical = "OutputRequirements join_selection FilterPushdown EnsureRequirements \
            CombinePartialFinalAggregate OptimizeAggregateOrder OutputRequirements EnsureCooperative SanityCheckPlan";
        assert_eq!(logical.join(" "), known_logical);
        assert_eq!(physical.join(" "), known_physical);
    }

    #[test]
    fn every_idle_rule_exists() {
        for name in IDLE_LOGICAL_RULES {
            assert!(Optimizer::new().rules.iter().any(|rule| rule.name() == name), "{name}");
        }
        for name in IDLE_PHYSICAL_RULES {
            assert!(PhysicalOptimizer::new().rules.iter().any(|rule| rule.name() == name), "{name}");
        }
    }
}
