//! Slows down whoever sends a partition more than it takes.
//!
//! `RepartitionExec` reads on while any of its outputs is empty. Where one gets most rows and sorts them, as a window
//! over few tasks does, all of the input would pile up before it.

use std::time::{Duration, Instant};

use datafusion::execution::memory_pool::MemoryReservation;
use tokio::runtime::{Handle, RuntimeFlavor};

/// A partition that takes nothing for this long may itself be waiting for the sender.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(1);

/// Waits if `bytes` more would take the queue past `room_bytes`. If that is in vain, the queue may double before the
/// next wait, so that a query always ends.
pub fn hold_back(queue: &MemoryReservation, bytes: usize, room_bytes: usize) {
    let doublings = |size: usize| (size / room_bytes.max(1)).checked_ilog2();
    // With one thread, nobody could take anything meanwhile.
    let can_block =
        || Handle::try_current().is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::MultiThread);
    if doublings(queue.size() + bytes) > doublings(queue.size()) && can_block() {
        tokio::task::block_in_place(|| wait_while_it_shrinks(queue, room_bytes / 2));
    }
}

fn wait_while_it_shrinks(queue: &MemoryReservation, goal_bytes: usize) {
    let mut least_bytes = queue.size();
    let mut last_progress = Instant::now();
    while least_bytes > goal_bytes && last_progress.elapsed() < PATIENCE {
        std::thread::sleep(POLL);
        if queue.size() < least_bytes {
            (least_bytes, last_progress) = (queue.size(), Instant::now());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool, UnboundedMemoryPool};

    use super::*;

    fn queue_of(bytes: usize) -> Arc<MemoryReservation> {
        let pool: Arc<dyn MemoryPool> = Arc::new(UnboundedMemoryPool::default());
        let queue = MemoryConsumer::new("queue").register(&pool);
        queue.grow(bytes);
        Arc::new(queue)
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn a_sender_goes_on_once_half_the_room_is_free() {
        let queue = queue_of(90);
        let taken = Arc::clone(&queue);
        let sender = async move {
            // It can run only if the sender lets go of the one worker.
            tokio::spawn(async move { taken.shrink(40) });
            hold_back(&queue, 20, 100);
            queue.size()
        };
        assert_eq!(tokio::spawn(sender).await.unwrap(), 50);
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_queue_that_nobody_reads_still_takes_everything() {
        let queue = queue_of(0);
        for _ in 0..199 {
            hold_back(&queue, 1, 100);
            queue.grow(1);
        }
        assert_eq!(queue.size(), 199);
    }
}
