//! What a verb has to say while it works. The library itself prints nothing.

use std::sync::Arc;

use crate::Error;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something that the user should know, and that stops nothing.
    Warning(&'a str),
    /// One input or run of several has failed. The verb goes on, and lists it in its result too.
    Failure(&'a Error),
    /// How far a large input has been read. In its last event, `read_bytes` equals `total_bytes`.
    Progress { input: &'a str, read_bytes: u64, total_bytes: u64 },
}

/// Is called with each [`Event`], from any thread. The default ignores them.
#[derive(Clone)]
pub struct Listener(Arc<dyn Fn(Event) + Send + Sync>);

impl Listener {
    pub fn new(callback: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(callback))
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.0)(event);
    }
}

impl Default for Listener {
    fn default() -> Self {
        Self::new(|_| ())
    }
}
