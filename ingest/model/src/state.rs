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

const NAMES: [&str; 34] = [
    "Idle",
    "Running",
    "Not created",
    "Waiting a message",
    "Blocking Send",
    "Synchronization",
    "Test/Probe",
    "Scheduling and Fork/Join",
    "Wait/WaitAll",
    "Blocked",
    "Immediate Send",
    "Immediate Receive",
    "I/O",
    "Group Communication",
    "Tracing Disabled",
    "Others",
    "Send Receive",
    "Memory transfer",
    "Profiling",
    "On-line analysis",
    "Remote memory access",
    "Atomic memory operation",
    "Memory ordering operation",
    "Distributed locking",
    "Overhead",
    "One-sided op",
    "Startup latency",
    "Waiting links",
    "Data copy",
    "RTT",
    "Allocating memory",
    "Freeing memory",
    "Configuring accelerator",
    "Stream Registration",
];

/// The conventional name of a state.
pub fn name(state: u32) -> String {
    NAMES.get(state as usize).map_or_else(|| format!("State {state}"), |name| (*name).to_owned())
}
