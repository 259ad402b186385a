//! The threads that verbs run on.

use std::time::Duration;

use crate::{Error, Result};

/// The stack that each thread needs, because planning nested views recurses deeply. A program with a Tokio runtime of
/// its own passes this to `thread_stack_size`.
pub const STACK_BYTES: usize = 16 << 20;
/// A query's tasks remove their spill files as they are dropped.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(1);

/// Runs verbs to their end, for a program that has no Tokio runtime.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(blocking_threads())
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
        .map_err(|cause| Error::unusable(format!("cannot start: {cause}")))?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_timeout(TIME_TO_CLEAN_UP);
    outcome
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Inputs that are read at once. Each holds a blocking thread.
pub(crate) fn parallel_reads() -> usize {
    2 * cores()
}

/// Readers wait for the file operations that store their rows, so those must always find a thread.
pub(crate) fn blocking_threads() -> usize {
    const FOR_FILE_OPERATIONS: usize = 16;
    parallel_reads() + FOR_FILE_OPERATIONS
}
