//! What changed between two runs.

use poplake_query::compare::series::PER_ITERATION;
use poplake_query::select;

use crate::{Diff, Lake, Part, Result};

impl Lake {
    /// Splits the change in runtime between two runs, each given by name or id.
    pub async fn diff(&self, before: &str, after: &str, part: &Part) -> Result<Diff> {
        let catalog = self.catalog().await?;
        let before = select::one(&catalog, before)?;
        let after = select::one(&catalog, after)?;
        self.warn_if_partial(before);
        self.warn_if_partial(after);
        let diff = poplake_query::study::diff(&self.engine, before, after, &part.focus()?).await?;
        if diff.is_per_iteration {
            self.warn(PER_ITERATION);
        }
        Ok(diff)
    }
}
