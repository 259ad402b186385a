//! Replays a run with the causes of its findings mended, one after another.

use poplake_model::Array;
use poplake_replay::{Change, Graph};
use poplake_results::structure::{Cause, Finding, Structure};

use super::sample::Sample;
use super::savings::{Saving, Savings};
use super::spells::{Mended, Spells};
use crate::causes::{self, Case, Remedied, Remedy, Removal};
use crate::phases::Phases;
use crate::ranking::LEAST_SHARE;
use crate::survey::devices::Devices;
use crate::survey::{Plan, Survey};
use crate::trace::{Subject, Trace};

/// A sample speaks for a cause if it has at least this fraction of its due.
const LEAST_PRESENCE: f64 = 0.5;
/// A remedy that gains this fraction of its estimate is not tried in another way.
const NEARLY_ALL: f64 = 0.9;

pub struct Trials {
    pub sample: Sample,
    /// The largest first.
    trials: Vec<Trial>,
    spells: Spells,
    /// The findings with their estimates, also those that are 0.
    estimates: Vec<Finding>,
    /// By thread.
    tasks: Vec<u32>,
}

struct Trial {
    in_sample: Remedied,
    /// How many times as much is estimated for all that was examined.
    scale: f64,
}

impl Trials {
    /// `None` if no replay could change what is reported. That spares a second pass, and loading the run's graph.
    pub(crate) fn new<T: Trace>(
        trace: &mut T,
        plan: &Plan,
        surveyed: (&Survey, &Phases),
        structure: &Structure,
        mut causes: Vec<Remedied>,
    ) -> Result<Option<Self>, T::Error> {
        causes.retain(|own| own.estimate_ns > 0.0 && is_told(&structure.findings, own.cause));
        causes.sort_by(|a, b| b.estimate_ns.total_cmp(&a.estimate_ns));
        let Some(sample) = Sample::of(plan.subject, structure).filter(|_| !causes.is_empty()) else {
            return Ok(None);
        };
        let (trials, spells) = if sample.window == plan.window {
            let trials = causes.into_iter().map(|in_sample| Trial { in_sample, scale: 1.0 });
            (trials.collect(), read_spells(trace, plan, surveyed)?)
        } else {
            let subject = Subject { window: Some(sample.window), ..plan.subject.clone() };
            let narrow = Plan::new(&subject, plan.edges, plan.steps);
            let (survey, phases, verdict) = causes::examine(trace, &narrow, Devices::default())?;
            let part = sample.window.length_ns() as f64 / plan.window.length_ns() as f64;
            let spells = read_spells(trace, &narrow, (&survey, &phases))?;
            (scaled(&causes, verdict.remedies, part), spells)
        };
        let tasks = plan.subject.threads.iter().map(|thread| thread.task).collect();
        Ok(Some(Self { sample, trials, spells, estimates: structure.findings.clone(), tasks }))
    }

    /// Each cause gains what it saves once the larger ones are mended, so that no time is blamed on two.
    pub fn run(&self, graph: &Graph) -> Vec<Finding> {
        let mut findings = self.estimates.clone();
        // Faster links shorten a chain too, but its waits are blamed on the chain.
        let is_chained = is_told(&findings, Cause::Dependences);
        let chain_ns = findings.iter().find(|own| own.cause == Cause::Dependences).map_or(0.0, |own| own.gain_ns);
        let mut so_far = Remedy::default();
        let mut savings = Savings::new(graph);
        // Waits that mending does not remove remain although totals are even.
        let mut remaining_ns = 0.0;
        for Trial { in_sample: Remedied { cause, estimate_ns, remedy }, scale } in &self.trials {
            so_far.extend(remedy);
            let saving = self.best_saving(&mut so_far, *estimate_ns, &mut savings);
            let saving = saving.with_unseen(estimate_ns * self.unseen_part(remedy, graph));
            let most_ns = if is_chained && remedy.is_inside_ranks() { *estimate_ns } else { f64::INFINITY };
            let correction_ns = scale * (saving.gain_ns(*estimate_ns).min(most_ns) - estimate_ns);
            add_gain(&mut findings, *cause, correction_ns);
            // What a larger chain hides would still be lost once that was gone, so it is no gain of the chain's.
            let is_hidden = correction_ns < 0.0 && scale * estimate_ns < chain_ns;
            if !is_hidden {
                remaining_ns -= correction_ns;
            }
        }
        add_gain(&mut findings, Cause::Dependences, remaining_ns);
        findings.retain(Finding::gains_anything);
        findings
    }

    /// Ranks with different roles lose by having their phases aligned. `remedy` is left as the better of the two ways.
    fn best_saving(&self, remedy: &mut Remedy, estimate_ns: f64, savings: &mut Savings) -> Saving {
        let mut saving_of = |remedy: &Remedy| savings.add(&self.changes(self.spells.mended(remedy), savings.graph));
        let saving = saving_of(remedy);
        if remedy.aligned.is_empty() || saving.gain_ns(estimate_ns) >= NEARLY_ALL * estimate_ns {
            return saving;
        }
        let unaligned = Remedy { aligned: Vec::new(), ..remedy.clone() };
        let further = saving_of(&unaligned);
        if further.gain_ns(estimate_ns) > 0.0 {
            *remedy = unaligned;
        }
        saving + further
    }

    /// The part of a remedy that no replay can show, since it lies inside MPI calls or on further threads.
    fn unseen_part(&self, remedy: &Remedy, graph: &Graph) -> f64 {
        let unseen = |removal: &Removal| {
            let seen_ns = graph.between_calls_ns(&self.changes(self.spells.removed(removal.doing), graph));
            1.0 - seen_ns as f64 / removal.total_ns.max(1) as f64
        };
        remedy.removals.iter().map(unseen).fold(0.0, f64::max)
    }

    fn changes(&self, mended: impl Iterator<Item = Mended>, graph: &Graph) -> Array<Change> {
        let change = |(member, span, new_ns): Mended| self.sample.change(self.tasks[member as usize], span, new_ns);
        graph.budget().collect(mended.map(change))
    }
}

fn read_spells<T: Trace>(trace: &mut T, plan: &Plan, (survey, phases): (&Survey, &Phases)) -> Result<Spells, T::Error> {
    let noise = causes::noise_cuts(&Case { plan, survey, phases, names: trace.names() });
    Spells::read(trace, plan, &noise)
}

/// The trials of those causes that show in a sample, which is this `part` of the time.
fn scaled(causes: &[Remedied], mut in_sample: Vec<Remedied>, part: f64) -> Vec<Trial> {
    let trial = |whole: &Remedied| {
        let in_sample = in_sample.extract_if(.., |own| own.cause == whole.cause).next()?;
        let is_present = in_sample.estimate_ns > LEAST_PRESENCE * part * whole.estimate_ns;
        is_present.then(|| Trial { scale: whole.estimate_ns / in_sample.estimate_ns, in_sample })
    };
    causes.iter().filter_map(trial).collect()
}

fn is_told(findings: &[Finding], cause: Cause) -> bool {
    findings.iter().any(|finding| finding.cause == cause && finding.gain_ns >= LEAST_SHARE * finding.of_ns)
}

fn add_gain(findings: &mut [Finding], cause: Cause, added_ns: f64) {
    if let Some(finding) = findings.iter_mut().find(|finding| finding.cause == cause) {
        finding.gain_ns = (finding.gain_ns + added_ns).max(0.0).round();
    }
}
