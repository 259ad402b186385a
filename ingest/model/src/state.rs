//! Thread states, numbered as Extrae does. Readers of other formats map onto these.

pub const IDLE: u32 = 0;
/// Useful time is this state and nothing else.
pub const RUNNING: u32 = 1;
pub const NOT_CREATED: u32 = 2;
pub const SYNCHRONIZATION: u32 = 5;
pub const IO: u32 = 12;
pub const GROUP_COMMUNICATION: u32 = 13;
pub const TRACING_DISABLED: u32 = 14;
pub const OTHERS: u32 = 15;
pub const MEMORY_TRANSFER: u32 = 17;
pub const OVERHEAD: u32 = 24;
pub const DATA_COPY: u32 = 28;
