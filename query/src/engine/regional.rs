//! Sums rows by each region that encloses them.
//!
//! In SQL that means one row for each row and enclosing region, or one group for each distinct path. A deep call tree
//! has millions of both. Here memory follows only the regions that are kept.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch, StringViewArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef};
use arrow::row::{OwnedRow, Row, RowConverter, Rows, SortField};
use poplake_model::{Interner, Texts};
use rustc_hash::FxHashMap;

use super::clip::Cuts;
use crate::Result;

const PATH: &str = "region_path";

/// The input has keys, beginning with `run_id`, then `region_path`, and then integer amounts.
/// The output has `enclosing` in the place of the path.
pub struct RegionSums {
    output: SchemaRef,
    /// The position of the path.
    keys: usize,
    converter: RowConverter,
    classes: FxHashMap<Box<[u8]>, u32>,
    /// The keys of each class.
    class_rows: Vec<OwnedRow>,
    regions: Texts,
    /// By class and region, a position in `groups`.
    positions: FxHashMap<(u32, u32), usize>,
    groups: Vec<(u32, u32)>,
    /// The amounts of each group, one after another.
    sums: Vec<Option<i64>>,
}

/// The latest row's path. The next row's mostly begins alike, which spares looking its regions up.
#[derive(Default)]
struct Nest {
    path: String,
    /// For each name of the path, where it ends, and the position of its sums if it is kept.
    levels: Vec<(usize, Option<usize>)>,
}

impl Nest {
    fn move_to(&mut self, path: &str, mut position: impl FnMut(&str) -> Option<usize>) {
        let (old, new) = (self.path.as_bytes(), path.as_bytes());
        let is_shared = |end: usize| new.starts_with(&old[..end]) && new.get(end).is_none_or(|next| *next == b'\n');
        while self.levels.pop_if(|(end, _)| !is_shared(*end)).is_some() {}
        let mut start = self.levels.last().map_or(0, |(end, _)| end + 1);
        for name in path.get(start..).into_iter().flat_map(|rest| rest.split('\n')) {
            self.levels.push((start + name.len(), position(name)));
            start += name.len() + 1;
        }
        path.clone_into(&mut self.path);
    }
}

impl RegionSums {
    pub fn new(input: &Schema) -> Result<Self> {
        let keys = input.index_of(PATH)?;
        let mut fields: Vec<Field> =
            input.fields().iter().map(|field| field.as_ref().clone().with_nullable(true)).collect();
        fields[keys] = Field::new("enclosing", DataType::Utf8View, true);
        let converter =
            RowConverter::new(fields[..keys].iter().map(|field| SortField::new(field.data_type().clone())).collect())?;
        Ok(Self {
            output: Arc::new(Schema::new(fields)),
            keys,
            converter,
            classes: FxHashMap::default(),
            class_rows: Vec::new(),
            regions: Texts::default(),
            positions: FxHashMap::default(),
            groups: Vec::new(),
            sums: Vec::new(),
        })
    }

