//! Sums stretches of time into cells, in any order, and keeps those that are a cell wide as they are.

use std::ops::Range;

use poplake_model::Texts;

use crate::cells::{Cells, Share};
use crate::levels::{self, Scale};

/// A stretch of time, cut into cells of equal length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub from_ns: i64,
    pub to_ns: i64,
    pub cells: usize,
}

impl Axis {
    pub fn cell_ns(&self) -> f64 {
        (self.to_ns - self.from_ns) as f64 / self.cells as f64
    }

    /// What lies within the cells of a stretch between two positions.
    #[inline(always)]
    fn clip(&self, left: f64, right: f64) -> Range<f64> {
        // Rounding may put on the right edge what begins just before it.
        let end = self.cells as f64;
        left.clamp(0.0, end.next_down())..right.clamp(0.0, end)
    }

    /// In cells from the left edge.
    fn position(&self, time_ns: i64) -> f64 {
        (time_ns - self.from_ns) as f64 / self.cell_ns()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub start_ns: i64,
    pub end_ns: i64,
    pub name: u32,
    /// 0 unless the canvas has a scale.
    pub level: f32,
}

impl Piece {
    #[inline]
    pub fn named(times_ns: Range<i64>, name: u32) -> Self {
        Self { start_ns: times_ns.start, end_ns: times_ns.end, name, level: 0.0 }
    }

    #[inline]
    pub fn with_level(times_ns: Range<i64>, level: f32) -> Self {
        Self { level, ..Self::named(times_ns, levels::TIME) }
    }
}

#[derive(Clone, Default)]
pub struct CanvasLane {
    pub pieces: Vec<Piece>,
    pub cells: Cells,
}

pub struct Canvas {
    pub axis: Axis,
    pub lanes: Vec<CanvasLane>,
    pub names: Texts,
    /// Of its pieces' levels; `None` if they have names.
    pub scale: Option<Scale>,
    /// Several rows share a lane, so nothing can be kept as it is.
    is_folded: bool,
}

impl Canvas {
    pub fn new(axis: Axis, lanes: usize, is_folded: bool, scale: Option<Scale>) -> Self {
        let mut names = Texts::default();
        if scale.is_some() {
            levels::SUMS.iter().for_each(|sum| _ = names.intern(sum));
        }
        Self { axis, lanes: vec![CanvasLane::default(); lanes], names, scale, is_folded }
    }

    /// One with the same lanes and names.
    pub fn blank(&self, axis: Axis) -> Self {
        Self { names: self.names.clone(), ..Self::new(axis, self.lanes.len(), self.is_folded, self.scale) }
    }

    pub fn paint(&mut self, lane: usize, pieces: impl Iterator<Item = Piece>) {
        let axis @ Axis { from_ns, to_ns, .. } = self.axis;
        let least_kept_ns = if self.is_folded { i64::MAX } else { self.axis.cell_ns() as i64 };
        let cells_per_ns = self.axis.cell_ns().recip();
        let position = |time_ns: i64| (time_ns - from_ns) as f64 * cells_per_ns;
        let lane = &mut self.lanes[lane];
        for piece in pieces.filter(|piece| piece.end_ns >= from_ns && piece.start_ns < to_ns) {
            if piece.end_ns - piece.start_ns >= least_kept_ns {
                lane.pieces.push(piece);
                continue;
            }
            let positions = axis.clip(position(piece.start_ns), position(piece.end_ns));
            if piece.level != 0.0 {
                lane.cells
                    .spread(positions.clone(), Share { name: levels::WEIGHTED_TIME, cover: piece.level, count: 0 });
            }
            lane.cells.spread(positions, Share { name: piece.name, cover: 1.0, count: 1 });
        }
    }

    /// Adds a canvas with the same axis and lanes.
    pub fn merge(&mut self, other: Self) {
        let names: Vec<u32> = other.names.iter().map(|name| self.names.intern(name)).collect();
        for (own, CanvasLane { pieces, cells }) in self.lanes.iter_mut().zip(other.lanes) {
            own.pieces.extend(pieces.into_iter().map(|piece| Piece { name: names[piece.name as usize], ..piece }));
            own.cells.merge(cells, &names);
        }
    }

    /// The same lanes on another axis. Shorter cells show no more than these do.
    pub fn resample(&self, axis: Axis) -> Self {
        let mut coarse = self.blank(axis);
        let scale = self.axis.cell_ns() / axis.cell_ns();
        let origin = axis.position(self.axis.from_ns);
        let first_cell = self.axis.position(axis.from_ns) as usize;
        let end_cell = self.axis.position(axis.to_ns).ceil() as usize;
        for (index, lane) in self.lanes.iter().enumerate() {
            coarse.paint(index, lane.pieces.iter().copied());
            for cell in first_cell..end_cell.min(self.axis.cells) {
                let left = origin + cell as f64 * scale;
                let positions = axis.clip(left, left + scale);
                lane.cells.shares(cell).for_each(|share| coarse.lanes[index].cells.spread(positions.clone(), share));
            }
        }
        coarse
    }
}
