//! Arrays that move to scratch files beyond a memory limit.
//!
//! The replay reads its arrays nearly in order, but hops between tasks. So they stay addressable, in mapped files,
//! and their pages are handed back to the system whenever the process nears its limit.

use std::alloc::Layout;
use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use allocator_api2::alloc::{AllocError, Allocator, Global};
use memmap2::{MmapRaw, UncheckedAdvice};

const FILE_BYTES: usize = 32 << 20;
const WATCH_PERIOD: Duration = Duration::from_millis(2);

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static IN_MEMORY: AtomicUsize = AtomicUsize::new(0);
static SCRATCH: Mutex<Scratch> = Mutex::new(Scratch { files: Vec::new(), failure: None });

/// Sets the memory that the whole process should stay within.
pub fn limit_memory(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
}

/// Why an array had to stay in memory although the limit was reached, if one did since the last call.
pub fn take_failure() -> Option<io::Error> {
    scratch().failure.take()
}

/// A vector that may live in a scratch file.
#[derive(Clone, Debug)]
pub struct Array<T>(allocator_api2::vec::Vec<T, Spilling>);

impl<T> Array<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(allocator_api2::vec::Vec::with_capacity_in(capacity, Spilling))
    }
}

impl<T: Clone> Array<T> {
    pub fn filled(value: T, length: usize) -> Self {
        Self(allocator_api2::vec::from_elem_in(value, length, Spilling))
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut array = Self::default();
        array.extend(items);
        array
    }
}

impl<T> Deref for Array<T> {
    type Target = allocator_api2::vec::Vec<T, Spilling>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spilling;

/// The rest of the limit is for the program itself, the reader's buffers and sorting.
fn fits_in_memory(bytes: usize) -> bool {
    IN_MEMORY.load(Relaxed).saturating_add(bytes) <= LIMIT.load(Relaxed) / 4
}

// SAFETY: a block is either the global allocator's, or a part of a mapping that is given out once and stays mapped
// until all its blocks are freed.
unsafe impl Allocator for Spilling {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        if layout.size() > 0
            && !fits_in_memory(layout.size())
            && let Some(block) = scratch().allocate(layout)
        {
            return Ok(block);
        }
        IN_MEMORY.fetch_add(layout.size(), Relaxed);
        Global.allocate(layout)
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        if !scratch().free(block) {
            IN_MEMORY.fetch_sub(layout.size(), Relaxed);
            // SAFETY: the block is in no file, so it is the global allocator's.
            unsafe { Global.deallocate(block, layout) }
        }
    }

    unsafe fn grow(&self, block: NonNull<u8>, old: Layout, new: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let growth = new.size() - old.size();
        if fits_in_memory(growth) && scratch().holder(block).is_none() {
            IN_MEMORY.fetch_add(growth, Relaxed);
            // SAFETY: as in `deallocate`. The system moves a large block without copying it.
            return unsafe { Global.grow(block, old, new) };
        }
        let grown = self.allocate(new)?;
        // SAFETY: the two blocks are distinct, and each has at least the old size.
        unsafe {
            grown.cast().copy_from_nonoverlapping(block, old.size());
            self.deallocate(block, old);
        }
        Ok(grown)
    }
}

struct Scratch {
    files: Vec<Mapped>,
    failure: Option<io::Error>,
}

struct Mapped {
    map: MmapRaw,
    used_bytes: usize,
    blocks: usize,
}

fn scratch() -> MutexGuard<'static, Scratch> {
    SCRATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Scratch {
    fn allocate(&mut self, layout: Layout) -> Option<NonNull<[u8]>> {
        let start_in = |file: &Mapped| file.used_bytes.next_multiple_of(layout.align());
        if self.files.last().is_none_or(|file| start_in(file) + layout.size() > file.map.len()) {
            if self.failure.is_some() {
                return None;
            }
            let map = map_file(layout.size().max(FILE_BYTES)).map_err(|cause| self.failure = Some(cause)).ok()?;
            self.files.push(Mapped { map, used_bytes: 0, blocks: 0 });
            static WATCHER: Once = Once::new();
            WATCHER.call_once(|| drop(std::thread::spawn(watch)));
        }
        let file = self.files.last_mut()?;
        let start = start_in(file);
        (file.used_bytes, file.blocks) = (start + layout.size(), file.blocks + 1);
        Some(NonNull::slice_from_raw_parts(NonNull::new(file.map.as_mut_ptr().wrapping_add(start))?, layout.size()))
    }

    fn holder(&self, block: NonNull<u8>) -> Option<usize> {
        self.files.iter().position(|file| block.addr().get().wrapping_sub(file.map.as_ptr().addr()) < file.map.len())
    }

    /// Returns whether the block was in a file.
    fn free(&mut self, block: NonNull<u8>) -> bool {
        let Some(index) = self.holder(block) else { return false };
        self.files[index].blocks -= 1;
        if self.files[index].blocks == 0 {
            self.files.remove(index);
        }
        true
    }
}

fn map_file(bytes: usize) -> io::Result<MmapRaw> {
    let file = tempfile::tempfile()?;
    reserve(&file, bytes)?;
    let map = MmapRaw::map_raw(&file)?;
    // Reading ahead would bring in far more than the next task's few pages.
    map.advise(memmap2::Advice::Random)?;
    Ok(map)
}

/// Takes the disk space now: a full disk under a mapping is a signal, not an error.
fn reserve(file: &File, bytes: usize) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open.
    match unsafe { libc::posix_fallocate(std::os::fd::AsRawFd::as_raw_fd(file), 0, bytes as libc::off_t) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
    #[cfg(not(target_os = "linux"))]
    io::copy(&mut io::Read::take(io::repeat(0), bytes as u64), &mut &*file).map(drop)
}

fn watch() {
    loop {
        let is_idle = scratch().files.is_empty();
        std::thread::sleep(if is_idle { 25 * WATCH_PERIOD } else { WATCH_PERIOD });
        if resident_bytes().is_none_or(|bytes| bytes > LIMIT.load(Relaxed) / 4 * 3) {
            for file in &scratch().files {
                // SAFETY: the mapping is shared, so its pages keep their content in the file.
                unsafe { file.map.unchecked_advise(UncheckedAdvice::DontNeed) }.ok();
            }
        }
    }
}

fn resident_bytes() -> Option<usize> {
    let pages: usize = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: `sysconf` only reads a setting.
    Some(pages * usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_keep_their_content_as_they_grow_into_files() {
        limit_memory(4 << 20);
        let mut arrays = vec![Array::default(); 3];
        (0..9_000_000u64).for_each(|number| arrays[number as usize % 3].push(number));
        for (first, array) in (0..).zip(&arrays) {
            assert!(scratch().holder(NonNull::from(&array[0]).cast()).is_some());
            assert!(array.iter().copied().eq((first..9_000_000).step_by(3)));
        }
        assert!(take_failure().is_none());
    }
}
