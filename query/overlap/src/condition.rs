//! Finds two opposite inequalities in a join's condition.

use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{conjunction_opt, split_conjunction};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};

use crate::side::{Both, Side};
use crate::spans::{Expression, Extent, Scale};

#[derive(Debug)]
pub struct Condition {
    pub extents: Both<Extent>,
    /// What the pairs whose spans meet must also fulfil.
    pub residual: Option<Residual>,
}

/// A predicate, and the columns of both sides that it is evaluated on.
#[derive(Debug)]
pub struct Residual {
    pub predicate: Expression,
    pub schema: SchemaRef,
    pub columns: Vec<ColumnIndex>,
}

/// `low <= high` or `low < high`, with one side's columns in each.
struct Inequality<'a> {
    term: &'a Expression,
    low_side: Side,
    low: &'a Expression,
    high: &'a Expression,
    is_strict: bool,
    scale: Scale,
}

impl Condition {
    /// `None` unless each side is bounded from above by the other.
    pub fn find(filter: &JoinFilter, keys: Both<Vec<Expression>>) -> Result<Option<Self>> {
        let terms = split_conjunction(filter.expression());
        let mut inequalities: Vec<_> = terms.iter().filter_map(|term| Inequality::of(term, filter)).collect();
        // Beside `a.task < b.task`, it is the times that single out few pairs.
        inequalities.sort_by_key(|inequality| !inequality.compares_times());
        let with_low_on = |side| inequalities.iter().find(|inequality| inequality.low_side == side);
        let Some((left_low, right_low)) = with_low_on(Side::Left).zip(with_low_on(Side::Right)) else {
            return Ok(None);
        };

        let extent = |keys, own: &Inequality, other: &Inequality| -> Result<Extent> {
            let on_input = |expression| renumber(expression, |index| filter.column_indices()[index].index);
            let is_low_strict = own.is_strict && own.scale == Scale::Exact;
            Ok(Extent { keys, low: on_input(own.low)?, is_low_strict, high: on_input(other.high)? })
        };
        let extents =
            Both { left: extent(keys.left, left_low, right_low)?, right: extent(keys.right, right_low, left_low)? };
        let unsettled = terms.into_iter().filter(|term| !left_low.settles(term) && !right_low.settles(term));
        let residual = conjunction_opt(unsettled.cloned()).map(|predicate| Residual::new(&predicate, filter));
        Ok(Some(Self { extents, residual: residual.transpose()? }))
    }
}

impl<'a> Inequality<'a> {
    fn of(term: &'a Expression, filter: &JoinFilter) -> Option<Self> {
        let comparison = term.downcast_ref::<BinaryExpr>().filter(|_| !is_volatile(term))?;
        let (low, high) = match comparison.op() {
            Operator::Lt | Operator::LtEq => (comparison.left(), comparison.right()),
            Operator::Gt | Operator::GtEq => (comparison.right(), comparison.left()),
            _ => return None,
        };
        let is_strict = matches!(comparison.op(), Operator::Lt | Operator::Gt);
        let low_side = only_side(low, filter)?;
        let data_type = low.data_type(filter.schema()).ok()?;
        if only_side(high, filter)? == low_side || high.data_type(filter.schema()).ok()? != data_type {
            return None;
        }
        Some(Self { term, low_side, low, high, is_strict, scale: Scale::of(&data_type)? })
    }

    fn compares_times(&self) -> bool {
        collect_columns(self.term).iter().any(|column| column.name().ends_with("_ns"))
    }

    /// Whether the term holds for all pairs whose spans meet.
    fn settles(&self, term: &Expression) -> bool {
        self.scale == Scale::Exact && Arc::ptr_eq(self.term, term)
    }
}

impl Residual {
    /// Keeps only the filter's columns that the predicate uses, since they are copied for every pair.
    fn new(predicate: &Expression, filter: &JoinFilter) -> Result<Self> {
        let mut used: Vec<usize> = collect_columns(predicate).iter().map(Column::index).collect();
        used.sort_unstable();
        Ok(Self {
            predicate: renumber(predicate, |index| used.partition_point(|earlier| *earlier < index))?,
            schema: Arc::new(Schema::project(filter.schema(), &used)?),
            columns: used.iter().map(|index| filter.column_indices()[*index].clone()).collect(),
        })
    }
}

/// The side that all of an expression's columns are on.
fn only_side(expression: &Expression, filter: &JoinFilter) -> Option<Side> {
    let columns = collect_columns(expression);
    let mut sides = columns.iter().map(|column| Side::of(&filter.column_indices()[column.index()]));
    let first = sides.next()?;
    sides.all(|side| side == first).then_some(first)
}

fn renumber(expression: &Expression, new_index: impl Fn(usize) -> usize) -> Result<Expression> {
    let renumber_column = |node: Expression| {
        Ok(match node.downcast_ref::<Column>() {
            Some(column) => Transformed::yes(Arc::new(Column::new(column.name(), new_index(column.index()))) as _),
            None => Transformed::no(node),
        })
    };
    Arc::clone(expression).transform_up(renumber_column).data()
}
