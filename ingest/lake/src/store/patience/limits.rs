use std::time::Duration;

/// The slowest upload that is waited for, in bytes a second for each connection.
const SLOWEST_UPLOAD: f64 = 8192.0;

#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// How long a failing request is repeated.
    pub outage: Duration,
    /// The same for an endpoint that has never answered, which is more likely wrong than down.
    pub first_contact: Duration,
    /// How long such an endpoint may be silent.
    pub first_answer: Duration,
    /// How long a transfer may stand still.
    pub stall: Duration,
    /// The pause between repeats doubles from the first up to the longest.
    pub first_pause: Duration,
    pub longest_pause: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            outage: Duration::from_secs(150),
            first_contact: Duration::from_secs(2),
            first_answer: Duration::from_secs(12),
            stall: Duration::from_secs(30),
            first_pause: Duration::from_millis(100),
            longest_pause: Duration::from_secs(8),
        }
    }
}

impl Patience {
    /// How long the reply to an upload may take to begin.
    ///
    /// Socket buffers hide an upload's progress from us, but not from the kernel: it closes a connection that takes
    /// no bytes for 30 s, as the HTTP client asks it to. So this only ends the wait for a store that took everything.
    pub fn for_reply(&self, upload_bytes: usize) -> Duration {
        self.stall + Duration::from_secs_f64(upload_bytes as f64 / SLOWEST_UPLOAD)
    }
}
