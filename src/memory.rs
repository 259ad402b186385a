//! The parts of `--memory-limit` that hold for the whole process.

/// Must come before any thread starts.
pub fn limit(bytes: u64) {
    poplake_replay::spill::limit_memory(bytes as usize);
    // glibc gives each thread a heap of its own, which keeps what that thread has freed.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const BYTES_PER_HEAP: u64 = 150 << 20;
        // SAFETY: the call only changes a setting.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, (bytes / BYTES_PER_HEAP).clamp(2, 256) as i32) };
    }
}
