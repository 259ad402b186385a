//! What to look at first.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Finding {
    pub metric: String,
    pub lost_ns: f64,
    /// Such as "Load balance costs 1.9 s of 8.2 s".
    pub headline: String,
    /// Such as "ranks 0-3 compute 31 % longer than the mean, mostly in solve"; may be empty.
    pub evidence: String,
    /// Where the evidence is: `model`, `usage`, `waits`, `calls`, `regions`, `runtime`, `domains`, `io` or `scaling`.
    pub view: String,
}
