use poplake_model::ReadOptions;

/// What a shard's batches, sums and encoder take when all are full.
const SHARD_BYTES: usize = 24 << 20;

/// How reading is cut into pieces. No result depends on these.
#[derive(Clone, Copy, Debug)]
pub struct Buffers {
    /// Records held in memory while sorting; the rest goes through scratch files.
    pub sort_bytes: usize,
    /// Records of many threads that wait for their neighbours'.
    pub waiting_bytes: usize,
    /// Text read at a time.
    pub slab_bytes: usize,
    /// The most groups of tasks that are flattened side by side.
    pub shards: usize,
}

impl Default for Buffers {
    fn default() -> Self {
        let workers = rayon::current_num_threads();
        Self {
            sort_bytes: 64 << 20,
            waiting_bytes: 32 << 20,
            slab_bytes: (workers << 20).clamp(2 << 20, 64 << 20),
            shards: 2 * workers,
        }
    }
}

impl Buffers {
    /// Leaves room for the program and the replay within any memory limit, however many cores there are.
    pub fn fitting(options: &ReadOptions) -> Self {
        let unlimited = Self::default();
        let Some(memory_bytes) = options.memory_limit else { return unlimited };
        Self {
            sort_bytes: (memory_bytes / 8).max(1 << 20),
            waiting_bytes: unlimited.waiting_bytes.min(memory_bytes / 16),
            slab_bytes: unlimited.slab_bytes.min(memory_bytes / 128).max(1 << 20),
            shards: unlimited.shards.min(memory_bytes / 3 / SHARD_BYTES).max(1),
        }
    }
}
