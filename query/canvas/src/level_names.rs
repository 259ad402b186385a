//! Gives levels the names that a picture needs.

use rustc_hash::FxHashMap;

use crate::canvas::{Canvas, Piece};
use crate::cells::{Cells, Share};
use crate::levels::{Scale, TIME, WEIGHTED_TIME};

/// The same canvas with each piece and each cell named after its level.
pub fn named(canvas: &Canvas, scale: Scale) -> Canvas {
    let mut named = canvas.blank(canvas.axis);
    named.names = Default::default();
    let mut by_step = FxHashMap::default();
    let mut name_of = |level: f32| {
        *by_step.entry(scale.step(level)).or_insert_with_key(|step| named.names.intern(&scale.text(*step)))
    };
    for (lane, own) in canvas.lanes.iter().zip(&mut named.lanes) {
        own.pieces.extend(lane.pieces.iter().map(|piece| Piece { name: name_of(piece.level), ..*piece }));
        for cell in 0..canvas.axis.cells {
            let Some((time, level)) = mean(&lane.cells, cell) else { continue };
            own.cells.spread(cell as f64..(cell + 1) as f64, Share { name: name_of(level), ..time });
        }
    }
    named
}

/// The cell's time and level, if it has any.
fn mean(cells: &Cells, cell: usize) -> Option<(Share, f32)> {
    let sum = |name| cells.shares(cell).find(|share| share.name == name);
    let time = sum(TIME).filter(|time| time.cover > 0.0)?;
    Some((time, sum(WEIGHTED_TIME).map_or(0.0, |weighted| weighted.cover / time.cover)))
}
