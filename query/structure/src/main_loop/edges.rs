//! From a marker's periods to the times at which iterations begin and end.
//!
//! The marker may lie anywhere in the body, so the body is first turned to begin where the loop does.

use super::periods::{OVERLONG, Periods};
use super::sequence::Mark;
use crate::span::Span;
use crate::statistics::median;

/// How many typical periods the loop may reach beyond its first and last marker, and a first gap beyond the usual.
const REACH: f64 = 2.5;

/// The iterations of a loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Edges {
    /// One more than there are iterations, rising.
    pub times_ns: Vec<i64>,
    /// Where a last, incomplete pass ends, which is no iteration and no shut-down either.
    pub remnant_end_ns: i64,
}

impl Edges {
    pub fn of(periods: &Periods, extent: Span) -> Option<Self> {
        let passes = Passes::of(periods);
        let marks = &periods.sequence.marks;
        let mut times_ns = passes.times_ns(marks, extent);
        mend_first(&mut times_ns);
        let remnant_end_ns = marks[passes.remnant_end - 1].span.end_ns;
        Self::new(times_ns, remnant_end_ns, extent)
    }

    /// `None` if fewer than two iterations lie inside the extent.
    pub fn new(mut times_ns: Vec<i64>, remnant_end_ns: i64, extent: Span) -> Option<Self> {
        times_ns.iter_mut().for_each(|time| *time = (*time).clamp(extent.start_ns, extent.end_ns));
        times_ns.dedup_by(|later, earlier| later <= earlier);
        let remnant_end_ns = remnant_end_ns.clamp(*times_ns.last()?, extent.end_ns);
        (times_ns.len() > 2).then_some(Self { times_ns, remnant_end_ns })
    }

    pub fn iterations(&self) -> usize {
        self.times_ns.len() - 1
    }

    pub fn span(&self) -> Span {
        Span::new(self.times_ns[0], self.times_ns[self.iterations()])
    }

    pub fn typical_ns(&self) -> i64 {
        typical_ns(&self.times_ns)
    }
}

pub fn typical_ns(times_ns: &[i64]) -> i64 {
    median(times_ns.windows(2).map(|ends| ends[1] - ends[0]))
}

/// Iterations as positions among the marks.
struct Passes {
    /// Where each begins, and then where the last has ended.
    bounds: Vec<usize>,
    remnant_end: usize,
}

impl Passes {
    fn of(periods: &Periods) -> Self {
        let marks = &periods.sequence.marks;
        let (first, end) = (first_mark(periods), end_mark(periods));
        let mut bounds = turned_starts(periods, first, end);
        let last_start = bounds[bounds.len() - 1];
        if periods.is_pass(&marks[last_start..end]) {
            bounds.push(end);
        } else if periods.sequence.is_collective_at(last_start) {
            // The collective that opens each pass also closes the last, and so belongs at the end of each.
            bounds.iter_mut().for_each(|bound| *bound += 1);
        }
        Self { bounds, remnant_end: end }
    }

    /// The gap between two passes goes to the later one, unless only the last pass has such a gap beside it.
    fn times_ns(&self, marks: &[Mark], extent: Span) -> Vec<i64> {
        let entry_ns = |position: usize| marks.get(position).map_or(extent.end_ns, |mark| mark.span.start_ns);
        let gap_after = |from: usize, to: usize| {
            let ends = marks[from..to].iter().map(|mark| mark.span.end_ns).filter(|end| *end <= entry_ns(to));
            let last_entry = to.checked_sub(1).map_or(extent.start_ns, entry_ns);
            Span::new(ends.max().unwrap_or(0).max(last_entry), entry_ns(to))
        };
        let head = gap_after(0, self.bounds[0]);
        let mut gaps: Vec<Span> = self.bounds.windows(2).map(|ends| gap_after(ends[0], ends[1])).collect();
        let tail = gaps.pop().unwrap_or(head);
        let usual_ns = median(gaps.iter().map(|gap| gap.length_ns()));
        let is_present = |gap: Span| gap.length_ns() >= usual_ns / 2;
        let own_ns =
            |gap: Span| if gap.length_ns() as f64 > REACH * usual_ns as f64 { usual_ns } else { gap.length_ns() };
        if is_present(head) || !is_present(tail) {
            let first = head.end_ns - own_ns(head);
            [first].into_iter().chain(gaps.iter().map(|gap| gap.start_ns)).chain([tail.start_ns]).collect()
        } else {
            let last = tail.start_ns + own_ns(tail);
            [head.end_ns].into_iter().chain(gaps.iter().map(|gap| gap.end_ns)).chain([last]).collect()
        }
    }
}

