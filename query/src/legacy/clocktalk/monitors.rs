//! ClockTalk's two monitors, from each rank's totals per time window.

use arrow::array::RecordBatch;
use poplake_results::legacy::{EventMonitor, MonitorWindow};
use serde::Deserialize;

use super::run::{RankRun, Request};
use crate::engine::rows;
use crate::measure::Windows;
use crate::{Error, Result};

/// Follows the rank that is asked for, or the busiest if there is no such rank.
pub async fn event_monitor(run: &RankRun, asked_rank: i64, look_back: u32) -> Result<EventMonitor> {
    let asked = usize::try_from(asked_rank).ok().filter(|rank| *rank < run.ranks.len());
    let busiest = (0..run.ranks.len()).rev().max_by_key(|rank| run.ranks[*rank].useful_ns);
    let rank = asked.or(busiest).unwrap_or(0);
    let request = Request { task: rank as u32 + 1, look_back, ..Request::default() };

    let measured = run.measured(Windows::AtEvents { name: None, task: request.task, every: 1 }, request).await?;
    let formulas = run.stored(request).await?;
    formulas.provide("_clocktalk_stretches", measured.query("SELECT * FROM _clocktalk_stretches").await?.into_view());
    formulas.substitute("_basis", "_clocktalk_basis").await?;
    let readings = formulas.rows("SELECT * FROM _clocktalk_readings ORDER BY reading").await?;
    Ok(EventMonitor { rank, readings })
}

/// Windows of whole multiples of `length_ns`, from the first rank's start to the last one's end.
pub async fn window_monitor(run: &RankRun, length_ns: i64) -> Result<Vec<MonitorWindow>> {
    let start_ns = run.ranks.iter().map(|rank| rank.start_ns).min().unwrap_or(0);
    let request = Request { start_ns, length_ns, ..Request::default() };
    let windows = grown_windows(run, request).await?;

    let edges = [start_ns].into_iter().chain(windows.iter().map(|window| window.end_ns)).collect();
    let session = run.measured(Windows::Edges(edges), request).await?;
    let totals: Vec<WindowTotals> = session.rows("SELECT * FROM _clocktalk_windows ORDER BY step").await?;
    // The time before the earliest start is a window of the measurement, but not of the monitor.
    let totals = totals.into_iter().skip(usize::from(start_ns > 0));
    let monitor_window = |(window, totals): (&Window, WindowTotals)| MonitorWindow {
        end_ns: window.end_ns,
        length_ns: window.end_ns - window.start_ns,
        ideal_max_ns: totals.ideal_max_ns,
        ideal_avg_ns: totals.ideal_avg_ns,
        useful_max_ns: totals.useful_max_ns,
        useful_avg_ns: totals.useful_avg_ns,
        ideal_ns: totals.ideal_ns,
        fewest_events: window.fewest_events,
    };
    Ok(windows.iter().zip(totals).map(monitor_window).collect())
}

#[derive(Deserialize)]
struct WindowTotals {
    ideal_max_ns: f64,
    ideal_avg_ns: f64,
    useful_max_ns: f64,
    useful_avg_ns: f64,
    ideal_ns: f64,
}

struct Window {
    start_ns: i64,
    end_ns: i64,
    /// Of any rank.
    fewest_events: i64,
}

/// One rank's events in one slot.
#[derive(Deserialize)]
struct Slot {
    task: i32,
    slot: i64,
    events: i64,
}

async fn grown_windows(run: &RankRun, request: Request) -> Result<Vec<Window>> {
    let mut growth = Growth::new(run, request);
    let take = |batch: &RecordBatch| {
        rows::decode::<Slot>(std::slice::from_ref(batch))?.into_iter().for_each(|slot| growth.add(slot));
        Ok::<_, Error>(())
    };
    run.stored(request).await?.for_each_batch("SELECT * FROM _clocktalk_slots ORDER BY slot", take).await?;
    Ok(growth.finish())
}

/// A window grows slot by slot until each rank has as many events in it as the root of the number of ranks.
struct Growth {
    request: Request,
    run_end_ns: i64,
    enough_events: i64,
    windows: Vec<Window>,
    /// The open window's newest slot, its events by rank, and how many ranks have too few.
    slot: i64,
    events: Vec<i64>,
    lacking_ranks: usize,
}

impl Growth {
    fn new(run: &RankRun, request: Request) -> Self {
        let ranks = run.ranks.len();
        Self {
            request,
            run_end_ns: run.ranks.iter().map(|rank| rank.end_ns).max().unwrap_or(0),
            enough_events: (ranks as f64).sqrt().ceil() as i64,
            windows: Vec::new(),
            slot: 0,
            events: vec![0; ranks],
            lacking_ranks: ranks,
        }
    }

    fn add(&mut self, Slot { task, slot, events }: Slot) {
        if slot != self.slot {
            self.close_if_full();
            self.slot = slot;
        }
        let count = &mut self.events[task as usize - 1];
        let was_lacking = *count < self.enough_events;
        *count += events;
        if was_lacking && *count >= self.enough_events {
            self.lacking_ranks -= 1;
        }
    }

    fn finish(mut self) -> Vec<Window> {
        self.close_if_full();
        self.close(self.run_end_ns);
        self.windows
    }

    fn close_if_full(&mut self) {
        let slot_end_ns = self.slot.saturating_mul(self.request.length_ns).saturating_add(self.request.start_ns);
        if self.lacking_ranks == 0 && slot_end_ns < self.run_end_ns {
            self.close(slot_end_ns);
        }
    }

    fn close(&mut self, end_ns: i64) {
        let start_ns = self.windows.last().map_or(self.request.start_ns, |window| window.end_ns);
        let fewest_events = self.events.iter().copied().min().unwrap_or(0);
        self.windows.push(Window { start_ns, end_ns, fewest_events });
        self.events.fill(0);
        self.lacking_ranks = self.events.len();
    }
}
