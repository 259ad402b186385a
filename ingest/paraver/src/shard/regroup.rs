//! Lets the records of many threads wait until a few neighbours have many, since a thread's state is costly to bring
//! into cache.

use poplake_model::cpu::prefetch;

use crate::layout::TaskRows;
use crate::record::Record;

/// So few threads stay in cache anyway.
const FEW_THREADS: usize = 128;
/// A bucket takes whole tasks until it has this many threads.
const THREADS_PER_BUCKET: usize = 32;
const MOST_RECORDS_PER_THREAD: usize = 512;
const RECORDS_AHEAD: usize = 8;

pub struct Regrouper {
    first_row: u32,
    /// By thread, counted inside the shard.
    bucket_numbers: Vec<u32>,
    /// Each is handed on when it reaches its capacity.
    buckets: Vec<Vec<Record>>,
}

impl Regrouper {
    /// `None` where it would not pay.
    pub fn new(tasks: &[TaskRows], bytes_per_thread: usize) -> Option<Self> {
        let records_per_thread = (bytes_per_thread / size_of::<Record>()).min(MOST_RECORDS_PER_THREAD);
        let mut regrouper = Self { first_row: tasks.first()?.first, bucket_numbers: Vec::new(), buckets: Vec::new() };
        let mut threads = 0;
        for (index, task) in tasks.iter().enumerate() {
            threads += task.rows().len();
            if threads >= THREADS_PER_BUCKET || index + 1 == tasks.len() {
                regrouper.bucket_numbers.extend(std::iter::repeat_n(regrouper.buckets.len() as u32, threads));
                regrouper.buckets.push(Vec::with_capacity(std::mem::take(&mut threads) * records_per_thread));
            }
        }
        let has_many = regrouper.bucket_numbers.len() > FEW_THREADS && regrouper.buckets.len() > 1;
        (has_many && records_per_thread > 0).then_some(regrouper)
    }

    /// Hands on each bucket that the records fill.
    pub fn add<E>(&mut self, records: &[Record], mut take: impl FnMut(&[Record]) -> Result<(), E>) -> Result<(), E> {
        for record in records {
            let bucket = &mut self.buckets[self.bucket_numbers[(record.row() - self.first_row) as usize] as usize];
            prefetch(bucket, bucket.len() + RECORDS_AHEAD);
            bucket.push(*record);
            if bucket.len() == bucket.capacity() {
                take(bucket)?;
                bucket.clear();
            }
        }
        Ok(())
    }

    /// The records that still wait.
    pub fn rest(self) -> impl Iterator<Item = Vec<Record>> {
        self.buckets.into_iter()
    }
}
