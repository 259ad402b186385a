//! Single files that the old tools write.

use std::io::Write;
use std::path::Path;

use crate::output::Draft;
use crate::{Error, Result};

/// The file appears whole or not at all.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let mut draft = Draft::new(path)?;
    draft.writer.write_all(text.as_bytes()).map_err(Error::at(path))?;
    draft.finish()
}
