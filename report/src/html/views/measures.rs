//! Metrics as the cells of a table.

use poplake_results::{Definition, Measure};

use crate::html::table::Cell;

pub fn find<'a>(measures: &'a [Measure], definition: &Definition) -> Option<&'a Measure> {
    measures.iter().find(|measure| measure.metric == definition.name)
}

pub fn metric_cells<'a>(measures: &[Measure], definitions: &[&Definition]) -> Vec<Cell<'a>> {
    let cell =
        |definition: &&Definition| find(measures, definition).map_or(Cell::Empty, |found| Cell::Number(found.value));
    definitions.iter().map(cell).collect()
}
