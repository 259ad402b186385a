//! Follows phases from run to run, and compares computation with that of a reference run.

use poplake_results::structure::{
    Cause, Evidence, Finding, Location, Phase, Quantity, Scalability, Site, Structure, Work,
};

use crate::ranking::LEAST_SHARE;
use crate::statistics::largest;
use crate::what_if::SpeedUp;

/// How a phase's time differs between two runs. Times are those of its slowest thread, per iteration.
#[derive(Clone, Debug, PartialEq)]
pub struct PhaseChange {
    pub name: String,
    pub before_ns: f64,
    pub after_ns: f64,
}

/// Every phase of either run, that which changed most first.
pub fn changes(before: &Structure, after: &Structure) -> Vec<PhaseChange> {
    let [before_passes, after_passes] = passes(before, after);
    let pairs = counterparts(&before.phases, &after.phases);
    let time_before = |index: usize| before.phases[index].max_ns as f64 / before_passes;
    let present = after.phases.iter().zip(&pairs).map(|(phase, earlier)| PhaseChange {
        name: phase.name.clone(),
        before_ns: earlier.map_or(0.0, time_before),
        after_ns: phase.max_ns as f64 / after_passes,
    });
    let gone = (0..before.phases.len()).filter(|index| !pairs.contains(&Some(*index))).map(|index| PhaseChange {
        name: before.phases[index].name.clone(),
        before_ns: time_before(index),
        after_ns: 0.0,
    });
    let mut changes: Vec<PhaseChange> = present.chain(gone).collect();
    let size = |change: &PhaseChange| (change.after_ns - change.before_ns).abs();
    changes.sort_by(|a, b| size(b).total_cmp(&size(a)));
    changes
}

/// Gives the phases of a series' runs their tracks.
pub fn track<'a>(runs: impl IntoIterator<Item = &'a mut Structure>) {
    let mut known: Vec<Phase> = Vec::new();
    for run in runs {
        let pairs = counterparts(&known, &run.phases);
        for (phase, earlier) in run.phases.iter_mut().zip(pairs) {
            if let Some(earlier) = earlier {
                phase.track.clone_from(&known[earlier].track);
                known[earlier] = phase.clone();
                continue;
            }
            while known.iter().any(|other| other.track == phase.track) {
                phase.track.push('\'');
            }
            known.push(phase.clone());
        }
    }
}

/// A run against the reference run of its series.
pub struct Comparison<'a> {
    reference: &'a Structure,
    /// How many times the reference's computation the run should have: more in weak scaling, or with more iterations.
    pub expected: f64,
    /// How many times as many iterations it has.
    pub passes: f64,
}

impl<'a> Comparison<'a> {
    /// `workload` is the size of the run's problem over that of the reference. `None` if only one has a loop.
    pub fn new(reference: &'a Structure, run: &Structure, workload: f64) -> Option<Self> {
        let [reference_passes, own_passes] = passes(reference, run);
        let passes = own_passes / reference_passes;
        let is_comparable = reference.main_loop.is_some() == run.main_loop.is_some();
        let has_work = reference.sums.useful.time_ns > 0 && run.sums.useful.time_ns > 0;
        (is_comparable && has_work).then_some(Self { reference, expected: workload * passes, passes })
    }

    pub fn scalability(&self, run: &Structure) -> Scalability {
        self.of_works(self.reference.sums.useful, run.sums.useful)
    }

    /// Sets the scalabilities of the run's tracked phases, and adds the findings on computation that grew. Returns what
    /// a replay would have to try to check the gains of those worth telling.
    pub fn apply(&self, run: &mut Structure) -> Vec<SpeedUp> {
        for phase in &mut run.phases {
            phase.scalability = self.counterpart(phase).map(|earlier| self.of_works(earlier.work, phase.work));
        }
        // A host that waits for its device by spinning looks as if it computed.
        let grown = if run.device_gaps.is_empty() { self.growth(run) } else { Vec::new() };
        let mut speed_ups = Vec::new();
        for (finding, speed_up) in grown {
            speed_ups.extend(speed_up.filter(|_| finding.gain_ns >= LEAST_SHARE * finding.of_ns));
            run.findings.push(finding);
        }
        speed_ups
    }

