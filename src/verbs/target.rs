//! The one run that `replay`, `export` and `view` work on, stored or not.

use std::path::Path;

use poplake_lake::{Entry, is_url};
use poplake_query::select;

use super::ingest::is_named_as_input;
use crate::{Error, IngestOptions, Lake, Result};

impl Lake {
    /// A stored run by name or id, or a file. A file is ingested into a scratch lake, which is returned with it.
    pub(crate) async fn target(&self, name: &str, options: IngestOptions) -> Result<(Lake, Entry)> {
        if is_file(name) {
            let scratch = self.open_scratch().await?;
            let runs = scratch.ingest_all(&[name], options).await?;
            let [only] = runs.try_into().map_err(|_| Error::usage(format!("{name} holds more than one run")))?;
            return Ok((scratch, only));
        }
        let entry = select::one(&self.catalog().await?, name)?.clone();
        self.warn_if_partial(&entry);
        Ok((self.clone(), entry))
    }
}

pub fn is_file(name: &str) -> bool {
    let path = Path::new(name);
    // A bare name is a run's, even if a folder has it too.
    is_url(name) || path.is_file() || is_named_as_input(path) || name.contains('/') && path.is_dir()
}
