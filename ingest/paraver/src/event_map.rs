//! The user's choice of event types, which wins over labels and usual numbers.

use crate::meanings::remappable_names;

/// From `name = type number or label` lines.
#[derive(Clone, Debug, Default)]
pub struct EventMap {
    /// Names and targets, in lower case.
    pub(crate) choices: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct BadLine {
    pub line: u64,
    pub cause: String,
}

impl EventMap {
    pub fn parse(text: &str) -> Result<Self, BadLine> {
        let mut choices = Vec::new();
        for (number, line) in (1..).zip(poplake_model::input::lines(text)) {
            let line = line.split('#').next().unwrap_or_default().trim().to_lowercase();
            if !line.is_empty() {
                choices.push(choice(&line).ok_or_else(|| BadLine { line: number, cause: expectation() })?);
            }
        }
        Ok(Self { choices })
    }
}

fn choice(line: &str) -> Option<(String, String)> {
    let (name, target) = line.split_once('=')?;
    let name = remappable_names().find(|known| *known == name.trim())?;
    let target = target.trim().trim_matches(['"', '\'']);
    (!target.is_empty()).then(|| (name.to_owned(), target.to_owned()))
}

fn expectation() -> String {
    let names: Vec<_> = remappable_names().collect();
    format!("expected NAME = TYPE or LABEL, with NAME one of {}", names.join(", "))
}
