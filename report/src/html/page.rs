//! The frame around the views, shared by the report and the history site.

use askama::Template;

use super::assets;
use super::panel::Panel;
use super::topics::TOPICS;
use crate::grade::Thresholds;

#[derive(Default, Template)]
#[template(path = "page.html")]
pub struct Page {
    pub title: String,
    /// Shown in a line under the title.
    pub facts: Vec<String>,
    /// The part of each run that was measured, in words; `None` for whole runs.
    pub focus: Option<String>,
    /// What the reader must know before trusting the page.
    pub notices: Vec<String>,
    /// Other files, as (text, address).
    pub links: Vec<(&'static str, String)>,
    pub runs: Vec<RunChoice>,
    pub views: Vec<View>,
    pub thresholds: Thresholds,
}

pub struct RunChoice {
    pub id: String,
    pub name: String,
    pub label: String,
    pub is_default: bool,
}

impl RunChoice {
    /// Its bytes in the page if every character is escaped, with room for the markup around it.
    pub fn size(&self) -> usize {
        (self.id.len() + self.name.len() + self.label.len()) * "&#34;".len() + 60
    }
}

pub struct View {
    pub id: String,
    pub section: &'static str,
    pub title: String,
    pub guide: &'static str,
    pub panels: Vec<Panel>,
}

impl View {
    /// The report's views that have a panel.
    pub fn by_topic(mut panels: Vec<Panel>) -> Vec<Self> {
        let view = |topic: &super::topics::Topic| Self {
            id: topic.id.into(),
            section: topic.section,
            title: topic.title.into(),
            guide: topic.guide,
            panels: panels.extract_if(.., |panel| panel.view == topic.id).collect(),
        };
        TOPICS.iter().map(view).filter(|view| !view.panels.is_empty()).collect()
    }
}

impl Page {
    fn sections(&self) -> Vec<&[View]> {
        self.views.chunk_by(|one, next| one.section == next.section).collect()
    }

    /// Only a page with trends pays for the library that draws them.
    fn uplot(&self) -> Option<&'static str> {
        self.views.iter().flat_map(|view| &view.panels).any(|panel| panel.has_trends).then_some(assets::UPLOT)
    }

    fn style() -> &'static str {
        assets::STYLE
    }

    fn script() -> &'static str {
        &assets::SCRIPT
    }
}
