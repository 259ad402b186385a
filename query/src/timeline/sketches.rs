//! The few sketches that were used last.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use poplake_canvas::{Axis, Canvas, Lanes, Layer};
use tokio::sync::OnceCell;

const KEPT: usize = 3;
/// A cell takes about 60 bytes.
const CELLS: usize = 1 << 19;
/// A long stretch is summed into every cell that it covers, so many rows must do with fewer cells each.
const CELLS_OF_ALL_ROWS: usize = 1 << 26;
/// As wide as two screens.
const FEWEST_CELLS_PER_LANE: usize = 4096;
/// Folded lanes are all summary, so a sketch of them may be enlarged this many times.
const MOST_ENLARGED: f64 = 2.0;

/// It is empty until the first picture that needs it has painted it.
pub type Sketch = Arc<OnceCell<Canvas>>;

#[derive(Default)]
pub struct Sketches(Mutex<VecDeque<(Layer, Lanes, Sketch)>>);

impl Sketches {
    pub fn of(&self, layer: Layer, lanes: &Lanes) -> Sketch {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = kept.iter().position(|(known_layer, known_lanes, _)| *known_layer == layer && known_lanes == lanes);
        let sketch = place.and_then(|place| kept.remove(place)).map(|(.., sketch)| sketch).unwrap_or_default();
        kept.push_front((layer, lanes.clone(), Arc::clone(&sketch)));
        kept.truncate(KEPT);
        sketch
    }
}

pub fn axis(duration_ns: i64, lanes: &Lanes) -> Axis {
    let cells = usize::min(CELLS / lanes.0.len(), CELLS_OF_ALL_ROWS / lanes.rows().len());
    Axis { from_ns: 0, to_ns: duration_ns.max(1), cells: cells.max(FEWEST_CELLS_PER_LANE) }
}

/// Whether a picture on `axis` can be painted from a sketch on the `fine` one.
pub fn serves(fine: Axis, axis: Axis, lanes: &Lanes) -> bool {
    let enlarged = fine.cell_ns() / axis.cell_ns();
    enlarged <= if lanes.is_folded() { MOST_ENLARGED } else { 1.0 }
}
