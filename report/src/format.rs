//! The forms in which a result can be printed.

/// How to print verdicts, histories and diffs. `Junit` is for verdicts; the others answer it with text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Markdown,
    Junit,
    Json,
    Csv,
}

pub fn pretty_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results have string keys only") + "\n"
}
