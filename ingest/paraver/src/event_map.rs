//! The file of `--event-map`.

use crate::meanings::remappable_names;

/// The user's `name = type number or label` lines.
#[derive(Clone, Debug, Default)]
pub struct EventMap(Vec<(String, String)>);

impl EventMap {
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = (1..).zip(text.lines()).map(|(number, line)| (number, line.split('#').next().unwrap_or("").trim()));
        let entry = |(number, line): (u32, &str)| match line.split_once('=') {
            Some((name, target)) if remappable_names().any(|known| known == name.trim()) => {
                Ok((name.trim().to_owned(), target.trim().to_lowercase()))
            }
            _ => Err(format!(
                "line {number}: expected NAME = TYPE or LABEL, with NAME one of {}",
                remappable_names().collect::<Vec<_>>().join(", ")
            )),
        };
        lines.filter(|(_, line)| !line.is_empty()).map(entry).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn target(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(mapped, _)| mapped == name).map(|(_, target)| target.as_str())
    }
}