/// The earliest mark before the first marker that still belongs to the first pass.
fn first_mark(periods: &Periods) -> usize {
    let (marks, marker) = (&periods.sequence.marks, periods.positions[0]);
    let earliest_ns = marks[marker].span.start_ns - (REACH * median(periods.lengths_ns()) as f64) as i64;
    let mut allowance = periods.most_per_period.clone();
    allowance[marks[marker].symbol] -= 1;
    let belongs = |mark: &&Mark| {
        periods.is_in_body(mark) && mark.span.start_ns >= earliest_ns && spend(&mut allowance[mark.symbol])
    };
    marker - marks[..marker].iter().rev().take_while(belongs).count()
}

/// Just past the last mark after the last marker that a period could hold.
fn end_mark(periods: &Periods) -> usize {
    let (marks, marker) = (&periods.sequence.marks, periods.positions[periods.count()]);
    let lengths = periods.lengths_ns();
    let longest_ns = lengths.iter().copied().max().unwrap_or(0);
    let latest_ns = marks[marker].span.start_ns + longest_ns.max((REACH * median(lengths) as f64) as i64);
    let mut allowance = periods.most_per_period.clone();
    let mut end = marker + 1;
    for (position, mark) in marks.iter().enumerate().skip(marker) {
        let is_known = periods.most_per_period[mark.symbol] > 0;
        if mark.span.start_ns > latest_ns || is_known && !spend(&mut allowance[mark.symbol]) {
            break;
        }
        if is_known {
            end = position + 1;
        }
    }
    end
}

fn spend(allowance: &mut u32) -> bool {
    let has_some = *allowance > 0;
    *allowance -= u32::from(has_some);
    has_some
}

/// Where each pass begins, if the first begins at `first`: at the same use of the same symbol before its marker.
fn turned_starts(periods: &Periods, first: usize, end: usize) -> Vec<usize> {
    let (marks, positions) = (&periods.sequence.marks, &periods.positions);
    let uses = |from: usize, to: usize| (from..to).filter(|position| marks[*position].symbol == marks[first].symbol);
    let Some(later_uses) = uses(first, positions[0]).count().checked_sub(1) else { return positions.clone() };
    let start = |ends: &[usize]| uses(ends[0] + 1, ends[1]).nth_back(later_uses).unwrap_or(ends[1]);
    let mut starts: Vec<usize> = [first].into_iter().chain(positions.windows(2).map(start)).collect();
    // The last pass may lack the marker.
    let last = periods.count();
    let uses_after_marker = uses(positions[last - 1] + 1, starts[last]).count();
    starts.extend(uses(positions[last] + 1, end).nth(uses_after_marker));
    starts
}

/// A first pass that is far too short is a call before the loop, and one far too long holds the end of the start-up.
fn mend_first(times_ns: &mut Vec<i64>) {
    let [first, second, _, _, ..] = times_ns[..] else { return };
    let usual_ns = typical_ns(&times_ns[1..]);
    if second - first < usual_ns / OVERLONG {
        times_ns.remove(0);
    } else if (second - first) / OVERLONG > usual_ns {
        times_ns[0] = second - usual_ns;
    }
}
