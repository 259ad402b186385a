//! What all exports start from.

use poplake_lake::Entry;
use poplake_results::Focus;
use poplake_results::export::NamedThread;

use crate::engine::{Engine, Session};
use crate::error::{Error, Result};
use crate::measure::{Depth, Measurement, Scope};

/// A measurement whose session follows the focus.
pub async fn focused(engine: &Engine, entry: &Entry, focus: &Focus) -> Result<Measurement> {
    if entry.files().all(|file| file.table() != "intervals") {
        return Err(Error::Unusable(format!("{} has no intervals to export", entry.manifest.name)));
    }
    Measurement::new(engine, std::slice::from_ref(entry), &Scope::from(focus.clone()), Depth::Metrics).await
}

pub async fn threads(session: &Session) -> Result<Vec<NamedThread>> {
    session.rows("SELECT task, thread, name, node FROM _threads ORDER BY task, thread").await
}
