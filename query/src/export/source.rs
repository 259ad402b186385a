//! What all exports start from.

use poplake_lake::Entry;
use poplake_results::Focus;

use crate::engine::Engine;
use crate::measure::{Depth, Measurement, Scope};
use crate::select::has_table;
use crate::{Error, Result};

/// A measurement whose session follows the focus.
pub async fn focused(engine: &Engine, entry: &Entry, focus: &Focus) -> Result<Measurement> {
    if !has_table(entry, "intervals") {
        return Err(Error::Unusable(format!("{} has no intervals to export", entry.manifest.name)));
    }
    Measurement::new(engine, std::slice::from_ref(entry), &Scope::from(focus.clone()), Depth::Metrics).await
}
