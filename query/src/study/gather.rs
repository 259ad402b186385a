//! Puts a study together.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::structure::Structure;
use poplake_results::{Detail, RunResult, Study};

use super::findings::{MOST_STRUCTURES, add_findings, stored_structures};
use super::ideal;
use super::main_loop::add_loop_metrics;
use super::narrow::narrow;
use super::options::StudyOptions;
use super::run_result::run_result;
use crate::Result;
use crate::compare::series::{self, Compared};
use crate::engine::Engine;
use crate::measure::{Depth, add_custom_metrics, add_exact_timelines, load_detail};
use crate::replay::add_network_studies;
use crate::select::configuration;

/// Runs whose timelines and tables a report holds.
const DETAILED_RUNS: usize = 12;

/// `runs` are the selected ones; `catalog` is searched for their simulations. Findings need [`Depth::Detail`].
pub async fn study(engine: &Engine, catalog: &[Entry], mut runs: Vec<Entry>, options: &StudyOptions) -> Result<Study> {
    let is_whole = options.focus.is_whole();
    let focused_details = narrow(engine, &mut runs, &options.focus, options.depth).await?;
    let mut replays = ideal::replays(engine, catalog, &mut runs, options).await?;
    let definitions =
        if is_whole { add_custom_metrics(engine, &mut runs).await? } else { engine.library.definitions() };
    let mut compared = series::compare_parts(&runs, &options.series, &options.focus)?;
    let result = |run: &usize| run_result(&runs[*run], &compared.measures[*run], &definitions);
    let mut results: Vec<RunResult> = compared.order.iter().map(result).collect();

    if options.depth == Depth::Detail {
        let ranking = by_interest(&runs, &compared);
        let mut closer =
            if is_whole { Closer::load(engine, &ranking).await? } else { Closer::pick(focused_details, &ranking) };
        for result in &mut results {
            let run_id = &result.run.run_id;
            let replays = replays.remove(run_id).unwrap_or_default();
            result.detail = closer.details.remove(run_id).map(|detail| Detail { replays, ..detail });
            result.structure = closer.structures.remove(run_id);
        }
        add_findings(engine, &runs, &mut results, &compared).await?;
        add_plots(&mut compared, &runs, &results)?;
        if is_whole {
            for series in &compared.series {
                add_loop_metrics(engine, &runs, series, &options.series, &mut results).await?;
            }
        }
        if options.is_for_report {
            add_exact_timelines(engine, &runs, &options.focus, &mut results).await?;
        }
        if is_whole && options.is_for_report {
            add_network_studies(engine, &runs, &mut results).await?;
        }
    }
    Ok(Study { focus: options.focus.clone(), definitions, runs: results, series: compared.series })
}

/// What a study knows beyond the metrics, by run id, for the runs of most interest.
struct Closer {
    details: HashMap<String, Detail>,
    structures: HashMap<String, Structure>,
}

impl Closer {
    async fn load(engine: &Engine, ranking: &Ranking<'_>) -> Result<Self> {
        let mut details = HashMap::new();
        for entry in ranking.runs.iter().take(DETAILED_RUNS) {
            details.insert(entry.manifest.run_id.clone(), load_detail(&engine.lake, entry).await?);
        }
        let further = ranking.runs.iter().take(MOST_STRUCTURES).chain(&ranking.references).copied();
        let further: Vec<&Entry> = further.filter(|entry| !details.contains_key(&entry.manifest.run_id)).collect();
        let mut closer = Self::pick(details, ranking);
        closer.structures.extend(stored_structures(engine, &further).await?);
        Ok(closer)
    }

    fn pick(mut all: HashMap<String, Detail>, ranking: &Ranking) -> Self {
        let structures =
            all.iter_mut().filter_map(|(run_id, detail)| Some((run_id.clone(), detail.structure.take()?))).collect();
        let detailed = ranking.runs.iter().take(DETAILED_RUNS).map(|entry| &entry.manifest.run_id);
        let details = detailed.map(|run_id| (run_id.clone(), all.remove(run_id).unwrap_or_default())).collect();
        Self { details, structures }
    }
}

/// `results` are in scaling order.
fn add_plots(compared: &mut Compared, runs: &[Entry], results: &[RunResult]) -> Result<()> {
    let mut in_order = compared.order.iter().zip(results).map(|(index, result)| (&runs[*index], &result.metrics[..]));
    for series in &mut compared.series {
        let members: Vec<_> = in_order.by_ref().take(series.run_ids.len()).collect();
        series::add_plots(series, &members)?;
    }
    Ok(())
}

struct Ranking<'a> {
    /// The newest run of each configuration comes first, from the largest down.
    runs: Vec<&'a Entry>,
    references: Vec<&'a Entry>,
}

fn by_interest<'a>(runs: &'a [Entry], compared: &Compared) -> Ranking<'a> {
    let mut seen = HashMap::new();
    let mut ranked = Vec::new();
    for entry in compared.order.iter().rev().map(|run| &runs[*run]) {
        let repeats: &mut usize = seen.entry((entry.label("app"), configuration(entry))).or_default();
        *repeats += 1;
        ranked.push((*repeats, entry));
    }
    ranked.sort_by_key(|(repeats, _)| *repeats);
    let is_reference = |entry: &&Entry| compared.series.iter().any(|series| series.reference == entry.manifest.run_id);
    Ranking {
        runs: ranked.into_iter().map(|(_, entry)| entry).collect(),
        references: runs.iter().filter(is_reference).collect(),
    }
}
