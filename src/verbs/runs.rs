//! Finding runs.

use poplake_lake::Entry;
use poplake_query::select::answers_to;

use crate::{Lake, Result, Run, Select};

impl Lake {
    /// The selected runs, in history order.
    pub async fn runs(&self, select: &Select) -> Result<Vec<Run>> {
        let catalog = self.catalog().await?;
        let picked = self.selector(select, &catalog).pick(&catalog)?;
        Ok(picked.into_iter().cloned().map(Run).collect())
    }

    /// The runs to measure: at least one, and no linked simulation unless it is named.
    /// Named runs keep the order of their names; all others are in history order.
    pub(crate) fn runs_to_measure(&self, select: &Select, catalog: &[Entry]) -> Result<Vec<Entry>> {
        let mut runs = self.selector(select, catalog).measured(catalog)?;
        runs.sort_by_key(|entry| select.run.iter().position(|wanted| answers_to(entry, wanted)));
        Ok(runs)
    }
}
