//! The status badge.

use askama::Template;
use poplake_results::{Status, Verdict};

use super::formats::count;
use crate::number::counted;

#[derive(Template)]
#[template(path = "badge.svg")]
struct Badge {
    message: String,
    colour: &'static str,
    width: usize,
}

/// An SVG image: red with the number of regressions, green without any, grey if nothing could be judged.
pub fn badge(verdicts: &[Verdict]) -> String {
    let (message, colour) = match count(verdicts, Status::Regression) {
        0 if verdicts.is_empty() => ("no runs".into(), "#6e7781"),
        0 if count(verdicts, Status::TooLittleHistory) == verdicts.len() => ("too little history".into(), "#6e7781"),
        0 => ("passing".into(), "#1a7f64"),
        regressions => (counted(regressions, "regression"), "#c23b22"),
    };
    Badge { width: message.len() * 13 / 2 + 14, message, colour }.to_string() + "\n"
}