    fn counterpart(&self, phase: &Phase) -> Option<&Phase> {
        self.reference.phases.iter().find(|earlier| earlier.track == phase.track)
    }

    fn of_works(&self, reference: Work, own: Work) -> Scalability {
        let ratio = |above: Option<f64>, below: Option<f64>| Some(above? / below?);
        Scalability {
            computation: self.expected * reference.time_ns as f64 / own.time_ns as f64,
            instructions: ratio(
                reference.all_instructions().map(|count| self.expected * count),
                own.all_instructions(),
            ),
            ipc: ratio(own.ipc(), reference.ipc()),
            frequency: ratio(own.frequency_ghz(), reference.frequency_ghz()),
        }
    }

    /// The time that computation grew by goes to the factors that fell, as if each were mended in turn.
    fn growth(&self, run: &Structure) -> Vec<(Finding, Option<SpeedUp>)> {
        let unslowed = |structure: &Structure| (structure.sums.useful.time_ns - structure.sums.slowed_ns).max(1) as f64;
        let grown_ns = (unslowed(run) - self.expected * unslowed(self.reference)) / f64::from(run.sums.threads.max(1));
        let all = self.scalability(run);
        let mut falls = FACTORS.map(|factor| (-(factor.of)(&all).unwrap_or(1.0).ln()).max(0.0));
        // Noise and slow threads lower the IPC or the frequency too, and have findings of their own.
        let slowed = (run.sums.useful.time_ns as f64 / unslowed(run)).ln();
        let speed_fall = falls[1] + falls[2];
        falls[1..].iter_mut().for_each(|fall| *fall *= (1.0 - slowed / speed_fall).max(0.0));
        let mut by_size: Vec<(&Factor, f64)> = FACTORS.iter().zip(falls).filter(|(_, fall)| *fall > 0.0).collect();
        by_size.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut left_ns = unslowed(run) / f64::from(run.sums.threads.max(1));
        let least_ns = left_ns - grown_ns;
        let finding = |(factor, fall): (&Factor, f64)| {
            let mean_gain_ns = left_ns - (left_ns / fall.exp()).max(least_ns);
            let speed_up = speed_up(run, factor, mean_gain_ns / left_ns);
            left_ns -= mean_gain_ns;
            let phase = worst_phase(run, factor);
            let (location, evidence) = phase.map(|phase| self.describe(run, phase, factor)).unwrap_or_default();
            let of_ns = run.sums.length_ns as f64;
            // A slower pace costs most on the thread with the most instructions, for which the others wait.
            let slowed_phase = phase.filter(|_| factor.cause != Cause::MoreInstructions);
            let balance = slowed_phase.and_then(|phase| phase.balance.instructions).unwrap_or(1.0);
            let gain_ns = (mean_gain_ns / balance).min(of_ns - of_ns / fall.exp());
            let in_loop = run.main_loop.is_some();
            (Finding { cause: factor.cause, gain_ns: gain_ns.round(), of_ns, in_loop, location, evidence }, speed_up)
        };
        by_size.into_iter().filter(|_| grown_ns > 0.0).map(finding).collect()
    }

    fn describe(&self, run: &Structure, phase: &Phase, factor: &Factor) -> (Location, Evidence) {
        let location =
            Location { phase: Some(phase.name.clone()), lines: phase.site.lines.clone(), ..Location::default() };
        let of = if phase.work.instructions > 0 { factor.quantity } else { Quantity::Time };
        let passes = f64::from(run.passes());
        let measure = |work: Work, scale: f64| match of {
            Quantity::Ipc => work.ipc(),
            Quantity::Frequency => work.frequency_ghz(),
            Quantity::Instructions => work.all_instructions().map(|count| scale * count / passes),
            _ => Some(scale * work.time_ns as f64 / passes),
        };
        let reference = self.counterpart(phase).and_then(|earlier| measure(earlier.work, self.expected));
        let values = reference.zip(measure(phase.work, 1.0));
        (location, values.map_or(Evidence::None, |(reference, value)| Evidence::Growth { reference, value, of }))
    }
}

