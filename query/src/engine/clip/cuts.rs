//! What to keep of each run.

use poplake_model::grid::Grid;
use rustc_hash::{FxHashMap, FxHashSet};

/// Sorted, disjoint (start, end) pairs by (task, thread).
pub type Spans = FxHashMap<(i32, i32), Vec<(i64, i64)>>;

/// What to keep of one run.
#[derive(Clone, Debug, Default)]
pub struct Cut {
    pub from_ns: i64,
    pub to_ns: i64,
    pub duration_ns: i64,
    /// A region's spans, inside the window.
    pub spans: Option<Spans>,
    /// From `from_ns` to `to_ns`.
    pub grid: Grid,
    pub regions: Regions,
}

/// Which of a run's regions are measured one by one.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Regions {
    /// The run has none.
    #[default]
    None,
    All,
    /// The run has too many, and these take most time.
    Main(FxHashSet<String>),
}

impl Cut {
    pub fn keeps_region(&self, name: &str) -> bool {
        match &self.regions {
            Regions::Main(kept) => kept.contains(name),
            Regions::None | Regions::All => true,
        }
    }
}

/// By run id.
#[derive(Debug, Default)]
pub struct Cuts(pub FxHashMap<String, Cut>);

impl Cuts {
    pub fn is_whole(&self) -> bool {
        self.0.values().all(|cut| cut.spans.is_none() && cut.from_ns == 0 && cut.to_ns == cut.duration_ns)
    }

    pub fn has_minor_regions(&self) -> bool {
        self.0.values().any(|cut| matches!(cut.regions, Regions::Main(_)))
    }

    pub fn has_regions(&self) -> bool {
        self.0.values().any(|cut| cut.regions != Regions::None)
    }

    pub fn starts_late(&self) -> bool {
        self.0.values().any(|cut| cut.spans.is_none() && cut.from_ns > 0)
    }
}

/// The three forms that every table with times has in a roll-up. `sql/rollup/scan.sql` explains them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Scoped,
    Binned,
    Earlier,
}

impl Mode {
    /// The mode and the table that a name such as `scoped_calls` stands for.
    pub fn split_name(name: &str) -> Option<(Self, &str)> {
        let prefixes = [("scoped_", Self::Scoped), ("binned_", Self::Binned), ("earlier_", Self::Earlier)];
        prefixes.into_iter().find_map(|(prefix, mode)| Some((mode, name.strip_prefix(prefix)?)))
    }

    pub(super) fn window(self, cut: &Cut) -> (i64, i64) {
        match self {
            Self::Earlier if cut.spans.is_some() => (0, 0),
            Self::Earlier => (0, cut.from_ns),
            Self::Scoped | Self::Binned => (cut.from_ns, cut.to_ns),
        }
    }
}
