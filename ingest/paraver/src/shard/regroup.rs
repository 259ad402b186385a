//! Lets the records of many tasks wait until one has several, since a task's state is costly to bring into cache.

use poplake_model::cpu::prefetch;

use crate::record::Record;

/// So few tasks stay in cache anyway.
const FEW_TASKS: usize = 128;
const RECORDS_PER_TASK: std::ops::RangeInclusive<usize> = 8..=85;
/// What all shards together may hold.
const MAX_RECORDS: usize = 1 << 20;

pub struct Regrouper {
    first_row: u32,
    /// Each thread's task, counted inside the shard.
    tasks: Vec<u32>,
    bucket_size: usize,
    /// One bucket after another.
    buckets: Vec<Record>,
    lengths: Vec<u8>,
}

impl Regrouper {
    /// `None` where it would not pay.
    pub fn new(first_row: u32, tasks: Vec<u32>, all_tasks: usize) -> Option<Self> {
        let count = *tasks.last()? as usize + 1;
        let bucket_size = (MAX_RECORDS / all_tasks).min(*RECORDS_PER_TASK.end());
        (count > FEW_TASKS && RECORDS_PER_TASK.contains(&bucket_size)).then(|| {
            let (buckets, lengths) = (vec![Record::default(); count * bucket_size], vec![0; count]);
            Self { first_row, tasks, bucket_size, buckets, lengths }
        })
    }

    /// Hands on each bucket that the records fill.
    pub fn add<E>(&mut self, records: &[Record], mut take: impl FnMut(&[Record]) -> Result<(), E>) -> Result<(), E> {
        let task_of = |record: &Record| self.tasks[(record.row() - self.first_row) as usize] as usize;
        for (index, record) in records.iter().enumerate() {
            if let Some(later) = records.get(index + 24).map(task_of) {
                prefetch(&self.buckets, later * self.bucket_size + usize::from(self.lengths[later]) + 2);
            }
            let task = task_of(record);
            let (bucket, length) =
                (&mut self.buckets[task * self.bucket_size..][..self.bucket_size], &mut self.lengths[task]);
            bucket[usize::from(*length)] = *record;
            *length += 1;
            if usize::from(*length) == bucket.len() {
                *length = 0;
                (0..bucket.len()).step_by(2).for_each(|index| prefetch(bucket, index));
                take(bucket)?;
            }
        }
        Ok(())
    }

    /// The records that still wait, task by task.
    pub fn rest(&self) -> impl Iterator<Item = &[Record]> {
        self.buckets.chunks(self.bucket_size).zip(&self.lengths).map(|(bucket, length)| &bucket[..usize::from(*length)])
    }
}
