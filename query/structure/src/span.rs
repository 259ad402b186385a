//! Stretches of time.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start_ns: i64,
    pub end_ns: i64,
}

impl Span {
    pub const ALL: Self = Self::new(0, i64::MAX);

    pub const fn new(start_ns: i64, end_ns: i64) -> Self {
        Self { start_ns, end_ns }
    }

    #[inline]
    pub fn length_ns(self) -> i64 {
        self.end_ns - self.start_ns
    }

    pub fn middle_ns(self) -> i64 {
        self.start_ns + self.length_ns() / 2
    }

    /// The part that lies inside `other`, unless it is empty.
    #[inline]
    pub fn within(self, other: Self) -> Option<Self> {
        let common = Self::new(self.start_ns.max(other.start_ns), self.end_ns.min(other.end_ns));
        (common.start_ns < common.end_ns).then_some(common)
    }

    #[inline]
    pub fn overlap_ns(self, other: Self) -> i64 {
        self.within(other).map_or(0, Self::length_ns)
    }

    /// The time between the two; 0 if they touch.
    pub fn distance_ns(self, other: Self) -> i64 {
        (self.start_ns.max(other.start_ns) - self.end_ns.min(other.end_ns)).max(0)
    }
}
