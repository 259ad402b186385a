//! A call between its entry and its exit.

use poplake_model::{ABSENT, Call, CallKind, Site};

/// What is called. The type and value are stored, and together they stand for one name.
/// The value of an MPI call is the id of its [`poplake_model::MpiOperation`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Callee {
    pub event_type: u32,
    pub value: u64,
    pub kind: CallKind,
}

#[derive(Clone, Copy, Debug)]
pub struct OpenCall {
    pub site: Site,
    pub start_ns: i64,
    pub details: Details,
    /// The number that the site has if the call's own exit ends it.
    pub(crate) site_id: u32,
    pub(crate) sequence: i64,
}

impl OpenCall {
    #[inline(always)]
    pub(crate) fn row(&self, thread: u32, site_id: u32, end_ns: i64) -> Call {
        let is_mpi = self.site.kind == CallKind::Mpi;
        let of_mpi = |detail| if is_mpi { self.details.stored(detail) } else { ABSENT };
        Call {
            bytes: self.details.stored(Detail::Bytes),
            received_bytes: of_mpi(Detail::ReceivedBytes),
            communicator: of_mpi(Detail::Communicator),
            is_root: of_mpi(Detail::IsRoot) == 1,
            ..Call::new(thread, site_id, self.start_ns, end_ns, self.sequence)
        }
    }
}

/// Something that a trace may tell about a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Sent, copied, or asked for in I/O.
    Bytes,
    ReceivedBytes,
    Communicator,
    /// 1 for the root of a collective.
    IsRoot,
    /// The task's number for an open file, by which its name and position are followed from call to call.
    Descriptor,
    /// 0 for a pipe, socket or terminal.
    IsFile,
    /// From [`crate::Flattener::file_id`].
    File,
    /// Where a seek lands.
    Offset,
}

#[derive(Clone, Copy, Debug)]
pub struct Details([i64; Detail::Offset as usize + 1]);

impl Details {
    pub const NONE: Self = Self([ABSENT; _]);

    #[inline]
    pub fn get(&self, detail: Detail) -> Option<i64> {
        Some(self.stored(detail)).filter(|value| *value != ABSENT)
    }

    #[inline]
    pub fn set(&mut self, detail: Detail, value: i64) {
        self.0[detail as usize] = value;
    }

    #[inline(always)]
    fn stored(&self, detail: Detail) -> i64 {
        self.0[detail as usize]
    }
}
