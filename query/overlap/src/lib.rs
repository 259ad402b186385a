//! Makes joins on overlapping times fast, in plain SQL.
//!
//! DataFusion compares every pair of rows when a join's condition is two inequalities. This crate's optimiser `rule`
//! finds such a `condition` and puts its own `operator` in the join's place. Overlap, containment and a point in an
//! interval are all of the form `left.low <= right.high AND right.low <= left.high`.
//!
//! The operator reads both `inputs` until the smaller has ended, and makes that a `table` with an `index`. In a `pass`,
//! every core then takes batches of the larger, and `probe`s the table with each. The work is linear in the rows read
//! and the rows found, apart from sorting the smaller side.

mod condition;
mod index;
mod inputs;
mod join;
mod operator;
mod pass;
mod probe;
mod rule;
mod side;
mod spans;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;

/// DataFusion's physical optimiser rules, after this crate's. A cluster's executors do not know its operator.
pub fn rules() -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = PhysicalOptimizer::new().rules;
    // The later rules then partition its inputs and drop its unused columns.
    rules.insert(0, Arc::new(rule::UseOverlapJoin));
    rules
}
