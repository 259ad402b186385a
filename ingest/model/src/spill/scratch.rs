//! Hands out blocks of mapped scratch files.

use std::alloc::Layout;
use std::fs::File;
use std::io;
use std::ptr::NonNull;

use memmap2::{MmapRaw, UncheckedAdvice};

const FILE_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub struct Scratch {
    files: Vec<MappedFile>,
    /// While this is set, no further file is tried.
    pub failure: Option<io::Error>,
}

impl Scratch {
    /// `None` if no file could be made, and then `failure` says why.
    pub fn allocate(&mut self, layout: Layout) -> Option<NonNull<[u8]>> {
        if let Some(block) = self.files.last_mut().and_then(|file| file.allocate(layout)) {
            return Some(block);
        }
        if self.failure.is_some() {
            return None;
        }
        match MappedFile::new(layout.size().max(FILE_BYTES)) {
            Ok(file) => {
                self.files.push(file);
                self.files.last_mut()?.allocate(layout)
            }
            Err(cause) => {
                self.failure = Some(cause);
                None
            }
        }
    }

    /// Returns whether the block was in a file.
    pub fn free(&mut self, block: NonNull<u8>) -> bool {
        let Some(index) = self.files.iter().position(|file| file.holds(block)) else { return false };
        self.files[index].blocks -= 1;
        if self.files[index].blocks == 0 {
            self.files.remove(index);
        }
        true
    }

    pub fn holds(&self, block: NonNull<u8>) -> bool {
        self.files.iter().any(|file| file.holds(block))
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Hands the files' pages back to the system, which brings them in again on use.
    pub fn release_pages(&self) {
        for file in &self.files {
            // SAFETY: the mapping is shared, so its pages keep their content in the file.
            unsafe { file.map.unchecked_advise(UncheckedAdvice::DontNeed) }.ok();
        }
    }
}

#[derive(Debug)]
struct MappedFile {
    map: MmapRaw,
    used_bytes: usize,
    /// How many are given out and not yet freed.
    blocks: usize,
}

impl MappedFile {
    fn new(bytes: usize) -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        reserve(&file, bytes)?;
        let map = MmapRaw::map_raw(&file)?;
        // Reading ahead would bring in far more than the next task's few pages.
        map.advise(memmap2::Advice::Random)?;
        Ok(Self { map, used_bytes: 0, blocks: 0 })
    }

    fn allocate(&mut self, layout: Layout) -> Option<NonNull<[u8]>> {
        let start = self.used_bytes.next_multiple_of(layout.align());
        let end = start + layout.size();
        if end > self.map.len() {
            return None;
        }
        let address = NonNull::new(self.map.as_mut_ptr().wrapping_add(start))?;
        self.used_bytes = end;
        self.blocks += 1;
        Some(NonNull::slice_from_raw_parts(address, layout.size()))
    }

    fn holds(&self, block: NonNull<u8>) -> bool {
        block.addr().get().wrapping_sub(self.map.as_ptr().addr()) < self.map.len()
    }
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
