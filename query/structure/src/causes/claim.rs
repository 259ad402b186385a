//! Time that one rule blames on a cause, and how the claims on a cause become its finding.

use std::collections::{BTreeMap, BTreeSet};

use poplake_results::structure::{Cause, Evidence, Finding, Location};

use super::case::Case;
use super::remedy::Remedy;
use crate::callers::Lines;
use crate::names::Name;
use crate::statistics::{largest, mean};

#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub cause: Cause,
    pub gain_ns: f64,
    pub evidence: Evidence,
    /// The threads that stand out.
    pub threads: Vec<u32>,
    /// They stand out inside their tasks, and not for their tasks.
    pub is_inside_task: bool,
    /// An index into the phases.
    pub phase: Option<usize>,
    pub call: (Name, Lines),
    /// `None` if no replay can tell its gain.
    pub remedy: Option<Remedy>,
}

/// All claims on one cause that have a remedy.
pub struct Remedied {
    pub cause: Cause,
    pub estimate_ns: f64,
    pub remedy: Remedy,
}

impl Claim {
    pub fn new(cause: Cause, gain_ns: f64, evidence: Evidence) -> Self {
        Self { cause, gain_ns, evidence, ..Self::default() }
    }
}

pub fn total_ns<'a>(claims: impl IntoIterator<Item = &'a Claim>) -> f64 {
    claims.into_iter().map(|claim| claim.gain_ns).sum()
}

/// Scales the claims down until they fit into `available_ns`, and takes them out of it.
pub fn settle(claims: &mut [Claim], available_ns: &mut f64) {
    let claimed_ns = total_ns(&*claims);
    if claimed_ns > *available_ns {
        claims.iter_mut().for_each(|claim| claim.gain_ns *= *available_ns / claimed_ns);
    }
    *available_ns = (*available_ns - claimed_ns).max(0.0);
}

pub fn remedies(claims: &[Claim]) -> Vec<Remedied> {
    let mut by_cause = BTreeMap::new();
    for claim in claims {
        let Some(remedy) = &claim.remedy else { continue };
        let new = || Remedied { cause: claim.cause, estimate_ns: 0.0, remedy: Remedy::default() };
        let all = by_cause.entry(claim.cause).or_insert_with(new);
        all.estimate_ns += claim.gain_ns;
        all.remedy.extend(remedy);
    }
    by_cause.into_values().collect()
}

/// One finding for each cause, located where its largest claims are.
pub fn findings(case: &Case, mut claims: Vec<Claim>) -> Vec<Finding> {
    // A replay may yet give time to dependences.
    claims.retain(|claim| claim.gain_ns >= 1.0 || claim.cause == Cause::Dependences);
    claims.sort_by_key(|claim| claim.cause);
    claims.chunk_by(|a, b| a.cause == b.cause).filter_map(|claims| finding(case, claims)).collect()
}

fn finding(case: &Case, claims: &[Claim]) -> Option<Finding> {
    let main = largest(claims, |claim| claim.gain_ns)?;
    let is_alike = |claim: &&Claim| claim.gain_ns >= main.gain_ns / 2.0 && claim.is_inside_task == main.is_inside_task;
    let threads: BTreeSet<u32> = claims.iter().filter(is_alike).flat_map(|claim| claim.threads.clone()).collect();
    let covers_run = matches!(main.cause, Cause::StartUp | Cause::Untraced | Cause::Tracer) && case.plan.is_loop();
    Some(Finding {
        cause: main.cause,
        gain_ns: total_ns(claims).round(),
        of_ns: if covers_run { case.plan.subject.extent } else { case.plan.window }.length_ns() as f64,
        in_loop: case.plan.is_loop() && !covers_run,
        location: location(case, main, &threads),
        evidence: main.evidence.clone(),
    })
}

fn location(case: &Case, claim: &Claim, threads: &BTreeSet<u32>) -> Location {
    let is_uneven = matches!(claim.cause, Cause::UnevenWork | Cause::UnevenSpeed | Cause::SerialCode);
    let phase = claim.phase.or_else(|| is_uneven.then(|| phase_of_excess(case, claim))?);
    let phase = phase.map(|phase| &case.phases.list[phase]);
    let call_lines = case.survey.callers.texts(claim.call.1, case.names);
    let all = &case.plan.subject.threads;
    let ranks: BTreeSet<u32> = threads.iter().map(|thread| all[*thread as usize].task - 1).collect();
    let numbers: BTreeSet<u32> = threads.iter().map(|thread| all[*thread as usize].thread - 1).collect();
    let tasks = case.plan.subject.first_threads().len();
    let names_threads = claim.is_inside_task || case.plan.members.len() > tasks;
    Location {
        phase: phase.map(|phase| phase.name.clone()),
        function: case.names.owned(claim.call.0).or_else(|| phase?.site.function.clone()),
        lines: phase.filter(|_| call_lines.is_empty()).map_or(call_lines.clone(), |phase| phase.site.lines.clone()),
        ranks: if ranks.len() < tasks { ranks.into_iter().collect() } else { Vec::new() },
        threads: if names_threads { numbers.into_iter().collect() } else { Vec::new() },
    }
}

/// The phase in which the claim's threads exceed the others most.
fn phase_of_excess(case: &Case, claim: &Claim) -> Option<usize> {
    let excess_ns = |phase: &usize| {
        let (own, cells) = (&case.phases.list[*phase], &case.phases.cells[*phase]);
        let time_ns = |thread: &u32| cells.get(thread).map_or(0.0, |cell| (cell.work.time_ns - cell.excess_ns) as f64);
        let mean_ns = own.max_ns as f64 * own.balance.load;
        if claim.threads.is_empty() { mean_ns } else { mean(claim.threads.iter().map(time_ns)) - mean_ns }
    };
    let function = case.names.text(claim.call.0);
    let is_in_function =
        |phase: &usize| function.is_none() || case.phases.list[*phase].site.function.as_deref() == function;
    largest((0..case.phases.list.len()).filter(is_in_function), excess_ns).filter(|phase| excess_ns(phase) > 0.0)
}