    pub fn add(&mut self, batch: &RecordBatch, cuts: &Cuts) -> Result<()> {
        let keys = self.converter.convert_columns(&batch.columns()[..self.keys])?;
        let run_ids = cast(batch.column(0), &DataType::Utf8View)?;
        let paths = cast(batch.column(self.keys), &DataType::Utf8View)?;
        let (run_ids, paths) = (run_ids.as_string_view(), paths.as_string_view());
        let alike = Alike::new(&keys, paths);
        let columns = Vec::from_iter(batch.columns()[self.keys + 1..].iter().map(|column| alike.sums(column)));
        let mut amounts = Vec::new();
        let mut nest = Nest::default();
        let mut latest_class = None;
        for (set, &row) in alike.first_rows.iter().enumerate() {
            let Some(cut) = cuts.0.get(run_ids.value(row)).filter(|_| paths.is_valid(row)) else { continue };
            let class = self.class(keys.row(row));
            if latest_class.replace(class) != Some(class) {
                nest.levels.clear();
            }
            nest.move_to(paths.value(row), |region| cut.keeps_region(region).then(|| self.position(class, region)));
            amounts.clear();
            amounts.extend(columns.iter().map(|sums| sums[set]));
            self.sums.resize(self.groups.len() * amounts.len(), None);
            for position in nest.levels.iter().filter_map(|(_, position)| *position) {
                self.add_to(position, &amounts);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<RecordBatch> {
        let keys = self.groups.iter().map(|(class, _)| self.class_rows[*class as usize].row());
        let mut columns = self.converter.convert_rows(keys)?;
        columns.push(Arc::new(StringViewArray::from_iter_values(
            self.groups.iter().map(|(_, region)| &self.regions[*region]),
        )));
        let width = self.output.fields().len() - columns.len();
        let amounts = |index: usize| self.sums.iter().skip(index).step_by(width).collect::<Int64Array>();
        columns.extend((0..width).map(|index| Arc::new(amounts(index)) as ArrayRef));
        Ok(RecordBatch::try_new(self.output, columns)?)
    }

    fn class(&mut self, keys: Row) -> u32 {
        if let Some(class) = self.classes.get(keys.as_ref()) {
            return *class;
        }
        self.class_rows.push(keys.owned());
        *self.classes.entry(keys.as_ref().into()).or_insert(self.class_rows.len() as u32 - 1)
    }

    fn position(&mut self, class: u32, region: &str) -> usize {
        let number = self.regions.intern(region);
        *self.positions.entry((class, number)).or_insert_with(|| {
            self.groups.push((class, number));
            self.groups.len() - 1
        })
    }

    fn add_to(&mut self, position: usize, amounts: &[Option<i64>]) {
        for (sum, amount) in self.sums[position * amounts.len()..].iter_mut().zip(amounts) {
            add(sum, *amount);
        }
    }
}

/// A batch's sets of rows with the same keys and path. In a loop they are far fewer than the rows.
struct Alike {
    /// Of each set.
    first_rows: Vec<usize>,
    /// Of each row.
    sets: Vec<u32>,
}

impl Alike {
    fn new(keys: &Rows, paths: &StringViewArray) -> Self {
        let mut known = Interner::default();
        let mut alike = Self { first_rows: Vec::new(), sets: Vec::with_capacity(paths.len()) };
        // Equal views are equal texts. Where equal texts have other views, there are only more sets.
        for (row, (keys, path)) in keys.iter().zip(paths.views()).enumerate() {
            let set = known.intern(&(keys.data(), *path, paths.is_valid(row)));
            if set as usize == alike.first_rows.len() {
                alike.first_rows.push(row);
            }
            alike.sets.push(set);
        }
        alike
    }

    /// By set.
    fn sums(&self, amounts: &ArrayRef) -> Vec<Option<i64>> {
        let mut sums = vec![None; self.first_rows.len()];
        for (set, amount) in self.sets.iter().zip(amounts.as_primitive::<Int64Type>()) {
            add(&mut sums[*set as usize], amount);
        }
        sums
    }
}

/// As in SQL, a sum is NULL until it gets a value.
#[inline]
fn add(sum: &mut Option<i64>, amount: Option<i64>) {
    *sum = amount.map(|amount| amount.wrapping_add(sum.unwrap_or(0))).or(*sum);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_past_the_shared_ones_are_looked_up() {
        let mut nest = Nest::default();
        let mut looked_up = Vec::new();
        for path in ["a\nb", "a\nbc\nd", "a", "a", "a\nbc", "ab"] {
            nest.move_to(path, |name| {
                looked_up.push(name.to_owned());
                None
            });
            assert_eq!(nest.levels.len(), path.lines().count());
        }
        assert_eq!(looked_up, ["a", "b", "bc", "d", "bc", "ab"]);
    }
}
