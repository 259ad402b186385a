//! From a location's ticks to the run's nanoseconds.

use crate::format::local::ClockOffset;

const NS_PER_SECOND: u128 = 1_000_000_000;

/// Moves a location's ticks onto the archive's clock, by straight lines between the offsets that were measured.
#[derive(Clone, Debug, Default)]
pub struct Correction(Vec<Line>);

#[derive(Clone, Debug)]
struct Line {
    from: ClockOffset,
    to_tick: u64,
    slope: f64,
}

impl Correction {
    /// Like the library, it corrects nothing by a single offset.
    pub fn new(offsets: &[ClockOffset]) -> Self {
        let line = |[from, to]: &[ClockOffset; 2]| {
            let rise = (i128::from(to.offset) - i128::from(from.offset)) as f64;
            let slope = if to.tick > from.tick { rise / (to.tick - from.tick) as f64 } else { 0.0 };
            Line { from: *from, to_tick: to.tick, slope }
        };
        Self(offsets.array_windows().map(line).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first and last line go on for ever.
    #[inline(always)]
    pub fn apply(&self, tick: u64) -> i128 {
        let Some((last, earlier)) = self.0.split_last() else { return tick.into() };
        let line = earlier.get(earlier.partition_point(|line| line.to_tick < tick)).unwrap_or(last);
        // Offsets reach 10^16, where a float has no single ticks left. Only the drift may be one.
        let drift = line.slope * tick.wrapping_sub(line.from.tick).cast_signed() as f64;
        i128::from(tick) + i128::from(line.from.offset) + i128::from(nearest(drift))
    }
}

/// Rounds halves to even, for numbers below 2^51. Unlike a cast, it has no checks that every event would wait for.
#[inline(always)]
fn nearest(number: f64) -> i64 {
    // Around this float the last binary digit is worth 1, so the addition does the rounding.
    const WHOLE: f64 = (3_u64 << 51) as f64;
    (number + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits()).cast_signed()
}

/// The span of the archive's clock that the run takes.
#[derive(Clone, Copy, Debug)]
pub struct Timebase {
    first_tick: i128,
    ticks: u64,
    /// The length of a tick: its whole nanoseconds, then two words of binary digits after the point, rounded up.
    tick_ns: [u64; 3],
}

impl Timebase {
    /// `None` if the run would last longer than `max_ns`.
    pub fn new(first_tick: i128, last_tick: i128, ticks_per_second: u64, max_ns: i64) -> Option<Self> {
        let ticks: u64 = (last_tick - first_tick).try_into().ok()?;
        let duration_ns = u128::from(ticks) * NS_PER_SECOND / u128::from(ticks_per_second);
        (duration_ns <= max_ns as u128).then(|| Self { first_tick, ticks, tick_ns: tick_ns(ticks_per_second.into()) })
    }

    pub fn duration_ns(&self) -> i64 {
        self.length_ns(self.ticks)
    }

    /// A tick outside the run counts as its nearer end.
    #[inline(always)]
    pub fn ns(&self, corrected_tick: i128) -> i64 {
        let ticks = (corrected_tick - self.first_tick).clamp(0, self.ticks.into());
        self.length_ns(ticks as u64)
    }

    /// Exact, without a division, which would be the dearest step of every event. What the rounding of a tick adds
    /// is less than any fraction of a nanosecond that whole ticks can leave.
    #[inline(always)]
    fn length_ns(&self, ticks: u64) -> i64 {
        let [whole, coarse, fine] = self.tick_ns.map(|word| u128::from(word) * u128::from(ticks));
        (whole + ((coarse + (fine >> 64)) >> 64)) as i64
    }
}

/// A long division, word by word.
fn tick_ns(ticks_per_second: u128) -> [u64; 3] {
    let for_coarse = (NS_PER_SECOND % ticks_per_second) << 64;
    let for_fine = (for_coarse % ticks_per_second) << 64;
    [NS_PER_SECOND / ticks_per_second, for_coarse / ticks_per_second, for_fine.div_ceil(ticks_per_second)]
        .map(|word| word as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn correction(offsets: &[(u64, i64)]) -> Correction {
        Correction::new(&offsets.iter().map(|&(tick, offset)| ClockOffset { tick, offset }).collect::<Vec<_>>())
    }

    #[test]
    fn offsets_are_interpolated_and_extrapolated() {
        let correction = correction(&[(100, 0), (200, 50), (300, 50), (400, -50)]);
        assert_eq!([0, 150, 250, 350, 500].map(|tick| correction.apply(tick)), [-50, 175, 300, 350, 350]);
    }

    #[test]
    fn halves_round_to_even_beside_a_huge_offset() {
        let huge = 10_i64.pow(16) + 1;
        let correction = correction(&[(0, huge), (4, huge + 2)]);
        assert_eq!([1, 3].map(|tick| correction.apply(tick) - i128::from(huge)), [1, 5]);
    }

    #[test]
    fn ticks_become_the_nanoseconds_that_a_division_gives() {
        for ticks_per_second in [1, 3, 1_000_000, 999_999_999, 1_000_000_000, 2_095_197_216, u64::MAX] {
            let longest = ticks_per_second.saturating_mul(1 << 30);
            let timebase = Timebase::new(0, longest.into(), ticks_per_second, i64::MAX).unwrap();
            for ticks in [0, 1, ticks_per_second - 1, ticks_per_second, longest / 7, longest - 1, longest] {
                let divided = u128::from(ticks) * NS_PER_SECOND / u128::from(ticks_per_second);
                assert_eq!(timebase.ns(ticks.into()), divided as i64, "{ticks} of {ticks_per_second}");
            }
        }
    }

    #[test]
    fn one_offset_corrects_nothing() {
        assert_eq!(correction(&[(0, 7)]).apply(5), 5);
    }
}
