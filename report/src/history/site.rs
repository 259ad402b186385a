//! The static site over all applications.

use poplake_results::{Definition, History, Verdict};

use crate::{File, Format};

pub fn site(histories: &[History], verdicts: &[Verdict], definitions: &[Definition]) -> Vec<File> {
    vec![
        File::new("index.html", crate::html::plain(&super::histories(histories, definitions, Format::Text))),
        File::new("history.csv", super::csv(histories)),
        File::new("badge.svg", super::badge(verdicts)),
    ]
}
