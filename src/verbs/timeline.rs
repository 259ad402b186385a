//! Opening a run for the explorer.

use std::collections::VecDeque;
use std::sync::Arc;

use poplake_query::select;
use poplake_query::timeline::Explorer;
use tokio::sync::Mutex;

use crate::{Lake, Result};

/// Two runs can share an axis.
const KEPT_OPEN: usize = 2;

/// The runs that were drawn last. Each holds sketches that take a scan to make.
#[derive(Default)]
pub struct Explorers(Mutex<VecDeque<Arc<Explorer>>>);

impl Explorers {
    /// `run` is a name or an id; the default is the newest run. An id that is open needs no look at the lake.
    pub async fn open(&self, lake: &Lake, run: Option<&str>) -> Result<Arc<Explorer>> {
        let mut open = self.0.lock().await;
        if let Some(explorer) = run.and_then(|run_id| bring_to_front(&mut open, run_id)) {
            return Ok(explorer);
        }
        let catalog = lake.catalog().await?;
        let entry = match run {
            Some(wanted) => select::one(&catalog, wanted)?.clone(),
            None => select::Selector { last: Some(1), ..Default::default() }.measured(&catalog)?.remove(0),
        };
        if let Some(explorer) = bring_to_front(&mut open, &entry.manifest.run_id) {
            return Ok(explorer);
        }
        let explorer = Arc::new(Explorer::open(&lake.engine, entry).await?);
        open.push_front(Arc::clone(&explorer));
        open.truncate(KEPT_OPEN);
        Ok(explorer)
    }
}

fn bring_to_front(open: &mut VecDeque<Arc<Explorer>>, run_id: &str) -> Option<Arc<Explorer>> {
    let place = open.iter().position(|explorer| explorer.run_id() == run_id)?;
    open.swap(0, place);
    open.front().cloned()
}
