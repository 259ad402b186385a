//! From the times of the lake to those of an exported trace.

use poplake_replay::Timeline;

#[derive(Clone, Copy)]
pub enum Clock<'a> {
    /// The measured times, counted from the start of a window.
    Measured {
        from_ns: i64,
        to_ns: i64,
    },
    Replayed(&'a Timeline<'a>),
}

impl Clock<'_> {
    pub fn duration_ns(self) -> i64 {
        match self {
            Self::Measured { from_ns, to_ns } => to_ns - from_ns,
            Self::Replayed(timeline) => timeline.runtime_ns(),
        }
    }

    pub fn has_ended_before(self, stored_ns: i64) -> bool {
        matches!(self, Self::Measured { to_ns, .. } if to_ns < stored_ns)
    }

    pub fn time(self, task: u32, stored_ns: i64) -> i64 {
        match self {
            Self::Measured { from_ns, to_ns } => stored_ns.clamp(from_ns, to_ns) - from_ns,
            Self::Replayed(timeline) => timeline.time_of(task, stored_ns),
        }
    }

    /// The entry to a task's `call`-th MPI call, or the exit from it. Its number tells a call of no length from its
    /// neighbours, which its time does not.
    pub fn call_time(self, task: u32, stored_ns: i64, call: u32, is_exit: bool) -> i64 {
        let Self::Replayed(timeline) = self else { return self.time(task, stored_ns) };
        let (entry_ns, exit_ns) = timeline.span_of(task, call);
        if is_exit { exit_ns } else { entry_ns }
    }
}
