//! Finds how a run is built, and why it loses time.
//!
//! [`analyse`] reads a [`Trace`] in two passes. `main_loop` finds the iterations in the calls of a few threads.
//! `survey` then takes all sums in one pass over the intervals, `phases` groups its bursts, and `causes` blames the
//! lost time. `what_if` checks the gains by replays. [`series`] compares the results of several runs.

mod bursts;
mod callers;
mod causes;
mod class;
mod from_metrics;
mod iterations;
mod labels;
mod main_loop;
mod names;
mod phases;
mod ranking;
pub mod series;
mod source_lines;
mod span;
mod statistics;
mod stored;
mod survey;
pub mod trace;
mod what_if;

use poplake_model::Array;
use poplake_results::structure::{Finding, Iteration, Structure, Sums};

pub use from_metrics::from_metrics;
pub use labels::{LabelledBurst, label_bursts};
pub use names::{Callee, Name, Names};
pub use phases::named as phase_named;
pub use ranking::ranked;
pub use series::{PhaseChange, changes};
pub use source_lines::SourceLines;
pub use span::Span;
pub use stored::{StoredTrace, follow_phases};
use survey::devices::DeviceCalls;
use survey::steps::Steps;
use survey::{Plan, Survey};
use trace::{Subject, Trace};
pub use what_if::{MOST_BURSTS, Sample, SpeedUp, SpeedUps, Trials};

pub struct Analysis {
    pub structure: Structure,
    pub iterations: Array<Iteration>,
    /// Until they are run, the findings' gains are estimates.
    pub trials: Option<Trials>,
}

/// Generic code is compiled with its caller. This has it compiled here, where it is fully optimised.
pub fn analyse_stored(trace: &mut StoredTrace, subject: &Subject) -> poplake_lake::Result<Analysis> {
    analyse(trace, subject)
}

pub fn analyse<T: Trace>(trace: &mut T, subject: &Subject) -> Result<Analysis, T::Error> {
    let mut device_calls = DeviceCalls::new(subject);
    let outline = main_loop::find(trace, subject, |call| device_calls.add(call))?;
    let found = outline.main_loop.as_ref().ok();
    let edges = found.map(|found| &found.edges);
    let steps = Steps::new(outline.meetings, edges);
    let plan = Plan::new(subject, edges, &steps);
    let (survey, phases, verdict) = causes::examine(trace, &plan, device_calls.within(plan.window))?;

    let sums = Sums { slowed_ns: verdict.slowed_ns, ..sums(&plan, &survey) };
    let rows = |found| iterations::rows(found, &survey.per_iteration.sums, &plan);
    let iterations = found.map_or_else(|| subject.budget.array(), rows);
    let mut structure = Structure {
        main_loop: found.and_then(|found| iterations::summary(found, &iterations)),
        no_loop: outline.main_loop.as_ref().err().cloned(),
        sums,
        burst_sample: survey.pictures.sample(|variety| phases.of(variety)),
        burst_lengths: survey.pictures.histogram(&subject.threads),
        phases: phases.list.clone(),
        parallel_regions: verdict.parallel_regions,
        device_gaps: verdict.device_gaps,
        findings: verdict.findings,
    };
    for (phase, noise_ns) in verdict.noise_ns {
        structure.phases[phase].noise_ns = noise_ns;
    }
    let trials = Trials::new(trace, &plan, (&survey, &phases), &structure, verdict.remedies)?;
    structure.findings.retain(Finding::gains_anything);
    Ok(Analysis { structure, iterations, trials })
}

fn sums(plan: &Plan, survey: &Survey) -> Sums {
    Sums {
        start_ns: plan.window.start_ns,
        length_ns: plan.window.length_ns(),
        threads: plan.subject.units,
        bursts: survey.catalog.cells().map(|(.., cell)| cell.bursts).sum(),
        useful: survey.totals.iter().map(|totals| totals.work).sum(),
        useful_max_ns: survey.totals.iter().map(|totals| totals.work.time_ns).max().unwrap_or(0),
        slowed_ns: 0,
    }
}
