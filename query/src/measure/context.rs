//! The DataFusion settings of a roll-up.

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::optimizer::Optimizer;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::{SessionConfig, SessionContext};

use crate::engine::Engine;

/// Planning outweighs running for most of the library's views, so the rules that gain them nothing are left out.
pub fn lean_context(engine: &Engine, is_parallel: bool) -> SessionContext {
    const IDLE_RULES: [&str; 16] = [
        "common_sub",
        "leaf",
        "single_distinct",
        "eliminate",
        "limit",
        "null_join",
        "unions_to",
        "set_comparison",
        "lateral",
        "topk",
        "topn",
        "statistics",
        "projectionpushdown",
        "buffering",
        "pushdownsort",
        "(post)",
    ];
    let helps = |name: &str| !IDLE_RULES.iter().any(|idle| name.to_lowercase().contains(idle));
    let mut config = SessionConfig::new();
    if !is_parallel {
        config = config.with_target_partitions(1);
    }
    config.options_mut().optimizer.max_passes = 1;
    config.options_mut().optimizer.enable_dynamic_filter_pushdown = false;
    let state = SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(Arc::clone(&engine.runtime))
        .with_default_features()
        .with_optimizer_rules(Optimizer::new().rules.into_iter().filter(|rule| helps(rule.name())).collect())
        .with_physical_optimizer_rules(
            PhysicalOptimizer::new().rules.into_iter().filter(|rule| helps(rule.name())).collect(),
        );
    SessionContext::new_with_state(state.build())
}
