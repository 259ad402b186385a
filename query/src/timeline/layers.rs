//! Where the stretches of a picture come from.

use std::ops::RangeInclusive;

use arrow::array::RecordBatch;
use futures::{StreamExt, TryStreamExt};
use poplake_canvas::{Axis, Brush, Canvas};
use poplake_lake::schema::{CALLS, INTERVALS};
use poplake_lake::{Entry, Lake, StoredGroup};

use super::request::Colour;
use crate::engine::Session;
use crate::{Error, Result};

/// Those that are stored as they are drawn come straight from their row groups, each with the columns that name a row.
/// That is several times as fast as a query, which spells out every name.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Intervals(&'static [&'static str]),
    Calls,
    /// One of sql/timeline/layers.sql.
    View(&'static str),
}

impl Layer {
    pub fn of(colour: Colour) -> Self {
        match colour {
            Colour::State => Self::Intervals(&["state"]),
            Colour::Call => Self::Intervals(&["call", "state"]),
            Colour::Region => Self::Intervals(&["region"]),
            Colour::Phase => Self::View("_timeline_phase"),
            Colour::Duration => Self::View("_timeline_duration"),
            Colour::Ipc => Self::View("_timeline_ipc"),
            Colour::Ideal => Self::View("_timeline_ideal"),
        }
    }

    pub fn name_columns(self) -> &'static [&'static str] {
        match self {
            Self::Intervals(columns) => columns,
            Self::Calls | Self::View(_) => &["name"],
        }
    }
}

/// The row groups of one run.
pub struct Layers {
    intervals: Vec<StoredGroup>,
    calls: Vec<StoredGroup>,
}

impl Layers {
    pub async fn open(lake: &Lake, entry: &Entry) -> Result<Self> {
        let (intervals, calls) =
            futures::try_join!(lake.row_groups(entry, &INTERVALS), lake.row_groups(entry, &CALLS))?;
        Ok(Self { intervals, calls })
    }

    pub async fn paint(
        &self,
        session: &Session,
        layer: Layer,
        brush: Brush,
        tasks: RangeInclusive<u32>,
    ) -> Result<Canvas> {
        match layer {
            Layer::Intervals(_) => paint_groups(&self.intervals, brush, tasks).await,
            Layer::Calls => paint_groups(&self.calls, brush, tasks).await,
            Layer::View(view) => paint_view(session, view, brush, tasks).await,
        }
    }
}

async fn paint_groups(groups: &[StoredGroup], brush: Brush, tasks: RangeInclusive<u32>) -> Result<Canvas> {
    let Axis { from_ns, to_ns, .. } = brush.axis;
    let is_in_sight = |group: &&StoredGroup| {
        let (first_task, last_task) = group.range("task").into_inner();
        let has_tasks = first_task <= i64::from(*tasks.end()) && last_task >= i64::from(*tasks.start());
        has_tasks && *group.range("end_ns").end() >= from_ns && *group.range("start_ns").start() < to_ns
    };
    let parts: Vec<_> =
        groups.iter().filter(is_in_sight).map(|group| paint_group(group.clone(), brush.clone())).collect();
    let at_once = 2 * tokio::runtime::Handle::current().metrics().num_workers();
    let mut parts = futures::stream::iter(parts).map(tokio::spawn).buffered(at_once);
    let mut canvas = brush.blank_canvas();
    while let Some(part) = parts.try_next().await? {
        canvas.merge(part?);
    }
    Ok(canvas)
}

async fn paint_group(group: StoredGroup, brush: Brush) -> Result<Canvas> {
    let varying = ["app", "thread"].into_iter().filter(|column| group.range(column) != (1..=1));
    let columns: Vec<&str> =
        varying.chain(["task", "start_ns", "end_ns"]).chain(brush.name_columns.iter().copied()).collect();
    let batches = group.fetch(&columns).await?;
    let mut canvas = brush.blank_canvas();
    for batch in batches {
        brush.paint(&mut canvas, &batch?);
    }
    Ok(canvas)
}

async fn paint_view(session: &Session, view: &str, brush: Brush, tasks: RangeInclusive<u32>) -> Result<Canvas> {
    let Axis { from_ns, to_ns, .. } = brush.axis;
    let (first_task, last_task) = tasks.into_inner();
    let sql = format!(
        "SELECT CAST(task AS INT) AS task, CAST(thread AS INT) AS thread, start_ns, end_ns, \
            arrow_cast(arrow_cast(name, 'Utf8'), 'Dictionary(Int32, Utf8)') AS name \
        FROM {view} WHERE end_ns >= {from_ns} AND start_ns < {to_ns} AND task BETWEEN {first_task} AND {last_task}"
    );
    let mut canvas = brush.blank_canvas();
    let paint = |batch: &RecordBatch| {
        brush.paint(&mut canvas, batch);
        Ok::<_, Error>(())
    };
    session.for_each_batch(&sql, paint).await?;
    Ok(canvas)
}
