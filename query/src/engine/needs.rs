//! Whether a run has what a view's `@needs` line asks for.

use poplake_lake::Entry;

use crate::library::Need;
use crate::select::has_table;

/// `starts_late` says that the time being measured begins after some trace does.
pub fn is_met(need: &Need, entry: &Entry, starts_late: bool) -> bool {
    let facts = &entry.manifest.facts;
    let is_imported = has_table(entry, "imported_totals");
    match need {
        Need::Intervals => !is_imported,
        Need::Imported => is_imported,
        Need::Replay => facts.no_replay.is_none() && !is_imported,
        Need::Window => facts.no_replay.is_none() && starts_late,
        Need::Io => has_table(entry, "io_calls") || is_imported,
        Need::Hotspots => facts.sampled || has_table(entry, "profile"),
        Need::CodeUsage => facts.uses("Charm++") || has_table(entry, "profile"),
        Need::Samples => facts.sampled,
        Need::Burst => facts.burst_mode,
        Need::Openmp => facts.uses("OpenMP"),
        Need::Hybrid => facts.is_hybrid(),
        Need::Gpu => facts.uses_gpu(),
        Need::Devices => facts.devices > 0,
        Need::Nodes => facts.nodes > 1,
        Need::Table(table) => has_table(entry, table),
    }
}
