//! What lies between the occurrences of a marker, and whether that is a loop.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::sequence::{Mark, Sequence, Symbol};
use crate::statistics::{are_within, median, share, share_near_median, share_of_commonest};

/// "Most" of the periods, or of a body's symbols.
const MOST: f64 = 0.6;
/// A period at either end that is this many times longer than the median holds more than an iteration.
pub const OVERLONG: i64 = 4;
/// Fewer periods than this could look alike by chance, so they must prove more.
const MANY: usize = 7;
const LONGEST_STRIDE: usize = 6;

/// The stretches from each occurrence of a marker to the next.
pub struct Periods<'a> {
    pub sequence: &'a Sequence,
    /// Of the marker among the marks; at least two.
    pub positions: Vec<usize>,
    /// By symbol: most periods have it.
    in_body: Vec<bool>,
    /// The number of such symbols.
    pub body_size: usize,
    /// By symbol, the most that a period has of it.
    pub most_per_period: Vec<u32>,
}

/// How a stretch of marks compares with the loop's body.
#[derive(Clone, Copy, Default)]
struct Content {
    body_symbols: usize,
    body_marks: usize,
    /// A hash of the order in which the body's symbols first come. Inner loops of any length leave it alone.
    order: u64,
}

impl<'a> Periods<'a> {
    pub fn new(sequence: &'a Sequence, positions: Vec<usize>) -> Self {
        let symbols = sequence.symbols().len();
        let mut periods_with = vec![0_usize; symbols];
        let mut most_per_period = vec![0; symbols];
        let mut latest = vec![(usize::MAX, 0); symbols];
        for (period, ends) in positions.windows(2).enumerate() {
            for mark in &sequence.marks[ends[0]..ends[1]] {
                let (seen_in, count) = &mut latest[mark.symbol];
                if *seen_in != period {
                    (*seen_in, *count) = (period, 0);
                    periods_with[mark.symbol] += 1;
                }
                *count += 1;
                most_per_period[mark.symbol] = most_per_period[mark.symbol].max(*count);
            }
        }
        let needed = MOST * (positions.len() - 1) as f64;
        let in_body: Vec<bool> = periods_with.iter().map(|periods| *periods as f64 >= needed).collect();
        let body_size = in_body.iter().filter(|is_in| **is_in).count();
        Self { sequence, positions, in_body, body_size, most_per_period }
    }

    /// The periods of a loop, without the marker's uses before and after it.
    pub fn of_loop(sequence: &'a Sequence, positions: Vec<usize>) -> Option<Self> {
        let plain = Self::new(sequence, positions).trimmed()?;
        let is_loop = plain.is_loop();
        // Where calls have no callers, one symbol may stand for several places in an iteration.
        let strided = (!is_loop || plain.body_size < 3).then(|| plain.strided()).flatten();
        strided.filter(Self::is_loop).or(is_loop.then_some(plain))
    }

    pub fn count(&self) -> usize {
        self.positions.len() - 1
    }

    pub fn lengths_ns(&self) -> Vec<i64> {
        let length = |ends: &[usize]| self.sequence.start_ns(ends[1]) - self.sequence.start_ns(ends[0]);
        self.positions.windows(2).map(length).collect()
    }

    pub fn is_in_body(&self, mark: &Mark) -> bool {
        self.in_body[mark.symbol]
    }

    /// Whether the marks have most of the body's symbols.
    pub fn is_pass(&self, marks: &[Mark]) -> bool {
        self.has_most_of_body(self.contents([marks])[0])
    }

    /// The fraction of the loop's marks that belong to its body.
    pub fn body_share(&self) -> f64 {
        share(self.each().flatten().map(|mark| self.is_in_body(mark)))
    }

    /// The fraction of the loop's time that would remain if every period were as long as the median one.
    pub fn steady_share(&self) -> f64 {
        let lengths = self.lengths_ns();
        let total: i64 = lengths.iter().sum();
        median(lengths) as f64 * self.count() as f64 / total.max(1) as f64
    }

    pub fn has_in_body(&self, is_wanted: impl Fn(&Symbol) -> bool) -> bool {
        self.sequence.symbols().iter().zip(&self.in_body).any(|(symbol, is_in)| *is_in && is_wanted(symbol))
    }

