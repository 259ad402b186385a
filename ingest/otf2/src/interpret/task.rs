//! Reads the locations of one task side by side, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use poplake_model::cpu::vectorised;
use poplake_model::input::Fingerprint;
use poplake_model::{Activity, Result};

use super::location::Location;
use super::output::Output;
use super::thread::{Surroundings, Thread};
use crate::format::records::WINDOW_BYTES;
use crate::messages::ends::Ends;
use crate::messages::requests::Requests;
use crate::setting::Setting;

/// What the windows of a task's files take together, unless it has thousands of threads.
const TASK_WINDOW_BYTES: usize = 4 << 20;
const MIN_WINDOW_BYTES: usize = 4 << 10;
/// Between these, rows are written, progress is shown and an interrupt is noticed.
const STEPS_PER_PAUSE: u32 = 2048;

/// What remains of a task once its rows are written.
pub struct ReadTask {
    pub index: usize,
    pub ends: Ends,
    /// For each thread with events, its row and the times of the first and the last.
    pub spans: Vec<(u32, i64, i64)>,
    pub content_hash: String,
}

/// A thread and its events.
struct Lane<'a> {
    row: u32,
    location: Location<'a>,
    thread: Thread<'a>,
    first_ns: Option<i64>,
}

pub fn read<'a>(setting: &'a Setting, index: usize, out: &mut Output<'a>) -> Result<ReadTask> {
    let rows = &setting.layout.tasks[index];
    let rows = rows.start as u32..rows.end as u32;
    let window_bytes = (TASK_WINDOW_BYTES / rows.len()).clamp(MIN_WINDOW_BYTES, WINDOW_BYTES);
    out.flattener.begin_tasks(rows.clone());
    let mut lanes = Vec::new();
    for row in rows.clone() {
        out.flattener.set_activity(row, 0, Activity::NotCreated);
        lanes.extend(Lane::open(setting, row, window_bytes)?);
    }

    let requests = Requests::new(index as u32, rows, &setting.communicators, &setting.options.budget);
    let mut around = Surroundings { out, requests };
    vectorised(
        #[inline(always)]
        || merge(setting, &mut lanes, &mut around),
    )?;
    let (ends, diagnostics) = around.requests.finish();
    out.diagnostics.merge(diagnostics, 0);
    out.flattener.end_tasks(setting.timebase.duration_ns())?;

    let spans = lanes.iter().filter_map(|lane| Some((lane.row, lane.first_ns?, lane.location.time_ns))).collect();
    let mut content = Fingerprint::default();
    for lane in lanes {
        lane.location.finish(&mut content, &mut out.diagnostics);
    }
    Ok(ReadTask { index, ends, spans, content_hash: content.finish() })
}

/// Of steps at one time, those of the earlier thread come first: a fork precedes its team.
#[inline(always)]
fn merge(setting: &Setting, lanes: &mut [Lane], around: &mut Surroundings) -> Result<()> {
    let open_lanes = lanes.iter().enumerate().filter(|(_, lane)| !lane.location.has_ended);
    let mut waiting: BinaryHeap<_> = open_lanes.map(|(index, lane)| Reverse((lane.next_ns(), index))).collect();
    let mut steps = 0_u32;
    while let Some(Reverse((_, index))) = waiting.pop() {
        let lane = &mut lanes[index];
        let last_ns = waiting.peek().map_or(i64::MAX, |Reverse((time_ns, next))| time_ns - i64::from(*next < index));
        while !lane.location.has_ended && lane.next_ns() <= last_ns {
            lane.step(around)?;
            steps = steps.wrapping_add(1);
            if steps.is_multiple_of(STEPS_PER_PAUSE) {
                setting.options.check_interrupt()?;
                lane.location.report_progress();
                around.out.flattener.write_full()?;
            }
        }
        if lane.location.has_ended {
            lane.thread.end(around);
        } else {
            waiting.push(Reverse((lane.next_ns(), index)));
        }
    }
    Ok(())
}

impl<'a> Lane<'a> {
    fn open(setting: &'a Setting, row: u32, window_bytes: usize) -> Result<Option<Self>> {
        let id = setting.layout.locations[row as usize];
        let Some(mut location) = Location::open(setting, id, window_bytes)? else { return Ok(None) };
        location.advance()?;
        let first_ns = (!location.has_ended).then_some(location.time_ns);
        Ok(Some(Self { row, location, thread: Thread::new(setting, row), first_ns }))
    }

    /// When its next step is: an event, or the end of a flush, which has no record of its own.
    #[inline(always)]
    fn next_ns(&self) -> i64 {
        self.location.time_ns.min(self.thread.flush_end_ns)
    }

    #[inline(always)]
    fn step(&mut self, around: &mut Surroundings) -> Result<()> {
        if self.thread.flush_end_ns <= self.location.time_ns {
            self.thread.end_flush(self.thread.flush_end_ns, around.out);
            return Ok(());
        }
        self.thread.apply(&self.location, around)?;
        self.location.advance()
    }
}
