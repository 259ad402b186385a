//! Numbers and names the events and calls of a Projections run.

use std::collections::BTreeMap;

use poplake_model::{Anomaly, Diagnostics, Doubt, EventLabel};
use rustc_hash::FxHashMap;

use crate::record::Mark;
use crate::sts::Sts;

/// Its values are the entry methods' ids plus one.
pub const ENTRY: u32 = 95_000_001;
/// Its values are the positions in [`RUNTIME_CALLS`] plus one.
pub const RUNTIME: u32 = 95_000_002;
pub const MIGRATION: u32 = 95_000_003;
const USER_EVENT: u32 = 95_000_004;
const BEGIN_BRACKET: u32 = 95_000_005;
const END_BRACKET: u32 = 95_000_006;
const VALUE: u32 = 95_000_007;
const NEGATIVE_VALUE: u32 = 95_000_008;
const MEMORY: u32 = 95_000_009;
const END_PHASE: u32 = 95_000_010;
const NOTE: u32 = 95_000_011;
const FIRST_STATISTIC: u32 = 95_001_000;

/// In the order of [`crate::record::Chore`].
pub const RUNTIME_CALLS: [&str; 3] = ["Log flush", "Pack", "Unpack"];

const STATISTIC_DECIMALS: i32 = 6;
const MAX_DISTINCT_NOTES: usize = 65_536;

const BAD_STATISTICS: Anomaly = Anomaly::note(
    "statistic_out_of_range",
    Doubt::None,
    "user statistics are too large or no number, and were dropped",
);
const MANY_NOTES: Anomaly =
    Anomaly::note("too_many_notes", Doubt::None, "user notes lost their text, as there are too many different ones");

#[derive(Default)]
pub struct Catalogue {
    /// By id and sign, since an event's value cannot be negative.
    statistics: BTreeMap<(u32, bool), u32>,
    notes: FxHashMap<String, u64>,
    open_bracket: Option<(u32, i64)>,
}

impl Catalogue {
    /// The type and value of the event that stands for a mark.
    pub fn event(&mut self, mark: Mark, diagnostics: &mut Diagnostics) -> Option<(u32, u64)> {
        Some(match mark {
            Mark::Event(id) => (USER_EVENT, value_of(id)),
            Mark::BeginBracket(id) => (BEGIN_BRACKET, value_of(id)),
            Mark::EndBracket(id) => (END_BRACKET, value_of(id)),
            Mark::PairedBracket { id, event } => {
                let ends = self.open_bracket == Some((id, event));
                self.open_bracket = (!ends).then_some((id, event));
                (if ends { END_BRACKET } else { BEGIN_BRACKET }, value_of(id))
            }
            Mark::Value(value) => (if value < 0 { NEGATIVE_VALUE } else { VALUE }, value.unsigned_abs()),
            Mark::Memory(bytes) => (MEMORY, bytes),
            Mark::EndPhase(phase) => (END_PHASE, phase.into()),
            Mark::Statistic { id, value } => {
                let scaled = (value.abs() * 10f64.powi(STATISTIC_DECIMALS)).round();
                if !(0.0..u64::MAX as f64).contains(&scaled) {
                    diagnostics.add(&BAD_STATISTICS, 1);
                    return None;
                }
                let new_type = FIRST_STATISTIC.saturating_add(self.statistics.len() as u32);
                (*self.statistics.entry((id, value < 0.0)).or_insert(new_type), scaled as u64)
            }
            Mark::Note { text, .. } => {
                let known = self.notes.len();
                if known >= MAX_DISTINCT_NOTES && !self.notes.contains_key(&text) {
                    diagnostics.add(&MANY_NOTES, 1);
                    return Some((NOTE, u64::MAX));
                }
                (NOTE, *self.notes.entry(text).or_insert(known as u64 + 1))
            }
        })
    }

    /// The event at the end of a note that spans some time.
    pub fn end_of_note() -> (u32, u64) {
        (NOTE, 0)
    }

    pub fn into_labels(self, sts: &Sts) -> Vec<EventLabel> {
        let label = |event_type, value, text: &str| EventLabel {
            event_type,
            value,
            label: text.to_owned(),
            ..Default::default()
        };
        let types = [
            (ENTRY, "Entry method"),
            (RUNTIME, "Charm++ runtime"),
            (USER_EVENT, "User event"),
            (BEGIN_BRACKET, "User bracket begins"),
            (END_BRACKET, "User bracket ends"),
            (VALUE, "User value"),
            (NEGATIVE_VALUE, "User value (negated)"),
            (MEMORY, "Memory in use (bytes)"),
            (END_PHASE, "Phase ends"),
            (NOTE, "User note"),
        ];
        let mut labels: Vec<_> = types.iter().map(|&(event_type, text)| label(event_type, None, text)).collect();
        labels.push(EventLabel {
            meaning: Some("migration".to_owned()),
            ..label(MIGRATION, None, "Object arrives from task")
        });
        labels.extend(sts.entries.iter().map(|(&id, entry)| label(ENTRY, Some(value_of(id)), &entry.name)));
        labels.extend(RUNTIME_CALLS.iter().zip(1..).map(|(name, value)| label(RUNTIME, Some(value), name)));
        for event_type in [USER_EVENT, BEGIN_BRACKET, END_BRACKET] {
            labels.extend(sts.events.iter().map(|(&id, name)| label(event_type, Some(value_of(id)), name)));
        }
        labels.extend(self.notes.iter().map(|(text, &value)| label(NOTE, Some(value), text)));
        for ((id, negative), event_type) in self.statistics {
            let name = sts.stats.get(&id).cloned().unwrap_or_else(|| format!("Statistic {id}"));
            let name = if negative { format!("{name} (negated)") } else { name };
            labels.push(EventLabel { precision: Some(STATISTIC_DECIMALS), ..label(event_type, None, &name) });
        }
        labels.sort_by_key(|label| (label.event_type, label.value));
        labels
    }
}

/// Ids count from 0, which as an event's value would mean "ends".
pub fn value_of(id: u32) -> u64 {
    u64::from(id) + 1
}
