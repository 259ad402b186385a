//! Links simulations to the runs that they replay.

use std::collections::HashMap;

use poplake_lake::{Entry, Manifest};

/// Links each simulation `X.sim` that the user has not linked to the run `X` of its shape ingested nearest to it.
/// Doing this on every read makes the order of ingestion irrelevant.
pub fn link_replays(runs: &mut [Entry]) {
    if !runs.iter().any(|entry| entry.manifest.facts.is_simulated()) {
        return;
    }
    let mut measured_by_name: HashMap<&str, Vec<&Manifest>> = HashMap::new();
    for manifest in runs.iter().map(|entry| &entry.manifest).filter(|manifest| !manifest.facts.is_simulated()) {
        measured_by_name.entry(&manifest.name).or_default().push(manifest);
    }
    let link = |entry: &Entry| {
        let simulation = Some(&entry.manifest).filter(|manifest| manifest.facts.is_simulated())?;
        chosen_run(simulation, runs).or_else(|| namesake(simulation, &measured_by_name))
    };
    let links: Vec<_> = runs.iter().map(link).collect();
    for (entry, link) in runs.iter_mut().zip(links) {
        entry.manifest.replay_of = link;
    }
}

/// The id of the run that the user named, if it is still there.
fn chosen_run(simulation: &Manifest, runs: &[Entry]) -> Option<String> {
    let chosen = simulation.replay_of.as_ref()?;
    let run = runs.iter().find(|entry| entry.manifest.answers_to(chosen))?;
    Some(run.manifest.run_id.clone())
}

fn namesake(simulation: &Manifest, measured_by_name: &HashMap<&str, Vec<&Manifest>>) -> Option<String> {
    let mut stems =
        std::iter::successors(Some(simulation.name.as_str()), |name| Some(name.rsplit_once(['.', '_', '-'])?.0));
    let namesakes = stems.find_map(|stem| measured_by_name.get(stem))?;
    let alike = namesakes.iter().filter(|run| run.facts.ranks == simulation.facts.ranks);
    let nearest = alike.min_by_key(|run| (run.ingested - simulation.ingested).abs())?;
    Some(nearest.run_id.clone())
}
