//! What a join is to return, and how rows of its two sides become that.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, UInt32Array, new_null_array};
use arrow::compute::{filter, take};
use arrow::datatypes::{FieldRef, SchemaRef};
use datafusion::common::cast::as_boolean_array;
use datafusion::common::{JoinType, Result};
use datafusion::physical_plan::joins::utils::ColumnIndex;

use crate::condition::Condition;
use crate::side::{Both, Side};
use crate::spans::{Keys, Spans};

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// Each pair of rows that fulfils the condition is a row of the result.
    pub has_pairs: bool,
    pub singles: Option<Singles>,
}

/// Rows of one side that are in the result by themselves.
#[derive(Clone, Copy, Debug)]
pub struct Singles {
    pub side: Side,
    /// Those that are in some pair, or else those that are in none.
    pub are_paired: bool,
}

impl Kind {
    /// `None` for full and mark joins.
    pub fn of(join_type: JoinType) -> Option<Self> {
        let with_singles =
            |has_pairs, side, are_paired| Self { has_pairs, singles: Some(Singles { side, are_paired }) };
        Some(match join_type {
            JoinType::Inner => Self { has_pairs: true, singles: None },
            JoinType::Left => with_singles(true, Side::Left, false),
            JoinType::Right => with_singles(true, Side::Right, false),
            JoinType::LeftSemi => with_singles(false, Side::Left, true),
            JoinType::RightSemi => with_singles(false, Side::Right, true),
            JoinType::LeftAnti => with_singles(false, Side::Left, false),
            JoinType::RightAnti => with_singles(false, Side::Right, false),
            JoinType::Full | JoinType::LeftMark | JoinType::RightMark => return None,
        })
    }

    pub fn singles_on(self, side: Side) -> Option<Singles> {
        self.singles.filter(|singles| singles.side == side)
    }
}

#[derive(Clone, Debug)]
pub struct Join {
    pub join_type: JoinType,
    pub kind: Kind,
    pub condition: Arc<Condition>,
    pub keys: Option<Arc<Keys>>,
    pub schema: SchemaRef,
    /// Where each of the schema's columns comes from.
    pub columns: Vec<ColumnIndex>,
}

/// Some rows of a batch, which may repeat.
pub struct Chosen<'a> {
    pub batch: &'a RecordBatch,
    pub rows: UInt32Array,
}

impl Chosen<'_> {
    fn column(&self, column: &ColumnIndex) -> Result<ArrayRef> {
        Ok(take(self.batch.column(column.index), &self.rows, None)?)
    }
}

impl Join {
    /// The same join with only these of its columns.
    pub fn project(&self, kept: &[usize]) -> Result<Self> {
        let schema = Arc::new(self.schema.project(kept)?);
        Ok(Self { schema, columns: kept.iter().map(|index| self.columns[*index].clone()).collect(), ..self.clone() })
    }

    pub fn spans(&self, side: Side, batch: &RecordBatch) -> Result<Spans> {
        Spans::of(batch, &self.condition.extents[side], self.keys.as_deref())
    }

    /// Drops the pairs that fail the rest of the condition.
    pub fn apply_residual(&self, pairs: &mut Both<Chosen>) -> Result<()> {
        let Some(residual) = &self.condition.residual else { return Ok(()) };
        let batch = side_by_side(pairs, &residual.schema, &residual.columns)?;
        let holds = residual.predicate.evaluate(&batch)?.into_array(batch.num_rows())?;
        for chosen in [&mut pairs.left, &mut pairs.right] {
            chosen.rows = filter(&chosen.rows, as_boolean_array(&holds)?)?.as_primitive().clone();
        }
        Ok(())
    }

    pub fn rows_of_pairs(&self, pairs: &Both<Chosen>) -> Result<RecordBatch> {
        side_by_side(pairs, &self.schema, &self.columns)
    }

    /// The other side's columns are NULL.
    pub fn rows_of_singles(&self, side: Side, singles: &Chosen) -> Result<RecordBatch> {
        let rows = singles.rows.len();
        let array = |(column, field): (&ColumnIndex, &FieldRef)| {
            if Side::of(column) == side { singles.column(column) } else { Ok(new_null_array(field.data_type(), rows)) }
        };
        batch_of(&self.schema, self.columns.iter().zip(self.schema.fields()).map(array), rows)
    }
}

fn side_by_side(pairs: &Both<Chosen>, schema: &SchemaRef, columns: &[ColumnIndex]) -> Result<RecordBatch> {
    batch_of(schema, columns.iter().map(|column| pairs[Side::of(column)].column(column)), pairs.left.rows.len())
}

/// `count(*)` needs no column, so the number of rows is given.
fn batch_of(schema: &SchemaRef, arrays: impl Iterator<Item = Result<ArrayRef>>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), arrays.collect::<Result<_>>()?, &options)?)
}
