//! Joins a thread's useful intervals into bursts, and says where in the code each lies.

use poplake_results::structure::{Site, Work};

use crate::callers::{Callers, Lines};
use crate::names::{Name, Names, Renaming};
use crate::span::Span;
use crate::trace::{Doing, Interval, Thread};

/// Bursts wait for the call that ends them. A thread that makes none must not keep them all.
const MOST_WAITING: usize = 16;

/// A [`Site`] in numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    begins_after: Name,
    ends_at: Name,
    lines: Lines,
    function: Name,
    region: Name,
    on_device: bool,
}

impl Place {
    /// All of it, for a key that is quick to hash and compare.
    #[inline(always)]
    pub fn words(&self) -> [u64; 3] {
        let word = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        [
            word(self.begins_after.number(), self.ends_at.number()),
            word(self.lines.number(), self.function.number()),
            word(self.region.number(), self.on_device.into()),
        ]
    }

    pub fn renamed(&self, renaming: &Renaming, lines: impl FnOnce(Lines) -> Lines) -> Self {
        let names = [self.begins_after, self.ends_at, self.function, self.region];
        let [begins_after, ends_at, function, region] = names.map(|name| renaming.of(name));
        Self { begins_after, ends_at, lines: lines(self.lines), function, region, on_device: self.on_device }
    }

    pub fn site(&self, callers: &Callers, names: &Names) -> Site {
        Site {
            begins_after: names.owned(self.begins_after),
            ends_at: names.owned(self.ends_at),
            lines: callers.texts(self.lines, names),
            function: names.owned(self.function),
            region: names.owned(self.region),
            on_device: self.on_device,
        }
    }
}

/// An uninterrupted stretch of useful time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Burst {
    pub span: Span,
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
    pub place: Place,
    /// The innermost user region at its end.
    pub last_region: Name,
    /// The number of the parallel region in which it spends most; 0 for none.
    pub parallel_region: i64,
}

/// The work of the `part` of a stretch, with its share of the counters.
#[inline]
pub fn work_in(part: Span, whole: Span, instructions: Option<i64>, cycles: Option<i64>) -> Work {
    let time_ns = part.length_ns();
    let (Some(instructions @ 1..), Some(cycles @ 1..)) = (instructions, cycles) else {
        return Work { time_ns, ..Work::default() };
    };
    if part == whole {
        return Work { time_ns, counted_ns: time_ns, instructions, cycles };
    }
    let share = |count: i64| (count as f64 * time_ns as f64 / whole.length_ns() as f64) as i64;
    Work { time_ns, counted_ns: time_ns, instructions: share(instructions), cycles: share(cycles) }
}

/// Follows one thread.
#[derive(Default)]
pub struct Cutter {
    on_device: bool,
    forks: bool,
    /// Those that have ended, but not yet by a call, since the tracer's flushes and the threading runtime's states do
    /// not name a place. Then the open one. They are finished in place, because copying them would cost most.
    bursts: Vec<Burst>,
    is_open: bool,
    /// Of the open burst's intervals.
    longest_ns: i64,
    last_call: Name,
    parallel: Parallel,
}

/// An instance of a parallel region. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Parallel {
    pub number: i64,
    pub function: Name,
    pub lines: Lines,
}

impl Cutter {
    pub fn new(thread: &Thread) -> Self {
        // Most threads never hold more, and there may be a million.
        Self { on_device: !thread.is_host(), forks: thread.forks, bursts: Vec::with_capacity(1), ..Self::default() }
    }

    /// The parallel region of the latest interval.
    pub fn parallel(&self) -> Parallel {
        self.parallel
    }

    /// Takes the next interval, and gives the bursts that it completes. Returns the lines of the call that it begins.
    #[inline(always)]
    pub fn push(&mut self, interval: &Interval, callers: &mut Callers, mut complete: impl FnMut(&Burst)) -> Lines {
        let mut take_lines = || callers.take(interval.thread, interval.span.start_ns);
        let number = if (interval.parallel_region > 0) == self.forks { interval.parallel_region } else { 0 };
        if number == 0 {
            self.parallel = Parallel::default();
        } else if number != self.parallel.number {
            self.parallel = Parallel { number, function: interval.call.name, lines: take_lines() };
            self.reach(self.parallel.function, self.parallel.lines, &mut complete);
        }
        if interval.doing == Doing::Useful {
            self.extend(interval);
            if !interval.burst_goes_on {
                self.close(&mut complete);
            }
            return Lines::default();
        }
        self.close(&mut complete);
        if matches!(interval.doing, Doing::Tracer | Doing::Threading | Doing::Untraced)
            || interval.call.name == Name::NONE
        {
            return Lines::default();
        }
        let lines = take_lines();
        self.reach(interval.call.name, lines, &mut complete);
        lines
    }

    pub fn finish(&mut self, mut complete: impl FnMut(&Burst)) {
        self.close(&mut complete);
        self.reach(Name::NONE, Lines::default(), &mut complete);
    }

    #[inline(always)]
    fn extend(&mut self, interval: &Interval) {
        if !self.is_open {
            self.is_open = true;
            self.longest_ns = -1;
            self.bursts.push(Burst { span: interval.span, ..Burst::default() });
        }
        let Some(burst) = self.bursts.last_mut() else { return };
        burst.span.end_ns = interval.span.end_ns;
        burst.instructions = add(burst.instructions, interval.instructions.get());
        burst.cycles = add(burst.cycles, interval.cycles.get());
        burst.last_region = interval.region;
        if interval.span.length_ns() > self.longest_ns {
            self.longest_ns = interval.span.length_ns();
            let function = if self.on_device { interval.call.name } else { self.parallel.function };
            let begins_after = if function == Name::NONE { self.last_call } else { Name::NONE };
            burst.place = Place {
                begins_after,
                ends_at: Name::NONE,
                lines: self.parallel.lines,
                function,
                region: interval.region,
                on_device: self.on_device,
            };
            burst.parallel_region = self.parallel.number;
        }
    }

    #[inline(always)]
    fn close(&mut self, complete: &mut impl FnMut(&Burst)) {
        let was_open = std::mem::take(&mut self.is_open);
        let Some(burst) = self.bursts.last().filter(|_| was_open) else { return };
        if burst.place.function != Name::NONE || self.bursts.len() > MOST_WAITING {
            complete(burst);
            self.bursts.pop();
        }
    }

    #[inline(always)]
    fn reach(&mut self, call: Name, lines: Lines, complete: &mut impl FnMut(&Burst)) {
        let waiting = self.bursts.len() - usize::from(self.is_open);
        for burst in &mut self.bursts[..waiting] {
            burst.place.ends_at = call;
            burst.place.lines = lines;
            complete(burst);
        }
        if self.is_open {
            self.bursts.drain(..waiting);
        } else {
            self.bursts.clear();
        }
        self.last_call = call;
    }
}

fn add(sum: Option<i64>, more: Option<i64>) -> Option<i64> {
    more.map(|more| more.saturating_add(sum.unwrap_or(0))).or(sum)
}
