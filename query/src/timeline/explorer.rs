//! One run, opened for drawing.

use std::sync::Arc;

use poplake_canvas::{Axis, Brush, Canvas, Lanes, Layer, Row, tracks};
use poplake_lake::Entry;
use poplake_lake::schema::INTERVALS;
use poplake_results::timeline::Picture;

use super::layers::Layers;
use super::overlays;
use super::request::{Colour, Request};
use super::sketches::{self, Sketches};
use crate::engine::{Engine, Session};
use crate::{Error, Result, select};

/// Keep it between pictures: the first wide one makes the later ones quick.
pub struct Explorer {
    entry: Entry,
    pub(super) session: Session,
    pub(super) rows: Arc<[Row]>,
    layers: Layers,
    sketches: Sketches,
}

impl Explorer {
    pub async fn open(engine: &Engine, entry: Entry) -> Result<Self> {
        if !select::has_table(&entry, INTERVALS.name) {
            let reason = if entry.intervals_dropped { "its intervals were dropped" } else { "it is no trace" };
            return Err(Error::Unusable(format!("{} has no timeline: {reason}", entry.manifest.name)));
        }
        let session = engine.local_session([entry.clone()])?;
        let threads = "SELECT task, thread, name, node, device FROM threads WHERE app = 1 ORDER BY task, thread";
        let rows = session.rows(threads).await?.into();
        let layers = Layers::new(engine.lake.clone(), entry.clone());
        Ok(Self { rows, layers, entry, session, sketches: Sketches::default() })
    }

    pub fn run_id(&self) -> &str {
        &self.entry.manifest.run_id
    }

    pub async fn picture(&self, request: &Request) -> Result<Picture> {
        let axis = self.axis(request)?;
        let lanes = self.lanes(request)?;
        let mut picture = Picture {
            run_id: self.run_id().to_owned(),
            name: self.entry.manifest.name.clone(),
            duration_ns: self.duration_ns(),
            ideal_runtime_ns: select::value(&self.entry, "ideal_runtime_ns").map(|ns| ns as i64),
            from_ns: axis.from_ns,
            to_ns: axis.to_ns,
            width: axis.cells,
            rows: self.rows.len(),
            lanes: lanes.blank(&self.rows),
            ..Picture::default()
        };
        let has_calls = !lanes.is_folded() && request.colour != Colour::Ideal;
        let calls =
            async { if has_calls { self.canvas(Layer::Calls, axis, &lanes).await.map(Some) } else { Ok(None) } };
        let (band, calls) = futures::try_join!(self.canvas(request.colour.layer(), axis, &lanes), calls)?;
        for (lane, track) in picture.lanes.iter_mut().zip(tracks(&band, &lanes, &mut picture.names)) {
            lane.band = track;
        }
        let call_tracks = calls.map(|calls| tracks(&calls, &lanes, &mut picture.names)).unwrap_or_default();
        for (lane, track) in picture.lanes.iter_mut().zip(call_tracks) {
            lane.calls = track;
        }
        for overlay in &request.overlays {
            overlays::add(&self.session, &mut picture, *overlay, lanes.tasks(&self.rows)).await?;
        }
        Ok(picture)
    }

    fn duration_ns(&self) -> i64 {
        self.entry.manifest.facts.duration_ns
    }

    fn axis(&self, request: &Request) -> Result<Axis> {
        let from_ns = request.from_ns.unwrap_or(0);
        let to_ns = request.to_ns.unwrap_or(self.duration_ns().max(1));
        if from_ns >= to_ns {
            return Err(Error::Usage(format!("there is nothing to draw from {from_ns} ns to {to_ns} ns")));
        }
        Ok(Axis { from_ns, to_ns, cells: request.width })
    }

    fn lanes(&self, request: &Request) -> Result<Lanes> {
        let shown = request.rows.start..request.rows.end.min(self.rows.len());
        if shown.is_empty() {
            return Err(Error::Usage(format!("there is no such row: the run has {}, from 0", self.rows.len())));
        }
        Ok(Lanes::fold(&self.rows, shown, request.max_lanes))
    }

    async fn canvas(&self, layer: Layer, axis: Axis, lanes: &Lanes) -> Result<Canvas> {
        let fine = sketches::axis(self.duration_ns(), lanes);
        if !sketches::serves(fine, axis, lanes) {
            return self.scan(layer, axis, lanes).await;
        }
        let sketch = self.sketches.of(layer, lanes);
        Ok(sketch.get_or_try_init(|| self.scan(layer, fine, lanes)).await?.resample(axis))
    }

    async fn scan(&self, layer: Layer, axis: Axis, lanes: &Lanes) -> Result<Canvas> {
        let rows = Arc::clone(&self.rows);
        self.layers.paint(Brush { layer, axis, rows, lanes: Arc::new(lanes.clone()) }).await
    }
}
