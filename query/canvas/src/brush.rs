//! Paints rows of the lake onto a canvas.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::RecordBatch;
use poplake_lake::StoredGroup;
use poplake_lake::batch::by_thread;

use crate::canvas::{Axis, Canvas};
use crate::lanes::{Lanes, Row, row_of};
use crate::layer::{Layer, UNNAMED};

#[derive(Clone)]
pub struct Brush {
    pub layer: Layer,
    pub axis: Axis,
    pub rows: Arc<[Row]>,
    pub lanes: Arc<Lanes>,
}

impl Brush {
    pub fn blank_canvas(&self) -> Canvas {
        Canvas::new(self.axis, self.lanes.0.len(), self.lanes.is_folded(), self.layer.scale())
    }

    pub fn tasks(&self) -> RangeInclusive<u32> {
        self.lanes.tasks(&self.rows)
    }

    /// Whether a row group may have anything to paint.
    pub fn reaches(&self, group: &StoredGroup) -> bool {
        let (first_ns, last_ns) = self.layer.reach(group).into_inner();
        group.may_have_tasks(&self.tasks()) && last_ns >= self.axis.from_ns && first_ns < self.axis.to_ns
    }

    /// The batch has `task` and the layer's columns. Where it lacks `app` or `thread`, they are 1.
    pub fn paint(&self, canvas: &mut Canvas, batch: &RecordBatch) {
        let pieces = self.layer.pieces(batch, &mut canvas.names);
        for ([app, task, thread], rows) in by_thread(batch) {
            let row = row_of(&self.rows, task, thread).filter(|_| app == 1);
            let Some(lane) = row.and_then(|row| self.lanes.lane_of(row)) else { continue };
            canvas.paint(lane, pieces[rows].iter().copied().filter(|piece| piece.name != UNNAMED));
        }
    }
}
