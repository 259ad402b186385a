//! Replays a run with the causes of its findings mended, one after another.

use poplake_replay::{Change, Graph};
use poplake_results::structure::{Cause, Finding};

use super::is_worth_replaying;
use super::remedy::Remedy;
use super::savings::Savings;
use super::spells::Spells;
use crate::causes::Remedied;
use crate::ranking::LEAST_SHARE;
use crate::span::Span;
use crate::survey::Plan;
use crate::trace::Trace;

pub struct Trials {
    /// The largest first.
    causes: Vec<Remedied>,
    spells: Spells,
    /// The findings with their estimates, also those that are 0.
    estimates: Vec<Finding>,
    /// By thread.
    tasks: Vec<u32>,
}

impl Trials {
    /// `None` if no replay could change what is reported. That spares a second pass, and loading the run's graph.
    pub(crate) fn new<T: Trace>(
        trace: &mut T,
        plan: &Plan,
        findings: &[Finding],
        mut causes: Vec<Remedied>,
    ) -> Result<Option<Self>, T::Error> {
        causes.retain(|own| is_told(findings, own.cause));
        if causes.is_empty() || !is_worth_replaying(plan.subject) {
            return Ok(None);
        }
        causes.sort_by(|a, b| b.estimate_ns.total_cmp(&a.estimate_ns));
        let tasks = plan.subject.threads.iter().map(|thread| thread.task).collect();
        Ok(Some(Self { causes, spells: Spells::read(trace, plan)?, estimates: findings.to_vec(), tasks }))
    }

    /// Each cause gains what it saves once the larger ones are mended, so that no time is blamed on two.
    pub fn run(&self, graph: &Graph) -> Vec<Finding> {
        let mut findings = self.estimates.clone();
        // Faster links shorten a chain too, but its waits are blamed on the chain.
        let is_chained = is_told(&findings, Cause::Dependences);
        let mut so_far = Remedy::default();
        let mut savings = Savings::new(graph);
        // Waits that mending leaves on the ideal network remain although totals are even.
        let mut remaining_ns = 0.0;
        for Remedied { cause, estimate_ns, remedy } in &self.causes {
            so_far.extend(remedy);
            let saving = savings.add(&self.changes(&so_far));
            let most_ns = if is_chained && remedy.is_inside_ranks() { *estimate_ns } else { f64::INFINITY };
            let gain_ns = saving.gain_ns(*estimate_ns).min(most_ns);
            add_gain(&mut findings, *cause, gain_ns - estimate_ns);
            remaining_ns += estimate_ns - gain_ns;
        }
        add_gain(&mut findings, Cause::Dependences, remaining_ns);
        findings.retain(Finding::gains_anything);
        findings
    }

    fn changes(&self, remedy: &Remedy) -> Vec<Change> {
        let mended = self.spells.mended(remedy).into_iter();
        let change = |(member, span, new_ns): (u32, Span, i64)| Change {
            task: self.tasks[member as usize],
            start_ns: span.start_ns,
            end_ns: span.end_ns,
            new_ns,
        };
        mended.map(change).collect()
    }
}

fn is_told(findings: &[Finding], cause: Cause) -> bool {
    findings.iter().any(|finding| finding.cause == cause && finding.gain_ns >= LEAST_SHARE * finding.of_ns)
}

fn add_gain(findings: &mut [Finding], cause: Cause, added_ns: f64) {
    if let Some(finding) = findings.iter_mut().find(|finding| finding.cause == cause) {
        finding.gain_ns = (finding.gain_ns + added_ns).max(0.0).round();
    }
}
