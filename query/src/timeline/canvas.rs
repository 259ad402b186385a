//! Sums stretches of time into cells, in any order, and keeps those that are a cell wide as they are.

use rustc_hash::FxHashMap;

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
}

/// What one name has of one cell.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub name: u32,
    /// A fraction of the cell, summed over the lane's rows.
    pub cover: f32,
    pub count: u32,
}

#[derive(Clone, Default)]
pub struct CanvasLane {
    pub pieces: Vec<Piece>,
    /// Empty until something is summed.
    pub cells: Vec<Vec<Share>>,
}

pub struct Canvas {
    pub axis: Axis,
    pub lanes: Vec<CanvasLane>,
    pub names: Vec<String>,
    numbers: FxHashMap<String, u32>,
    /// Several rows share a lane, so nothing can be kept as it is.
    is_folded: bool,
}

impl Canvas {
    pub fn new(axis: Axis, lanes: usize, is_folded: bool) -> Self {
        let lanes = vec![CanvasLane::default(); lanes];
        Self { axis, lanes, names: Vec::new(), numbers: FxHashMap::default(), is_folded }
    }

    pub fn number_of(&mut self, name: &str) -> u32 {
        if let Some(number) = self.numbers.get(name) {
            return *number;
        }
        self.numbers.insert(name.to_owned(), self.names.len() as u32);
        self.names.push(name.to_owned());
        self.names.len() as u32 - 1
    }

    pub fn paint(&mut self, lane: usize, piece: Piece) {
        if piece.end_ns < self.axis.from_ns || piece.start_ns >= self.axis.to_ns {
            return;
        }
        if !self.is_folded && piece.end_ns - piece.start_ns >= self.axis.cell_ns() as i64 {
            self.lanes[lane].pieces.push(piece);
        } else {
            let (left, right) = (self.axis.position(piece.start_ns), self.axis.position(piece.end_ns));
            self.spread(lane, left, right, Share { name: piece.name, cover: 1.0, count: 1 });
        }
    }

    /// The same lanes on an axis whose cells are no shorter.
    pub fn resample(&self, axis: Axis) -> Self {
        let mut coarse = Self { names: self.names.clone(), ..Self::new(axis, self.lanes.len(), self.is_folded) };
        let scale = self.axis.cell_ns() / axis.cell_ns();
        let origin = axis.position(self.axis.from_ns);
        let first_cell = self.axis.position(axis.from_ns) as usize;
        let end_cell = self.axis.position(axis.to_ns).ceil() as usize;
        for (index, lane) in self.lanes.iter().enumerate() {
            lane.pieces.iter().for_each(|piece| coarse.paint(index, *piece));
            for (cell, shares) in lane.cells.iter().enumerate().take(end_cell).skip(first_cell) {
                let left = origin + cell as f64 * scale;
                shares.iter().for_each(|share| coarse.spread(index, left, left + scale, *share));
            }
        }
        coarse
    }

    /// Adds a share between two positions. It is counted where it begins.
    fn spread(&mut self, lane: usize, left: f64, right: f64, share: Share) {
        let cells = &mut self.lanes[lane].cells;
        cells.resize(self.axis.cells, Vec::new());
        let first = (left as usize).min(cells.len() - 1);
        let end = (right.ceil() as usize).clamp(first + 1, cells.len());
        for (index, cell) in (first..).zip(&mut cells[first..end]) {
            let overlap = right.min(index as f64 + 1.0) - left.max(index as f64);
            let cover = share.cover * overlap.max(0.0) as f32;
            let count = if index == first { share.count } else { 0 };
            match cell.iter_mut().find(|present| present.name == share.name) {
                Some(present) => {
                    *present = Share { cover: present.cover + cover, count: present.count + count, ..share }
                }
                None => cell.push(Share { cover, count, ..share }),
            }
        }
    }
}
