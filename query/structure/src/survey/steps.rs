//! Cuts a run into steps, each of which lasts as long as its slowest rank.

use poplake_model::{Array, Interner};
use rustc_hash::FxHashMap;

use crate::callers::Lines;
use crate::main_loop::{Edges, Meeting};
use crate::names::{Name, Purpose};
use crate::span::Span;
use crate::trace::Interval;

const MOST_KINDS: u32 = 64;
/// Further uses of one collective in an iteration are an inner loop, and one kind of step.
const MOST_USES: u32 = 8;

/// Step `n` is what comes before `ends[n]`, and the last step what comes after them all.
pub struct Steps {
    ends: Array<Meeting>,
    /// Steps of one kind run the same code.
    kinds: Vec<u32>,
    /// They end at collectives. Otherwise they are iterations, whose edges other ranks reach at other times.
    pub are_meetings: bool,
}

impl Steps {
    pub fn new(meetings: Array<Meeting>, edges: Option<&Edges>) -> Self {
        let Some(edges) = edges else { return Self::of_meetings(meetings, &[]) };
        let in_loop = meetings.iter().filter(|meeting| meeting.span.distance_ns(edges.span()) == 0).count();
        if 2 * in_loop > edges.iterations() {
            return Self::of_meetings(meetings, &edges.times_ns);
        }
        let end = |time: &i64| Meeting { span: Span::new(*time, *time), call: Name::NONE, lines: Lines::default() };
        let ends = meetings.allocator().collect(edges.times_ns.iter().map(end));
        Self { ends, kinds: Vec::new(), are_meetings: false }
    }

    fn of_meetings(ends: Array<Meeting>, edges_ns: &[i64]) -> Self {
        let mut kinds = Interner::default();
        let mut uses = FxHashMap::default();
        let mut kind = |meeting: &Meeting| {
            let iteration = edges_ns.partition_point(|edge| *edge <= meeting.span.start_ns);
            if !edges_ns.is_empty() && (iteration == 0 || iteration == edges_ns.len()) {
                return 0;
            }
            let (latest, count) = uses.entry((meeting.call, meeting.lines)).or_insert((iteration, 0));
            *count = if std::mem::replace(latest, iteration) == iteration { *count + 1 } else { 1 };
            (kinds.intern(&(meeting.call, meeting.lines, MOST_USES.min(*count))) + 1).min(MOST_KINDS)
        };
        Self { kinds: ends.iter().map(&mut kind).collect(), ends, are_meetings: true }
    }

    pub fn kind(&self, step: usize) -> u32 {
        self.kinds.get(step).copied().unwrap_or(0)
    }

    pub fn at(&self, time_ns: i64) -> usize {
        self.ends.partition_point(|end| end.span.end_ns <= time_ns)
    }

    /// The step that a rank is in after an interval, if it was in `step` before.
    #[inline(always)]
    pub fn after(&self, step: usize, interval: &Interval) -> usize {
        let has_passed = |step: usize, time_ns| self.ends.get(step).is_some_and(|end| end.span.end_ns <= time_ns);
        let middle_ns = interval.span.middle_ns();
        if !self.are_meetings {
            if has_passed(step, middle_ns) { self.at(middle_ns) } else { step }
        } else if interval.call.purpose == Purpose::Collective {
            self.after_collective(step, interval)
        } else if has_passed(step + MOST_USES as usize, interval.span.start_ns) {
            self.at(interval.span.start_ns)
        } else {
            step
        }
    }

    /// Ranks mostly call the same collectives in the same order. Where they do not, those that overlap are the same.
    fn after_collective(&self, step: usize, interval: &Interval) -> usize {
        let same = |step: usize| self.ends.get(step).filter(|end| end.call == interval.call.name);
        let overlaps = |step: &usize| same(*step).is_some_and(|end| end.span.distance_ns(interval.span) == 0);
        let nearby = [step, step.saturating_sub(1), step + 1].into_iter();
        let anywhere = std::iter::once_with(|| self.at(interval.span.start_ns));
        let own = nearby.chain(anywhere).find(overlaps).or(same(step).map(|_| step));
        own.map_or(step, |own| step.max(own + 1))
    }
}
