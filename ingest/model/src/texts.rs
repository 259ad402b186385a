//! Numbers for texts. A trace may have millions, so they share one block of memory.

use std::ops::Index;

use rustc_hash::FxBuildHasher;
use string_interner::backend::StringBackend;
use string_interner::{DefaultSymbol, StringInterner, Symbol};

/// Numbers distinct texts from 0, in order of first appearance.
#[derive(Clone, Debug)]
pub struct Texts(StringInterner<StringBackend, FxBuildHasher>);

impl Default for Texts {
    fn default() -> Self {
        Self(StringInterner::new())
    }
}

impl Texts {
    pub fn intern(&mut self, text: &str) -> u32 {
        self.0.get_or_intern(text).to_usize() as u32
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, text)| text)
    }
}

impl Index<u32> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, id: u32) -> &str {
        DefaultSymbol::try_from_usize(id as usize).and_then(|id| self.0.resolve(id)).expect("the id is one of these")
    }
}
