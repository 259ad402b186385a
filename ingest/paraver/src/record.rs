//! The unit of work between the parser and the shards.

/// A state, or one (type, value) pair of an event line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Record {
    pub time: i64,
    /// An event's value, or what its [`Kind`] says.
    pub value: u64,
    /// An event's type, or a state's number.
    pub code: u32,
    /// The thread's row, below the kind.
    tagged_row: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Event,
    /// The value is its end.
    State,
    /// An exit that is known to end one certain entry. The value is that entry's [`Record::entry_key`].
    PairedExit,
}

const KIND_SHIFT: u32 = 30;

impl Record {
    /// The end of a state that lasts as long as the trace.
    pub const OPEN_END: u64 = i64::MAX as u64 - 1;

    #[inline(always)]
    pub fn new(kind: Kind, row: u32, time: i64, code: u32, value: u64) -> Self {
        Self { time, value, code, tagged_row: row | (kind as u32) << KIND_SHIFT }
    }

    #[inline(always)]
    pub fn row(&self) -> u32 {
        self.tagged_row & ((1 << KIND_SHIFT) - 1)
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        match self.tagged_row >> KIND_SHIFT {
            0 => Kind::Event,
            1 => Kind::State,
            _ => Kind::PairedExit,
        }
    }

    /// The value that the file gives an event.
    #[inline(always)]
    pub fn event_value(&self) -> u64 {
        if self.kind() == Kind::PairedExit { 0 } else { self.value }
    }

    /// Tells apart the entries of one type that are open on a thread.
    pub fn entry_key(time: i64, value: u64) -> u64 {
        time as u64 ^ value.reverse_bits()
    }

    pub fn to_bytes(self) -> RecordBytes {
        [self.time as u64, self.value, u64::from(self.code) << 32 | u64::from(self.tagged_row)].map(u64::to_le_bytes)
    }

    pub fn from_bytes(bytes: RecordBytes) -> Self {
        let [time, value, both] = bytes.map(u64::from_le_bytes);
        Self { time: time as i64, value, code: (both >> 32) as u32, tagged_row: both as u32 }
    }
}

/// A record in a scratch file.
pub type RecordBytes = [[u8; 8]; 3];
