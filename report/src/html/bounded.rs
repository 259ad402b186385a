//! Text from a trace or a label, cut to a length that cannot swamp the page.

use std::borrow::Cow;

use crate::text::shortened;

pub fn name(text: &str) -> Cow<'_, str> {
    shortened(text, 160)
}

/// The whole name of a function, which in C++ may fill a paragraph.
pub fn signature(text: &str) -> Cow<'_, str> {
    shortened(text, 2000)
}

pub fn sentence(text: &str) -> Cow<'_, str> {
    shortened(text, 800)
}
