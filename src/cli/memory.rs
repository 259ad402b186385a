//! The memory of the whole process, which only a program, and no library, may look after.

use std::time::Duration;

use poplake_model::resident;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::Size;
use crate::runtime::cores;

/// The limit that a batch system or a container has set, if it is below the machine's memory.
pub fn cgroup_limit() -> Option<Size> {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let mut system = System::new_with_specifics(ram);
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let limit = system.process(own)?.cgroup_limits()?.total_memory;
    (limit < system.total_memory()).then_some(Size(limit))
}

/// glibc gives each thread a heap of its own, which keeps what that thread has freed. One for each core is as fast.
/// Must come before any thread.
pub fn limit_heaps(limit: Option<Size>) {
    const BYTES_PER_HEAP: u64 = 150 << 20;
    let affordable = limit.map_or(u64::MAX, |Size(bytes)| bytes / BYTES_PER_HEAP);
    let heaps = affordable.min(cores() as u64).max(2);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call only changes a setting.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, heaps as i32);
    }
}

/// The loader has read 16 MB of relocations, which nothing needs again. They begin the program's first mapping.
pub fn release_relocations() {
    let first_mapping = || {
        let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
        let program = std::env::current_exe().ok()?;
        let (addresses, _) = maps.lines().next()?.strip_suffix(program.to_str()?)?.split_once(" r--p 00000000 ")?;
        let (start, end) = addresses.split_once('-')?;
        usize::from_str_radix(start, 16).ok().zip(usize::from_str_radix(end, 16).ok())
    };
    if let Some((start, end)) = first_mapping() {
        // SAFETY: the pages are unchanged ones of a file, and come back from it if they are used.
        unsafe { libc::madvise(start as *mut libc::c_void, end - start, libc::MADV_DONTNEED) };
    }
}

/// glibc keeps what is freed between blocks in use. Near the limit, this has it given back to the system.
pub fn keep_trimming(Size(limit): Size) {
    const PAUSE: Duration = Duration::from_millis(20);
    let watch = move || {
        while let Some(bytes) = resident::bytes() {
            if bytes as u64 > limit / 10 * 8 {
                #[cfg(all(target_os = "linux", target_env = "gnu"))]
                // SAFETY: the call only touches memory that is free.
                unsafe {
                    libc::malloc_trim(0);
                }
            }
            std::thread::sleep(PAUSE);
        }
    };
    // Without the thread, memory is only given back later.
    std::thread::Builder::new().spawn(watch).ok();
}

/// A warning, if the process has had more memory than the limit. A batch system would have killed it.
pub fn excess(Size(limit): Size) -> Option<String> {
    let peak = resident::peak_bytes()? as u64;
    (peak > limit).then(|| {
        let [peak_mb, limit_mb] = [peak, limit].map(|bytes| bytes.div_ceil(1_000_000));
        format!("this took {peak_mb} MB of memory, although the limit is {limit_mb} MB; a batch job needs that much")
    })
}
