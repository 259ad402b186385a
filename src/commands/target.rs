//! The one run that `replay` and `export` work on.

use std::path::Path;

use poplake_lake::{Entry, is_url};
use poplake_query::engine::Engine;
use poplake_query::select;
use tempfile::TempDir;

use crate::cli::{IngestFlags, Target};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::into_scratch;
use crate::output::warn_if_partial;

impl Target {
    /// A file is ingested into a lake that lasts as long as the returned folder.
    pub async fn open(&self, context: &Context) -> Result<(Engine, Entry, Option<TempDir>)> {
        let (name, path) = (self.name(), Path::new(self.name()));
        if is_url(name) || path.is_file() || poplake_paraver::has_trace_name(path) {
            let flags = IngestFlags { allow_partial: self.allow_partial, ..IngestFlags::default() };
            let (engine, runs, folder) = into_scratch(context, &[name.to_owned()], flags).await?;
            let [only] =
                <[Entry; 1]>::try_from(runs).map_err(|_| Failure::usage(format!("{name} holds more than one run")))?;
            return Ok((engine, only, Some(folder)));
        }
        let (engine, catalog) = context.open().await?;
        let entry = select::one(&catalog, name)?.clone();
        warn_if_partial(&entry);
        Ok((engine, entry, None))
    }
}
