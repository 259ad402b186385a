//! Text from a trace or a label, cut to a length that cannot swamp the page.

use std::borrow::Cow;

use crate::text::shortened;

pub fn name(text: &str) -> Cow<'_, str> {
    shortened(text, 160)
}

pub fn sentence(text: &str) -> Cow<'_, str> {
    shortened(text, 800)
}
