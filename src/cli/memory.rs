//! The memory of the whole process, which only a program, and no library, may look after.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::Size;

/// The limit that a batch system or a container has set, if it is below the machine's memory.
pub fn cgroup_limit() -> Option<Size> {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let mut system = System::new_with_specifics(ram);
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let limit = system.process(own)?.cgroup_limits()?.total_memory;
    (limit < system.total_memory()).then_some(Size(limit))
}

/// glibc gives each thread a heap of its own, which keeps what that thread has freed. Must come before any thread.
pub fn limit_heaps(Size(bytes): Size) {
    const BYTES_PER_HEAP: u64 = 150 << 20;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call only changes a setting.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, (bytes / BYTES_PER_HEAP).clamp(2, 256) as i32);
    }
}

/// A warning, if the process has had more memory than the limit. A batch system would have killed it.
pub fn excess(Size(limit): Size) -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let peak_kib: u64 = peak.split_whitespace().next()?.parse().ok()?;
    let peak = peak_kib * 1024;
    (peak > limit).then(|| {
        let [peak_mb, limit_mb] = [peak, limit].map(|bytes| bytes.div_ceil(1_000_000));
        format!("this took {peak_mb} MB of memory, although the limit is {limit_mb} MB; a batch job needs that much")
    })
}
