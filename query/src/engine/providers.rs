//! Plans and rows in memory, as tables.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::datasource::{MemTable, ViewTable};
use datafusion::logical_expr::{EmptyRelation, Expr, LogicalPlan, LogicalPlanBuilder, cast, ident, lit};

use crate::Result;

pub type Provider = Arc<dyn TableProvider>;

pub fn view_table(plan: LogicalPlan) -> Provider {
    Arc::new(ViewTable::new(plan, None))
}

/// A plan, not a table, so that the optimiser can drop the joins and unions around it.
pub fn empty(schema: SchemaRef) -> Result<Provider> {
    let schema = Arc::new(DFSchema::try_from(schema)?);
    Ok(view_table(LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema })))
}

pub fn is_empty(table: &Provider) -> bool {
    matches!(table.get_logical_plan().as_deref(), Some(LogicalPlan::EmptyRelation(_)))
}

pub fn memory_table(schema: SchemaRef, batches: Vec<RecordBatch>) -> Result<Provider> {
    Ok(Arc::new(MemTable::try_new(schema, vec![batches])?))
}

/// Rows as a `VALUES` list, which unlike a table in memory can be shipped to a cluster.
pub fn values_table(batch: &RecordBatch) -> Result<Provider> {
    if batch.num_rows() == 0 {
        return empty(batch.schema());
    }
    let rows = (0..batch.num_rows()).map(|row| literals(batch, row)).collect::<Result<_>>()?;
    // `VALUES` numbers its columns, and a plan loses any other names on its way to a cluster.
    let named = (1..)
        .zip(batch.schema_ref().fields())
        .map(|(number, field)| cast(ident(format!("column{number}")), field.data_type().clone()).alias(field.name()));
    Ok(view_table(LogicalPlanBuilder::values(rows)?.project(named)?.build()?))
}

fn literals(batch: &RecordBatch, row: usize) -> Result<Vec<Expr>> {
    batch.columns().iter().map(|column| Ok(lit(ScalarValue::try_from_array(column, row)?))).collect()
}
