//! Decides which blocks stay in memory.

use std::alloc::Layout;
use std::io;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::time::{Duration, Instant};

use allocator_api2::alloc::{AllocError, Allocator, Global};

use super::scratch::Scratch;
use crate::resident;

const BUSY_PERIOD: Duration = Duration::from_millis(1);
const IDLE_PERIOD: Duration = Duration::from_millis(50);

/// A memory limit, which all arrays made with it or its clones share. The default has no limit.
#[derive(Clone, Debug, Default)]
pub struct MemoryBudget(Option<Arc<Account>>);

impl MemoryBudget {
    /// Arrays take a quarter of `limit_bytes`. The rest is for the program itself, the reader's buffers and sorting.
    pub fn new(limit_bytes: usize) -> Self {
        let account = Account {
            limit_bytes,
            in_memory_bytes: AtomicUsize::new(0),
            scratch: Mutex::default(),
            watcher: Once::new(),
            opened: Instant::now(),
            next_check_us: AtomicU64::new(0),
        };
        Self(Some(Arc::new(account)))
    }

    /// Why an array had to stay in memory although the limit was reached, if one did since the last call.
    pub fn take_failure(&self) -> Option<io::Error> {
        self.0.as_ref()?.scratch().failure.take()
    }

    /// To be called at each step of a walk that hops between many arrays. That brings their pages in faster than the
    /// watcher gives them up, unless it waits here meanwhile.
    #[inline]
    pub fn keep_pace(&self) {
        if let Some(account) = self.0.as_ref().filter(|account| account.watcher.is_completed()) {
            account.release_pages_if_near_limit();
        }
    }

    pub(super) fn is_in_file(&self, block: NonNull<u8>) -> bool {
        self.0.as_ref().is_some_and(|account| account.scratch().holds(block))
    }
}

// SAFETY: a block is either the global allocator's, or a part of a mapping that is given out once and stays mapped
// until all its blocks are freed. Clones share the mappings.
unsafe impl Allocator for MemoryBudget {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        self.keep_pace();
        if let Some(account) = &self.0 {
            if let Some(block) = account.spill(layout) {
                return Ok(block);
            }
            account.in_memory_bytes.fetch_add(layout.size(), Relaxed);
        }
        Global.allocate(layout)
    }

    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        if let Some(account) = &self.0 {
            if account.scratch().free(block) {
                return;
            }
            account.in_memory_bytes.fetch_sub(layout.size(), Relaxed);
        }
        // SAFETY: the block is in no file, so it is the global allocator's.
        unsafe { Global.deallocate(block, layout) }
    }

    unsafe fn grow(&self, block: NonNull<u8>, old: Layout, new: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let growth = new.size() - old.size();
        if self.0.as_ref().is_none_or(|account| account.has_room_for(growth)) && !self.is_in_file(block) {
            if let Some(account) = &self.0 {
                account.in_memory_bytes.fetch_add(growth, Relaxed);
            }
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

#[derive(Debug)]
struct Account {
    limit_bytes: usize,
    in_memory_bytes: AtomicUsize,
    scratch: Mutex<Scratch>,
    watcher: Once,
    opened: Instant,
    /// Counted from `opened`.
    next_check_us: AtomicU64,
}

impl Account {
    fn has_room_for(&self, bytes: usize) -> bool {
        self.in_memory_bytes.load(Relaxed).saturating_add(bytes) <= self.limit_bytes / 4
    }

    /// A block of a scratch file, unless memory has room or no file can be made.
    fn spill(self: &Arc<Self>, layout: Layout) -> Option<NonNull<[u8]>> {
        if layout.size() == 0 || self.has_room_for(layout.size()) {
            return None;
        }
        self.watcher.call_once(|| {
            let account = Arc::downgrade(self);
            std::thread::spawn(move || watch(&account));
        });
        self.scratch().allocate(layout)
    }

    fn release_pages_if_near_limit(&self) {
        let microseconds = |time: Duration| time.as_micros() as u64;
        let is_due = || microseconds(self.opened.elapsed()) >= self.next_check_us.load(Relaxed);
        // Another thread may have done it while this one waited for the lock.
        let Some(scratch) = is_due().then(|| self.scratch()).filter(|_| is_due()) else { return };
        if resident::bytes().is_none_or(|bytes| bytes > self.limit_bytes / 4 * 3) {
            scratch.release_pages();
        }
        self.next_check_us.store(microseconds(self.opened.elapsed() + BUSY_PERIOD), Relaxed);
    }

    fn scratch(&self) -> MutexGuard<'_, Scratch> {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives up the scratch files' pages whenever the process nears the limit, for as long as the budget lives.
fn watch(account: &Weak<Account>) {
    while let Some(account) = account.upgrade() {
        let is_idle = account.scratch().is_empty();
        std::thread::sleep(if is_idle { IDLE_PERIOD } else { BUSY_PERIOD });
        account.release_pages_if_near_limit();
    }
}
