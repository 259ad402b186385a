//! The pool from which the operators of queries take their memory.

use std::fmt;

use datafusion::common::Result;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::SessionConfig;

use super::backlog::hold_back;

/// What the program and a query's scans take, which no operator counts.
const UNCOUNTED_BYTES: usize = 150_000_000;
/// A limit too low to be kept still leaves queries this much.
const LEAST_BYTES: usize = 100_000_000;
/// The batches that wait for one partition may take this part of the pool.
const QUEUES_PER_POOL: usize = 16;

/// `None` without a limit.
pub fn pool_bytes(runtime: &RuntimeEnv) -> Option<usize> {
    match runtime.memory_pool.memory_limit() {
        MemoryLimit::Finite(bytes) => Some(bytes),
        MemoryLimit::Infinite | MemoryLimit::Unknown => None,
    }
}

/// Settings with which a query's partitions and sorts fit into the pool, however many cores there are.
pub fn fitting_config(runtime: &RuntimeEnv) -> SessionConfig {
    const BYTES_PER_PARTITION: usize = 50_000_000;
    // A union has a sort for each branch and partition. Each sets memory aside for its merge, and holds some batches.
    const MERGES_PER_PARTITION: usize = 24;
    const BYTES_PER_BATCH_ROW: usize = 20_000;
    const LEAST_BATCH_ROWS: usize = 1024;
    let config = SessionConfig::new();
    let Some(pool_bytes) = pool_bytes(runtime) else { return config };
    let partitions = (pool_bytes / BYTES_PER_PARTITION).clamp(1, config.target_partitions());
    let bytes_each = pool_bytes / partitions;
    let merge_bytes = config.options().execution.sort_spill_reservation_bytes.min(bytes_each / MERGES_PER_PARTITION);
    let batch_rows = (bytes_each / BYTES_PER_BATCH_ROW).clamp(LEAST_BATCH_ROWS, config.batch_size());
    config.with_target_partitions(partitions).with_sort_spill_reservation_bytes(merge_bytes).with_batch_size(batch_rows)
}

/// How many spilled runs a sort merges at once. Left alone it takes the whole pool, and the sort that it feeds fails.
pub fn merge_fan_in(limit_bytes: usize) -> usize {
    const BYTES_PER_RUN: usize = 100_000_000;
    (limit_bytes / BYTES_PER_RUN).max(3)
}

/// Shares a limit fairly, but never refuses the batches that are on their way between partitions.
///
/// Refused, `RepartitionExec` spills them, and can then wait for ever (apache/datafusion#24883). They are held back
/// instead.
#[derive(Debug)]
pub struct Pool {
    /// Smaller than the whole. Sorts fill it, and their merges, which cannot spill, must still find room.
    shared: FairSpillPool,
    whole_bytes: usize,
}

impl Pool {
    /// The limit is that of the whole process.
    pub fn new(limit_bytes: usize) -> Self {
        // Operators take up to a tenth more than they reserve.
        let room_bytes = (limit_bytes / 10 * 9).saturating_sub(UNCOUNTED_BYTES);
        let whole_bytes = room_bytes.max(limit_bytes.min(LEAST_BYTES));
        Self { shared: FairSpillPool::new(whole_bytes / 5 * 4), whole_bytes }
    }

    fn counting(&self, consumer: &MemoryConsumer) -> Option<&FairSpillPool> {
        let is_in_transit = consumer.can_spill() && consumer.name().starts_with("RepartitionExec[");
        (!is_in_transit).then_some(&self.shared)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shared.fmt(out)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        self.shared.name()
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.counting(consumer).inspect(|pool| pool.register(consumer));
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.counting(consumer).inspect(|pool| pool.unregister(consumer));
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.counting(reservation.consumer()).inspect(|pool| pool.grow(reservation, bytes));
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.counting(reservation.consumer()).inspect(|pool| pool.shrink(reservation, bytes));
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let Some(pool) = self.counting(reservation.consumer()) else {
            hold_back(reservation, bytes, self.whole_bytes / QUEUES_PER_POOL);
            return Ok(());
        };
        // One that holds nothing has nothing to spill, and would fail.
        let can_spill = reservation.consumer().can_spill() && reservation.size() > 0;
        if can_spill || pool.reserved() + bytes > self.whole_bytes {
            return pool.try_grow(reservation, bytes);
        }
        pool.grow(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.shared.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.whole_bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::execution::runtime_env::RuntimeEnvBuilder;
    use datafusion::physical_plan::collect;
    use datafusion::prelude::SessionContext;

    use super::*;

    #[test]
    fn the_pool_leaves_room_for_the_program() {
        let size_mb = |limit_mb: usize| match Pool::new(limit_mb * 1_000_000).memory_limit() {
            MemoryLimit::Finite(bytes) => Some(bytes / 1_000_000),
            MemoryLimit::Infinite | MemoryLimit::Unknown => None,
        };
        assert_eq!([50, 200, 300, 1000].map(size_mb), [50, 100, 120, 750].map(Some));
    }

    #[test]
    fn a_merge_finds_room_after_a_sort_has_taken_all_that_it_may() {
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool::new(1000));
        let sort = MemoryConsumer::new("sort").with_can_spill(true).register(&pool);
        while sort.try_grow(10).is_ok() {}
        let merge = MemoryConsumer::new("merge").register(&pool);
        assert!(merge.try_grow(200).is_ok());
        assert!(merge.try_grow(1).is_err());
    }

    #[test]
    fn each_of_many_sorts_can_take_its_first_batch() {
        let pool: Arc<dyn MemoryPool> = Arc::new(Pool::new(1000));
        let sorts = [(); 20].map(|()| MemoryConsumer::new("sort").with_can_spill(true).register(&pool));
        assert!(sorts[0].try_grow(100).is_ok());
        assert!(sorts[0].try_grow(100).is_err());
        assert!(sorts[1].try_grow(901).is_err());
    }

    #[test]
    fn a_small_pool_has_one_partition() {
        let runtime = RuntimeEnvBuilder::new().with_memory_pool(Arc::new(Pool::new(60_000_000))).build().unwrap();
        assert_eq!(fitting_config(&runtime).target_partitions(), 1);
    }

    /// This also fails if DataFusion renames the consumer.
    #[tokio::test]
    async fn batches_between_partitions_are_never_spilled() {
        let runtime = RuntimeEnvBuilder::new().with_memory_pool(Arc::new(Pool::new(1))).build_arc().unwrap();
        let context = SessionContext::new_with_config_rt(SessionConfig::new().with_target_partitions(4), runtime);
        let query = context.sql("SELECT * FROM range(100000) WHERE value % 2 = 0").await.unwrap();
        let filter = query.create_physical_plan().await.unwrap();
        collect(Arc::clone(&filter), context.task_ctx()).await.unwrap();
        let repartition = filter.children()[0];
        assert_eq!((repartition.name(), repartition.metrics().unwrap().spill_count()), ("RepartitionExec", Some(0)));
    }
}
