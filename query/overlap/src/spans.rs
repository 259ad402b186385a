//! Turns each row of a side into a span of integers, with its equality keys.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::buffer::NullBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use arrow::row::{RowConverter, Rows};
use datafusion::common::Result;
use datafusion::physical_expr::PhysicalExpr;

pub type Expression = Arc<dyn PhysicalExpr>;

/// How the values of a type become integers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// They compare as the values do.
    Exact,
    /// Different values may become equal, so the pairs that are found must be compared again.
    Rounded,
}

impl Scale {
    pub fn of(data_type: &DataType) -> Option<Self> {
        use DataType::*;
        match data_type {
            Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 => Some(Self::Exact),
            Timestamp(..) | Duration(_) | Date32 | Date64 => Some(Self::Exact),
            UInt64 | Float32 | Float64 | Decimal128(..) => Some(Self::Rounded),
            _ => None,
        }
    }
}

/// What one side contributes to the condition.
#[derive(Clone, Debug)]
pub struct Extent {
    pub keys: Vec<Expression>,
    /// Must not lie above the other side's `high`.
    pub low: Expression,
    /// Nor on it.
    pub is_low_strict: bool,
    pub high: Expression,
}

/// The equality keys of both sides, as bytes that are equal when they are.
#[derive(Debug)]
pub struct Keys {
    pub converter: RowConverter,
    pub nulls_are_equal: bool,
}

/// Both ends belong to it. Two spans meet if neither's `low` lies above the other's `high`.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: i64,
    pub high: i64,
}

pub struct Spans {
    lows: Int64Array,
    highs: Int64Array,
    is_low_strict: bool,
    keys: Option<Rows>,
    nulls: Option<NullBuffer>,
}

impl Spans {
    pub fn of(batch: &RecordBatch, extent: &Extent, keys: Option<&Keys>) -> Result<Self> {
        let evaluate = |expression: &Expression| expression.evaluate(batch)?.into_array(batch.num_rows());
        let lows = integers(&evaluate(&extent.low)?)?;
        let highs = integers(&evaluate(&extent.high)?)?;
        let key_columns = extent.keys.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
        let mut nulls = NullBuffer::union(lows.nulls(), highs.nulls());
        if keys.is_some_and(|keys| !keys.nulls_are_equal) {
            for column in &key_columns {
                nulls = NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref());
            }
        }
        let keys = keys.map(|keys| keys.converter.convert_columns(&key_columns)).transpose()?;
        Ok(Self { lows, highs, is_low_strict: extent.is_low_strict, keys, nulls })
    }

    /// `None` if the row can meet no other.
    #[inline]
    pub fn span(&self, row: usize) -> Option<Span> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        Some(Span { low: self.lows.value(row).checked_add(self.is_low_strict.into())?, high: self.highs.value(row) })
    }

    /// Empty if the join has no keys.
    #[inline]
    pub fn key(&self, row: usize) -> &[u8] {
        self.keys.as_ref().map_or(&[], |keys| keys.row(row).data())
    }
}

fn integers(values: &ArrayRef) -> Result<Int64Array> {
    Ok(match Scale::of(values.data_type()) {
        Some(Scale::Exact) => cast(values, &DataType::Int64)?.as_primitive::<Int64Type>().clone(),
        _ => cast(values, &DataType::Float64)?.as_primitive::<Float64Type>().unary(rank_of_float),
    })
}

/// Keeps SQL's order of floats, in which the two zeros are equal.
fn rank_of_float(value: f64) -> i64 {
    let magnitude = value.abs().to_bits().cast_signed();
    if value.is_sign_negative() { -magnitude } else { magnitude }
}
