//! How the time between MPI calls would differ without a cause.

use crate::trace::Doing;

/// A `member` is a rank's first thread. An empty remedy says that another claim on the same cause holds it.
#[derive(Clone, Debug, Default)]
pub struct Remedy {
    pub shifts: Vec<Shift>,
    pub removes_noise: bool,
    /// The kinds of step in which each member would take the same time in every step.
    pub steadied: Vec<u32>,
    /// Those in which each member would divide its time among the places in the code as the others do.
    pub aligned: Vec<u32>,
    pub removals: Vec<Removal>,
}

/// All time in files, or in the tracer.
#[derive(Clone, Copy, Debug)]
pub struct Removal {
    pub doing: Doing,
    /// Summed over all threads, also those that a replay does not follow.
    pub total_ns: i64,
}

/// A lasting change to a member's time.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub member: u32,
    /// The kind of step; `None` for what the rank's threads save, which may be in any.
    pub kind: Option<u32>,
    /// Over the whole window; negative for less.
    pub added_ns: f64,
}

/// Time that a member has lost to noise at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub member: u32,
    pub at_ns: i64,
    pub saved_ns: i64,
}

impl Remedy {
    /// Takes each member with what is added to its time.
    pub fn shifting(kind: Option<u32>, added_ns: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let shifts = added_ns.into_iter().map(|(member, added_ns)| Shift { member, kind, added_ns });
        Self { shifts: shifts.filter(|shift| shift.added_ns != 0.0).collect(), ..Self::default() }
    }

    /// Whether some of it is what the threads of a rank would save among themselves.
    pub fn is_inside_ranks(&self) -> bool {
        self.shifts.iter().any(|shift| shift.kind.is_none())
    }

    pub fn extend(&mut self, other: &Self) {
        self.shifts.extend(&other.shifts);
        self.removes_noise |= other.removes_noise;
        self.steadied.extend(&other.steadied);
        self.aligned.extend(&other.aligned);
        self.removals.extend(&other.removals);
    }
}
