//! What a task's threads have begun and not ended, by the id that the tracer gave it.

use std::ops::Range;

use rustc_hash::FxHashMap;

const SLOTS: usize = 32;

/// A thread, and one of its ids.
type Key = (u32, u64);

/// Most ids count up and end soon, so the latest have slots, which are cheaper than a map.
pub struct Open<T> {
    threads: Range<u32>,
    latest: [Option<(Key, T)>; SLOTS],
    displaced: FxHashMap<Key, T>,
}

impl<T: Copy> Open<T> {
    pub fn new(threads: Range<u32>) -> Self {
        Self { threads, latest: [None; SLOTS], displaced: FxHashMap::default() }
    }

    /// An id that is still open loses its earlier meaning.
    #[inline(always)]
    pub fn begin(&mut self, thread: u32, id: u64, value: T) {
        let key = (thread, id);
        if let Some((earlier, value)) = self.slot(id).replace((key, value)) {
            self.displaced.insert(earlier, value);
        }
        if !self.displaced.is_empty() {
            self.displaced.remove(&key);
        }
    }

    /// Ids are a thread's own, but MPI lets one thread complete what another has begun.
    #[inline(always)]
    pub fn end(&mut self, thread: u32, id: u64) -> Option<T> {
        self.take((thread, id)).or_else(|| self.threads.clone().find_map(|other| self.take((other, id))))
    }

    #[inline(always)]
    fn take(&mut self, key: Key) -> Option<T> {
        match self.slot(key.1).take_if(|(held, _)| *held == key) {
            Some((_, value)) => Some(value),
            None => self.displaced.remove(&key),
        }
    }

    fn slot(&mut self, id: u64) -> &mut Option<(Key, T)> {
        &mut self.latest[id as usize % SLOTS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_can_be_open_than_there_are_slots() {
        let mut open = Open::new(0..1);
        (0..100).for_each(|id| open.begin(0, id, id));
        assert!((0..100).all(|id| open.end(0, id) == Some(id)));
        assert_eq!(open.end(0, 0), None);
    }

    #[test]
    fn a_thread_ends_its_own_id_before_that_of_another() {
        let mut open = Open::new(4..6);
        open.begin(4, 7, "first");
        open.begin(5, 7, "second");
        assert_eq!([4, 4, 4].map(|thread| open.end(thread, 7)), [Some("first"), Some("second"), None]);
    }

    #[test]
    fn an_id_that_is_used_again_ends_once() {
        let mut open = Open::new(0..1);
        open.begin(0, 1, "lost");
        open.begin(0, 1 + SLOTS as u64, "other");
        open.begin(0, 1, "lost too");
        open.begin(0, 1, "kept");
        assert_eq!([1, 1].map(|id| open.end(0, id)), [Some("kept"), None]);
    }
}
