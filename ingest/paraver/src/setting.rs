//! What is settled before the first record of a pass.

use crate::buffers::Buffers;
use crate::header::Header;
use crate::labels::Labels;
use crate::layout::Layout;
use crate::meanings::Meanings;
use crate::row_file::RowFile;
use crate::task_runtime::TaskRuntime;

/// The guesses of one pass. Each changes at most twice, and then the trace is read again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plan {
    pub sorts: bool,
    /// `None` until the records have shown it.
    pub source: Option<StateSource>,
    /// The trace simulates more threads than CPUs, so the CPUs become the rows that count.
    pub follows_cpus: bool,
    /// The last line is cut off.
    pub drops_tail: bool,
}

/// What tells useful time from the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StateSource {
    Records,
    /// The kernels, copies and calls of a converted GPU trace, which has no states.
    GpuCalls,
    /// The events of a [`TaskRuntime`].
    Tasks,
}

/// What all shards share.
pub struct Setting<'a> {
    pub name: &'a str,
    pub labels: &'a Labels,
    pub rows: &'a RowFile,
    pub header: Header,
    pub layout: Layout,
    pub meanings: Meanings,
    pub task_runtime: Option<TaskRuntime>,
    pub source: StateSource,
    pub plan: Plan,
    pub buffers: Buffers,
}

impl StateSource {
    pub fn guess(labels: &Labels, layout: &Layout, task_runtime: Option<&TaskRuntime>) -> Self {
        if layout.has_streams && labels.states.is_empty() {
            Self::GpuCalls
        } else if task_runtime.is_some() {
            Self::Tasks
        } else {
            Self::Records
        }
    }
}
