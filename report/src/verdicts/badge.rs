//! The status badge.

use askama::Template;
use poplake_results::Verdict;

use super::grading::Grading;
use crate::number::counted;

const GREY: &str = "#6e7781";
const AMBER: &str = "#9a6700";

#[derive(Template)]
#[template(path = "badge.svg")]
struct Badge {
    message: String,
    colour: &'static str,
    width: usize,
}

/// An SVG image of the worst verdicts: red for regressions, amber for doubts, grey if nothing could be judged yet.
pub fn badge(verdicts: &[Verdict]) -> String {
    let (message, colour) = match verdicts.iter().map(Grading::of).min() {
        None => ("no runs".into(), GREY),
        Some(Grading::TooLittleHistory) => ("too little history".into(), GREY),
        Some(Grading::Pass | Grading::Improved) => ("passing".into(), "#1a7f64"),
        Some(Grading::Suspect) => (format!("passing, {} suspect", Grading::Suspect.count(verdicts)), AMBER),
        Some(Grading::NotJudged) => (format!("{} not judged", Grading::NotJudged.count(verdicts)), AMBER),
        Some(Grading::Regression) => (counted(Grading::Regression.count(verdicts), "regression"), "#c23b22"),
    };
    Badge { width: message.len() * 13 / 2 + 14, message, colour }.to_string() + "\n"
}
