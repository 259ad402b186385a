//! Runs work that blocks while it waits for the lake.

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::{Error, Result};

/// Reading a file takes one of the runtime's few blocking threads, so whatever waits for that must not hold another.
pub async fn on_own_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let runtime = Handle::current();
    let (done, outcome) = oneshot::channel();
    let run = move || {
        let _inside = runtime.enter();
        done.send(work()).ok();
    };
    std::thread::Builder::new()
        .spawn(run)
        .map_err(|cause| Error::Unusable(format!("cannot start a thread: {cause}")))?;
    outcome.await.map_err(|_| Error::Internal("the search for a run's structure failed".to_owned()))?
}