/// The phase that loses most time to the factor.
fn worst_phase<'a>(run: &'a Structure, factor: &Factor) -> Option<&'a Phase> {
    largest(&run.phases, |phase| factor.lost_ns(phase)).filter(|phase| factor.lost_ns(phase) > 0.0)
}

/// Takes this fraction of all computation out of the phases, by what each loses to the factor.
fn speed_up(run: &Structure, factor: &Factor, saved: f64) -> Option<SpeedUp> {
    let lost_ns: f64 = run.phases.iter().map(|phase| factor.lost_ns(phase)).sum();
    let scale = saved * run.sums.useful.time_ns as f64 / lost_ns;
    let kept = |phase: &Phase| (1.0 - scale * factor.lost_ns(phase) / phase.work.time_ns.max(1) as f64).max(0.0);
    (lost_ns > 0.0).then(|| SpeedUp { cause: factor.cause, kept: run.phases.iter().map(kept).collect() })
}

struct Factor {
    cause: Cause,
    quantity: Quantity,
    of: fn(&Scalability) -> Option<f64>,
}

impl Factor {
    /// A phase that the reference lacks is all added instructions.
    fn lost_ns(&self, phase: &Phase) -> f64 {
        let if_new = Some(f64::from(self.cause != Cause::MoreInstructions));
        let kept = phase.scalability.map_or(if_new, |own| (self.of)(&own));
        phase.work.time_ns as f64 * (1.0 - kept.unwrap_or(1.0)).max(0.0)
    }
}

/// Without counters, longer computation counts as more work.
const FACTORS: [Factor; 3] = [
    Factor {
        cause: Cause::MoreInstructions,
        quantity: Quantity::Instructions,
        of: |all| all.instructions.or(Some(all.computation)),
    },
    Factor { cause: Cause::LowerIpc, quantity: Quantity::Ipc, of: |all| all.ipc },
    Factor { cause: Cause::LowerFrequency, quantity: Quantity::Frequency, of: |all| all.frequency },
];

/// What to divide each run's times by. Iterations count only if both runs have them.
fn passes(a: &Structure, b: &Structure) -> [f64; 2] {
    let both_loop = a.main_loop.is_some() && b.main_loop.is_some();
    [a, b].map(|run| if both_loop { f64::from(run.passes()) } else { 1.0 })
}

/// For each of the `later` phases, the same one among the `earlier`. The likest are paired first.
fn counterparts(earlier: &[Phase], later: &[Phase]) -> Vec<Option<usize>> {
    let mut candidates = Vec::new();
    for (new, phase) in later.iter().enumerate() {
        let likeness_to = |(old, other): (usize, &Phase)| Some((unlikeness(other, phase)?, old, new));
        candidates.extend(earlier.iter().enumerate().filter_map(likeness_to));
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut pairs = vec![None; later.len()];
    for (_, old, new) in candidates {
        if pairs[new].is_none() && !pairs.contains(&Some(old)) {
            pairs[new] = Some(old);
        }
    }
    pairs
}

/// The place in the code decides, and among equals the share of the time. `None` if they are not the same code.
fn unlikeness(a: &Phase, b: &Phase) -> Option<f64> {
    let size_ratio = (a.share / b.share).ln().abs();
    let (x, y) = (&a.site, &b.site);
    let is_same_function = (&x.function, &x.region) == (&y.function, &y.region);
    let shares_site = a.members.iter().any(|own| b.members.iter().any(|other| own.site == other.site));
    let step = if shares_site {
        0.0
    } else if is_same_function && (!x.lines.is_empty() && x.lines.last() == y.lines.last() || x.function.is_some()) {
        1.0
    } else if is_same_function && x.ends_at == y.ends_at && files(x) == files(y) {
        // A commit has moved the lines, or the call before has changed.
        if x.begins_after == y.begins_after { 1.5 } else { 2.5 }
    } else if is_same_function && x.lines.is_empty() && x.begins_after == y.begins_after && size_ratio < 0.5 {
        3.0
    } else {
        return None;
    };
    Some(step + size_ratio)
}

fn files(site: &Site) -> Vec<&str> {
    site.lines.iter().map(|line| line.rsplit_once(':').map_or(line.as_str(), |(file, _)| file)).collect()
}
