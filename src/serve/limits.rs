//! What one query may take.

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::{Age, Error, Result};

#[derive(Args, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// The longest a query may run
    #[arg(long, default_value = "60s", value_name = "AGE")]
    pub query_timeout: Age,
    /// The most rows a query may return
    #[arg(long, default_value_t = 1_000_000, value_name = "N")]
    pub max_rows: usize,
}

impl Limits {
    pub async fn within_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let limit = self.query_timeout.duration();
        tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            Err(Error::unusable(format!("the query ran past the limit of {} s (--query-timeout)", limit.as_secs_f64())))
        })
    }
}
