//! Which card shows the evidence of a finding.

use poplake_results::structure::{Cause, Evidence, Finding};
use poplake_results::{Definition, RunResult};

use super::panel::Panel;
use super::topics::{Topic, topic, view_of_group};

/// What a link may lead to.
#[derive(Clone, Copy)]
pub enum Targets<'a> {
    /// Everything, which gives an upper bound for the size of the links.
    All,
    Among(&'a [Panel]),
}

pub struct Link {
    pub topic: &'static Topic,
    /// The key of a card of that view.
    pub card: Option<&'static str>,
}

impl Targets<'_> {
    pub fn has_view(self, view: &str) -> bool {
        self.view_with(|panel| panel.view == view).is_some()
    }

    pub fn has_view_of_run(self, view: &str, result: &RunResult) -> bool {
        self.view_with(|panel| panel.view == view && is_about(panel, result)).is_some()
    }

    /// To the best card that the page has on this run, or else to the efficiency trees.
    pub fn evidence(self, finding: &Finding, result: &RunResult, definitions: &[Definition]) -> Option<Link> {
        let to_card = |card: &&'static str| {
            let view = self.view_with(|panel| panel.cards.contains(card) && is_about(panel, result))?;
            Some(Link { topic: topic(view)?, card: Some(card) })
        };
        let to_view =
            |view: &str| Some(Link { topic: topic(view).filter(|_| self.has_view_of_run(view, result))?, card: None });
        let best = match &finding.evidence {
            Evidence::Metric { name } => {
                let definition = definitions.iter().find(|definition| definition.name == *name);
                let view = definition.map(|definition| view_of_group(&definition.group));
                view.filter(|view| *view != "overview").and_then(to_view)
            }
            _ => cards_showing(finding.cause).iter().find_map(to_card),
        };
        best.or_else(|| to_view("model"))
    }

    fn view_with(self, is_wanted: impl Fn(&Panel) -> bool) -> Option<&'static str> {
        match self {
            Self::All => Some("runtime"),
            Self::Among(panels) => panels.iter().find(|panel| is_wanted(panel)).map(|panel| panel.view),
        }
    }
}

fn is_about(panel: &Panel, result: &RunResult) -> bool {
    panel.owner.runs.contains(&result.run.run_id)
}

/// The keys of the cards, the most telling first.
fn cards_showing(cause: Cause) -> &'static [&'static str] {
    match cause {
        Cause::StartUp => &["outside_loop", "timeline"],
        Cause::Untraced | Cause::Tracer => &["timeline"],
        Cause::SerialCode => &["parallel_regions", "timeline"],
        Cause::UnevenWork | Cause::UnevenSpeed => &["phase_balance", "usage"],
        Cause::Noise => &["burst_lengths", "timeline"],
        Cause::Dependences | Cause::Network => &["waits", "calls"],
        Cause::Io => &["io_operations", "calls"],
        Cause::ThreadingOverhead => &["parallel_regions", "calls"],
        Cause::MoreInstructions | Cause::LowerIpc | Cause::LowerFrequency => &["phase_scaling", "scaling"],
        Cause::HostBound => &["device_gaps", "timeline"],
        Cause::DeviceTransfers => &["transfers", "calls"],
    }
}
