//! Replays a run with the phases that grew against its reference as fast as they were there.

use poplake_replay::{Change, Graph};
use poplake_results::structure::{Cause, Finding, MainLoop, Structure};

use super::sample::Sample;
use super::savings::Savings;
use crate::labels::{LabelledBurst, label_bursts};
use crate::span::Span;
use crate::trace::{Subject, Trace};

/// How the phases would be without one cause of growth.
#[derive(Clone, Debug)]
pub struct SpeedUp {
    pub cause: Cause,
    /// By phase, the fraction of its time that would remain.
    pub kept: Vec<f64>,
}

pub struct SpeedUps {
    pub sample: Sample,
    /// How many times as long as the sample the examined time is.
    scale: f64,
    /// The largest first.
    causes: Vec<SpeedUp>,
    /// The bursts of the ranks' first threads, each with its task and phase.
    bursts: Vec<(u32, Span, u32)>,
    estimates: Vec<Finding>,
}

impl SpeedUps {
    /// `None` if the run has no use for a replay.
    pub fn new<T: Trace>(
        trace: &mut T,
        subject: &Subject,
        structure: &Structure,
        causes: Vec<SpeedUp>,
    ) -> Result<Option<Self>, T::Error> {
        // Only the bursts of the main loop are labelled with their phases.
        let is_labelled = |sample: &Sample| {
            let holds = |main_loop: &MainLoop| {
                main_loop.start_ns <= sample.window.start_ns && sample.window.end_ns <= main_loop.end_ns
            };
            structure.main_loop.as_ref().is_none_or(holds)
        };
        let Some(sample) = Sample::of(subject, structure).filter(is_labelled).filter(|_| !causes.is_empty()) else {
            return Ok(None);
        };
        let members = subject.first_threads();
        let mut bursts = Vec::new();
        let kept = |burst: &LabelledBurst| {
            let phase = burst.phase.filter(|_| members.binary_search(&burst.thread).is_ok())?;
            Some((subject.threads[burst.thread as usize].task, burst.span.within(sample.window)?, phase))
        };
        label_bursts(trace, &subject.threads, structure, sample.stretch.unwrap_or(Span::ALL), &mut |labelled| {
            bursts.extend(labelled.iter().filter_map(kept));
            true
        })?;
        let scale = structure.sums.length_ns as f64 / sample.window.length_ns().max(1) as f64;
        Ok(Some(Self { sample, scale, causes, bursts, estimates: structure.findings.clone() }))
    }

    /// Each cause gains what it saves once the larger ones are mended.
    pub fn run(&self, graph: &Graph) -> Vec<Finding> {
        let mut findings = self.estimates.clone();
        let mut savings = Savings::new(graph);
        for (mended, SpeedUp { cause, .. }) in (1..).zip(&self.causes) {
            let saving = savings.add(&self.changes(&self.causes[..mended]));
            let Some(finding) = findings.iter_mut().find(|finding| finding.cause == *cause) else { continue };
            // Where the added instructions fall unevenly, the waiting for them is blamed on uneven work.
            let most_ns = if *cause == Cause::MoreInstructions { finding.gain_ns } else { f64::INFINITY };
            finding.gain_ns = (self.scale * saving.gain_ns(finding.gain_ns / self.scale)).min(most_ns).round();
        }
        findings
    }

    fn changes(&self, mended: &[SpeedUp]) -> Vec<Change> {
        let change = |&(task, span, phase): &(u32, Span, u32)| {
            let kept: f64 = mended.iter().map(|speed_up| speed_up.kept[phase as usize]).product();
            let new_ns = (span.length_ns() as f64 * kept).round() as i64;
            (kept < 1.0).then(|| self.sample.change(task, span, new_ns))
        };
        self.bursts.iter().filter_map(change).collect()
    }
}