    fn each(&self) -> impl Iterator<Item = &'a [Mark]> {
        self.positions.windows(2).map(|ends| &self.sequence.marks[ends[0]..ends[1]])
    }

    fn sizes(&self) -> Vec<i64> {
        self.each().map(|marks| marks.len() as i64).collect()
    }

    fn has_most_of_body(&self, content: Content) -> bool {
        content.body_symbols as f64 > MOST * self.body_size as f64
    }

    fn contents<'m>(&self, stretches: impl IntoIterator<Item = &'m [Mark]>) -> Vec<Content> {
        let mut seen_in = vec![usize::MAX; self.in_body.len()];
        let content = |(stretch, marks): (usize, &[Mark])| {
            let (mut content, mut order) = (Content::default(), FxHasher::default());
            for mark in marks.iter().filter(|mark| self.is_in_body(mark)) {
                content.body_marks += 1;
                if std::mem::replace(&mut seen_in[mark.symbol], stretch) != stretch {
                    content.body_symbols += 1;
                    mark.symbol.hash(&mut order);
                }
            }
            Content { order: order.finish(), ..content }
        };
        stretches.into_iter().enumerate().map(content).collect()
    }

    fn trimmed(self) -> Option<Self> {
        let (contents, lengths, sizes) = (self.contents(self.each()), self.lengths_ns(), self.sizes());
        let (typical_ns, typical_size) = (median(lengths.iter().copied()), median(sizes.iter().copied()));
        let is_overlong = |period: usize| lengths[period] / OVERLONG > typical_ns;
        let can_end =
            |period: usize| self.has_most_of_body(contents[period]) && !(self.body_size == 1 && is_overlong(period));
        let can_begin = |period: usize| can_end(period) && !(is_overlong(period) && sizes[period] != typical_size);
        let first = (0..self.count()).find(|period| can_begin(*period))?;
        let last = (0..self.count()).rfind(|period| can_end(*period))?;
        let is_whole = first == 0 && last + 1 == self.count();
        Some(if is_whole { self } else { Self::new(self.sequence, self.positions[first..=last + 1].to_vec()) })
    }

    fn is_loop(&self) -> bool {
        if self.count() == 1 {
            return self.comes_again();
        }
        let contents = self.contents(self.each());
        let is_ordered = share_of_commonest(contents.iter().map(|content| content.order)) > 0.5;
        is_ordered && self.body_share() >= 0.5 && self.is_regular()
    }

    /// A single period is a loop only if it is rich, and what follows it begins in the same way.
    fn comes_again(&self) -> bool {
        let period = &self.sequence.marks[self.positions[0]..self.positions[1]];
        let rest = &self.sequence.marks[self.positions[1]..];
        let repeated = period.iter().zip(rest).take_while(|(a, b)| a.symbol == b.symbol).count();
        let [again] = self.contents([&rest[..repeated]])[..] else { return false };
        again.body_symbols >= 4 && repeated as f64 >= 0.75 * period.len() as f64
    }

    /// A body of few symbols repeats by chance, so its periods have to be alike in size or length too.
    fn is_regular(&self) -> bool {
        let lengths = self.lengths_ns();
        let has_one_size = share_of_commonest(self.sizes()) >= MOST;
        let is_even = |factor| share_near_median(&lengths, factor) >= 0.7;
        match (self.count() >= MANY, self.body_size) {
            (true, 3..) | (false, 8..) => true,
            (true, _) => (has_one_size || is_even(1.25)) && self.steady_share() >= 0.25,
            (false, 3..) => has_one_size || is_even(1.25),
            (false, 2) => has_one_size && is_even(2.0),
            (false, _) => self.count() >= 3 && is_even(1.5),
        }
    }

    /// Every k-th occurrence, if periods differ from their neighbours and are like those k further on.
    fn strided(&self) -> Option<Self> {
        let (lengths, sizes) = (self.lengths_ns(), self.sizes());
        let are_alike =
            |a: usize, b: usize| sizes[a] == sizes[b] && are_within(lengths[a] as f64, lengths[b] as f64, 1.4);
        let likeness = |lag: usize| share((lag..self.count()).map(|period| are_alike(period - lag, period)));
        let mut strides = (2..=LONGEST_STRIDE.min(self.count() / 4)).filter(|_| likeness(1) < 0.4);
        let sure = strides.find(|stride| likeness(*stride) >= 0.85)?;
        // Noise that comes in a rhythm makes a multiple of the true stride look better.
        let stride = (2..=sure).find(|stride| sure % stride == 0 && likeness(*stride) >= MOST)?;
        Some(Self::new(self.sequence, self.positions.iter().copied().step_by(stride).collect()))
    }
}
