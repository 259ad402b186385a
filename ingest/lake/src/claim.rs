//! Decides between a writer that wants to commit an attempt's files and a `gc` that wants to delete them.

use crate::error::Result;
use crate::layout;
use crate::store::Store;

#[derive(Clone, Copy, PartialEq)]
pub enum Claimant {
    Writer,
    Gc,
}

impl Claimant {
    fn word(self) -> &'static [u8] {
        match self {
            Self::Writer => b"committing",
            Self::Gc => b"abandoned",
        }
    }

    /// Claims the attempt, and returns whether the claim is this side's.
    pub async fn claim(self, store: &Store, attempt: &str) -> Result<bool> {
        let key = layout::claim(attempt);
        Ok(store.create(&key, self.word().to_vec()).await? || self.holds(store, attempt).await?)
    }

    pub async fn holds(self, store: &Store, attempt: &str) -> Result<bool> {
        Ok(store.get_if_exists(&layout::claim(attempt)).await?.is_some_and(|word| word == self.word()))
    }
}
