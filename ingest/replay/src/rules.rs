//! What each MPI call does in the replay, by Extrae's call number.

pub const INIT: u32 = 31;
pub const FINALIZE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Waits for the post if the message is large.
    Send,
    /// Never waits: buffered and non-blocking sends.
    FreeSend,
    SendReceive,
    Receive,
    Post,
    /// Starts persistent sends and receives.
    Start,
    /// Plain `MPI_Wait`, which also completes non-blocking collectives.
    Wait,
    Complete,
    /// Every member waits for the last, roots included.
    Collective,
    /// Only the root waits.
    Reduce,
    NonBlockingCollective,
    Init,
    /// Keeps its length.
    FileIo,
    /// Free, although it may synchronise in reality.
    Unmodelled,
    Free,
}

impl Rule {
    #[inline]
    pub fn of(value: u32) -> Self {
        match value {
            1 | 34 | 35 => Self::Send,
            33 | 3 | 36..=38 => Self::FreeSend,
            41 | 42 => Self::SendReceive,
            2 | 192 => Self::Receive,
            4 | 193 => Self::Post,
            123 | 124 => Self::Start,
            5 => Self::Wait,
            6 | 39 | 59 | 60 | 125 | 126 | 128 | 153 => Self::Complete,
            9 => Self::Reduce,
            7 | 8 | 10..=18 | 30 | 80 | 168 | 170 | 214 => Self::Collective,
            154..=167 | 169 | 171 | 215 => Self::NonBlockingCollective,
            INIT => Self::Init,
            141..=150 | 195..=210 => Self::FileIo,
            63..=72 | 74 | 75 | 172 | 174..=189 => Self::Unmodelled,
            _ => Self::Free,
        }
    }

    pub fn is_collective(self) -> bool {
        matches!(self, Self::Collective | Self::Reduce | Self::NonBlockingCollective)
    }

    pub(crate) fn sends(self) -> bool {
        matches!(self, Self::Send | Self::FreeSend | Self::SendReceive | Self::Start)
    }

    pub(crate) fn blocks_on_large_sends(self) -> bool {
        matches!(self, Self::Send | Self::SendReceive)
    }

    pub(crate) fn receives(self) -> bool {
        matches!(self, Self::Receive | Self::SendReceive)
    }

    pub(crate) fn posts(self) -> bool {
        matches!(self, Self::Post | Self::Start)
    }

    pub(crate) fn completes(self) -> bool {
        self.receives() || matches!(self, Self::Wait | Self::Complete)
    }

    pub(crate) fn expects_message(self) -> bool {
        matches!(self, Self::Send | Self::FreeSend | Self::SendReceive | Self::Receive | Self::Post)
    }
}

/// No member can leave the call before all have entered it, on any network.
pub(crate) fn always_synchronises(value: u32) -> bool {
    matches!(value, 8 | 10 | 11 | 17)
}

pub(crate) fn is_all_to_all(value: u32) -> bool {
    matches!(value, 11 | 158)
}
