//! Turns a canvas into the tracks of a picture.

use std::cmp::Reverse;

use poplake_model::Texts;
use poplake_results::timeline::{Item, Summary, Track};

use crate::canvas::{Canvas, CanvasLane};
use crate::cells::{Cells, Share};
use crate::lanes::Lanes;
use crate::level_names;

/// A name is rare if it is in fewer than one of this many summed pixels.
const RARITY: usize = 20;
const NO_NAME: i32 = -1;

/// One track for each lane. The canvas's names are appended to `names`.
pub fn tracks(canvas: &Canvas, lanes: &Lanes, names: &mut Vec<String>) -> Vec<Track> {
    let with_names = canvas.scale.map(|scale| level_names::named(canvas, scale));
    let canvas = with_names.as_ref().unwrap_or(canvas);
    let summing = Summing::new(canvas, names.len());
    names.extend(canvas.names.iter().map(String::from));
    let track = |(lane, rows): (&CanvasLane, &std::ops::Range<usize>)| Track {
        items: items(lane, &canvas.names),
        summary: (!lane.cells.is_empty()).then(|| summing.summary(&lane.cells, rows.len())),
    };
    canvas.lanes.iter().zip(&lanes.0).map(track).collect()
}

fn items(lane: &CanvasLane, names: &Texts) -> Vec<Item> {
    let mut pieces = lane.pieces.clone();
    pieces.sort_by_key(|piece| (piece.start_ns, Reverse(piece.end_ns), piece.name));
    let item = |piece: crate::canvas::Piece| Item {
        name: names[piece.name].to_owned(),
        start_ns: piece.start_ns,
        end_ns: piece.end_ns,
    };
    pieces.into_iter().map(item).collect()
}

struct Summing {
    width: usize,
    first_name: usize,
    pixels_by_name: Vec<usize>,
    summed_pixels: usize,
}

impl Summing {
    fn new(canvas: &Canvas, first_name: usize) -> Self {
        let pixels_by_name = vec![0; canvas.names.count()];
        let mut summing = Self { width: canvas.axis.cells, first_name, pixels_by_name, summed_pixels: 0 };
        // With no pixel counted, nothing is rare. Nearly every step of a scale would be.
        if canvas.scale.is_some() {
            return summing;
        }
        for lane in canvas.lanes.iter().filter(|lane| !lane.cells.is_empty()) {
            for shares in (0..summing.width).map(|cell| lane.cells.shares(cell)) {
                summing.summed_pixels += usize::from(shares.clone().next().is_some());
                shares.for_each(|share| summing.pixels_by_name[share.name as usize] += 1);
            }
        }
        summing
    }

    fn summary(&self, cells: &Cells, rows: usize) -> Summary {
        let mut summary = Summary::default();
        for shares in (0..self.width).map(|cell| cells.shares(cell)) {
            let mostly = shares.clone().max_by(|a, b| a.cover.total_cmp(&b.cover));
            let rarest = shares.clone().min_by_key(|share| self.pixels(share));
            let cover: f32 = shares.clone().map(|share| share.cover).sum();
            summary.mostly.push(self.index(mostly));
            summary.rare.push(self.index(rarest.filter(|share| self.pixels(share) * RARITY < self.summed_pixels)));
            summary.count.push(shares.map(|share| share.count).sum());
            summary.cover.push((100.0 * cover / rows as f32).round().min(100.0) as u8);
        }
        summary
    }

    fn pixels(&self, share: &Share) -> usize {
        self.pixels_by_name[share.name as usize]
    }

    fn index(&self, share: Option<Share>) -> i32 {
        share.map_or(NO_NAME, |share| (self.first_name + share.name as usize) as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canvas::{Axis, Piece};
    use crate::levels::Scale;

    /// One long call, then 1,000 short steps among which one is odd.
    fn canvas(cells: usize) -> Canvas {
        let mut canvas = Canvas::new(Axis { from_ns: 0, to_ns: 20_000, cells }, 1, false, None);
        let steps = (0..1000).map(|step| (10_000 + 10 * step, 10, if step == 505 { "odd" } else { "step" }));
        for (start_ns, length_ns, name) in [(3, 9997, "long")].into_iter().chain(steps) {
            let name = canvas.names.intern(name);
            canvas.paint(0, std::iter::once(Piece::named(start_ns..start_ns + length_ns, name)));
        }
        canvas
    }

    #[test]
    fn wide_things_keep_their_edges_and_a_rare_short_one_stays_in_sight() {
        let axis = Axis { from_ns: 0, to_ns: 20_000, cells: 100 };
        for canvas in [canvas(100), canvas(1000).resample(axis), canvas(4000).resample(axis)] {
            let mut names = Vec::new();
            let [track] = tracks(&canvas, &Lanes(Vec::from_iter(Some(0..1))), &mut names).try_into().unwrap();
            assert_eq!(track.items, [Item { name: "long".into(), start_ns: 3, end_ns: 10_000 }]);
            let summary = track.summary.unwrap();
            assert_eq!([summary.mostly[75], summary.rare[75]].map(|name| &names[name as usize]), ["step", "odd"]);
            assert_eq!((summary.mostly[10], summary.rare[70], summary.cover[75]), (NO_NAME, NO_NAME, 100));
            assert_eq!(summary.count.iter().sum::<u32>(), 1000);
        }
    }

    #[test]
    fn a_pixel_has_the_level_of_its_mean_moment() {
        let mut fine = Canvas::new(Axis { from_ns: 0, to_ns: 2000, cells: 20 }, 1, false, Some(Scale::Ipc));
        let pieces = [(0..30, 1.0), (500..510, 3.0), (1000..2000, 0.5)];
        fine.paint(0, pieces.into_iter().map(|(times_ns, level)| Piece::with_level(times_ns, level)));
        let canvas = fine.resample(Axis { cells: 2, ..fine.axis });
        let mut names = Vec::new();
        let [track] = tracks(&canvas, &Lanes(Vec::from_iter(Some(0..1))), &mut names).try_into().unwrap();
        assert_eq!(track.items, [Item { name: "0.50".into(), start_ns: 1000, end_ns: 2000 }]);
        let summary = track.summary.unwrap();
        assert_eq!(names[summary.mostly[0] as usize], "1.50");
        assert_eq!((summary.mostly[1], summary.rare[0], summary.count[0], summary.cover[0]), (NO_NAME, NO_NAME, 2, 4));
    }
}
