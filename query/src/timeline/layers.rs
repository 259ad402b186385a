//! Where the stretches of a picture come from.
//!
//! They come straight from the row groups. That is several times as fast as a query, which spells out every name.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use poplake_canvas::{Brush, Canvas, Layer};
use poplake_lake::schema::{CALLS, INTERVALS, REPLAY_STEPS};
use poplake_lake::{Entry, Lake, StoredGroup};
use poplake_results::structure::Structure;
use poplake_structure::{Span, StoredTrace, follow_phases};
use tokio::sync::OnceCell;

use crate::Result;
use crate::engine::cores;
use crate::structure::{load, on_own_thread, open_trace};

/// One run's tables, each opened when it is first drawn.
pub struct Layers {
    lake: Lake,
    entry: Entry,
    intervals: OnceCell<Vec<StoredGroup>>,
    calls: OnceCell<Vec<StoredGroup>>,
    waits: OnceCell<Vec<StoredGroup>>,
    phases: OnceCell<Phases>,
}

/// Bursts are stored without their phases, so they are labelled as they are read.
struct Phases {
    structure: Arc<Structure>,
    trace: Mutex<StoredTrace>,
}

impl Phases {
    /// The intervals of some tasks, in a part for each core.
    fn parts(&self, tasks: &RangeInclusive<u32>) -> Vec<StoredTrace> {
        let trace = self.trace.lock().unwrap_or_else(PoisonError::into_inner);
        trace.split(tasks, cores()).iter().map(|tasks| trace.intervals_of(tasks)).collect()
    }
}

impl Layers {
    pub fn new(lake: Lake, entry: Entry) -> Self {
        let (intervals, calls, waits, phases) = Default::default();
        Self { lake, entry, intervals, calls, waits, phases }
    }

    pub async fn paint(&self, brush: Brush) -> Result<Canvas> {
        let (groups, table) = match brush.layer {
            Layer::Phase => return self.paint_phases(brush).await,
            Layer::Calls => (&self.calls, &CALLS),
            Layer::Ideal => (&self.waits, &REPLAY_STEPS),
            _ => (&self.intervals, &INTERVALS),
        };
        let groups = groups.get_or_try_init(|| self.lake.row_groups(&self.entry, table)).await?;
        paint_groups(groups, brush).await
    }

    async fn paint_phases(&self, brush: Brush) -> Result<Canvas> {
        let phases = self.phases.get_or_try_init(|| self.open_phases()).await?;
        let parts = phases.parts(&brush.tasks()).into_iter();
        let parts = parts.map(|trace| paint_labelled(trace, Arc::clone(&phases.structure), brush.clone()));
        let mut canvas = brush.blank_canvas();
        try_join_all(parts).await?.into_iter().for_each(|part| canvas.merge(part));
        Ok(canvas)
    }

    async fn open_phases(&self) -> Result<Phases> {
        let (structure, (trace, _)) =
            futures::try_join!(load(&self.lake, &self.entry), open_trace(&self.lake, &self.entry))?;
        Ok(Phases { structure: Arc::new(structure.unwrap_or_default()), trace: Mutex::new(trace) })
    }
}

async fn paint_labelled(trace: StoredTrace, structure: Arc<Structure>, brush: Brush) -> Result<Canvas> {
    let paint = move || {
        let mut canvas = brush.blank_canvas();
        let stretch = Span::new(brush.axis.from_ns, brush.axis.to_ns);
        follow_phases(trace, &structure, stretch, &mut |batch| brush.paint(&mut canvas, batch))?;
        Ok(canvas)
    };
    on_own_thread(paint).await
}

async fn paint_groups(groups: &[StoredGroup], brush: Brush) -> Result<Canvas> {
    let in_sight = groups.iter().filter(|group| brush.reaches(group));
    let parts: Vec<_> = in_sight.map(|group| paint_group(group.clone(), brush.clone())).collect();
    let mut parts = futures::stream::iter(parts).map(tokio::spawn).buffered(2 * cores());
    let mut canvas = brush.blank_canvas();
    while let Some(part) = parts.try_next().await? {
        canvas.merge(part?);
    }
    Ok(canvas)
}

async fn paint_group(group: StoredGroup, brush: Brush) -> Result<Canvas> {
    let varying = ["app", "thread"].into_iter().filter(|column| group.range(column) != (1..=1));
    let columns: Vec<&str> = varying.chain(["task"]).chain(brush.layer.columns().iter().copied()).collect();
    let batches = group.fetch(&columns).await?;
    let mut canvas = brush.blank_canvas();
    for batch in batches {
        brush.paint(&mut canvas, &batch?);
    }
    Ok(canvas)
}
