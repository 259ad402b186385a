//! Why the members of a team take different times in one kind of step.

use poplake_results::structure::{Cause, Evidence, Quantity, Work};

use super::claim::Claim;
use crate::statistics::median;
use crate::survey::team::{Kind, Load};

/// The others have nothing to do if they have less than this fraction of the busy one's time.
pub const NOTHING: f64 = 0.05;
/// Differences from step to step below this fraction of the work are the jitter that every run has.
const JITTER: f64 = 0.12;
/// Speed and work hide each other if mending either alone saves under this fraction of the imbalance.
const LEAST_MENDED: f64 = 0.25;

/// One member works at a time. Its gain is that of spreading the work over all.
pub fn serial(kind: &Kind, members: usize) -> Option<Claim> {
    let (busiest_ns, total_ns) = (kind.busiest_ns as f64, total_ns(kind));
    let others_ns = (total_ns - busiest_ns) / (members as f64 - 1.0);
    (members > 1 && others_ns < NOTHING * busiest_ns).then(|| {
        let evidence = Evidence::Serial { serial_ns: busiest_ns, threads: members as u32 };
        let busy = kind.loads.iter().filter(|(_, load)| load.busy_ns as f64 > total_ns / 2.0);
        let threads = busy.map(|(member, _)| *member).collect();
        Claim { threads, ..Claim::new(Cause::SerialCode, busiest_ns - total_ns / members as f64, evidence) }
    })
}

/// What steps lose beyond the lasting differences, because the slowest member changes.
pub struct Moving {
    pub claim: Claim,
    pub is_jitter: bool,
    /// The part that shows only once the member that is always last has caught up.
    pub hidden_ns: f64,
}

pub fn moving(kind: &Kind, members: usize) -> Moving {
    let mut totals_ns: Vec<i64> = kind.loads.iter().map(|(_, load)| load.busy_ns).collect();
    totals_ns.sort_unstable();
    let visible_ns = (kind.busiest_ns - totals_ns.pop().unwrap_or(0)).max(0) as f64;
    let among_others_ns = (kind.runner_up_ns - totals_ns.pop().unwrap_or(0)) as f64;
    let gain_ns = visible_ns.max(among_others_ns);

    let most_instructions = kind.loads.iter().map(|(_, load)| load.work.instructions).max().unwrap_or(0);
    let instructions = (kind.most_instructions - most_instructions) as f64;
    let cause = match kind.loads.iter().map(|(_, load)| load.work).sum::<Work>().ns_per_instruction() {
        Some(pace) if instructions * pace >= visible_ns / 2.0 => Cause::UnevenWork,
        Some(_) => Cause::Noise,
        None => Cause::Dependences,
    };
    let is_jitter = visible_ns < JITTER * total_ns(kind) / members as f64;
    Moving { claim: Claim::new(cause, gain_ns, Evidence::Moving), is_jitter, hidden_ns: gain_ns - visible_ns }
}

/// The differences between the members' totals.
pub struct Lasting {
    /// What would be saved if the slow members ran at the usual pace.
    pub speed: Claim,
    /// What would then be saved if all had the same to do.
    pub work: Claim,
    /// In the order of the loads: the useful time that slowness adds, and then the time beyond the mean.
    pub delays_ns: Vec<f64>,
    pub excesses_ns: Vec<f64>,
}

impl Lasting {
    pub fn slowed_ns(&self) -> f64 {
        self.delays_ns.iter().sum()
    }

    /// Takes from the larger claim what would still be lost once its cause was gone.
    pub fn less(mut self, remaining_ns: f64) -> Self {
        let larger = if self.speed.gain_ns > self.work.gain_ns { &mut self.speed } else { &mut self.work };
        larger.gain_ns = (larger.gain_ns - remaining_ns).max(0.0);
        self
    }
}

/// `pace` gives a member's time per instruction.
pub fn lasting(loads: &[(u32, Load)], members: usize, pace: &dyn Fn(u32, &Load) -> Option<f64>) -> Lasting {
    let times_ns: Vec<f64> = loads.iter().map(|(_, load)| load.busy_ns as f64).collect();
    let longest_ns = max(&times_ns);
    // The pace of a member with little to do is mostly that of its overheads.
    let paced = loads.iter().filter(|(_, load)| load.busy_ns as f64 >= longest_ns / 4.0);
    let usual: f64 = median(paced.filter_map(|(member, load)| pace(*member, load)));
    let slowness =
        |(member, load): &(u32, Load)| pace(*member, load).filter(|_| usual > 0.0).map_or(1.0, |own| own / usual);
    let slownesses: Vec<f64> = loads.iter().map(|load| slowness(load).max(1.0)).collect();
    let paced_ns: Vec<f64> = times_ns.iter().zip(&slownesses).map(|(time_ns, slowness)| time_ns / slowness).collect();
    let delays_ns: Vec<f64> = times_ns.iter().zip(&paced_ns).map(|(time_ns, paced_ns)| time_ns - paced_ns).collect();
    let mean_ns = paced_ns.iter().sum::<f64>() / members as f64;

    let most_delay_ns = max(&delays_ns);
    let slowest = delays_ns.iter().position(|delay_ns| *delay_ns == most_delay_ns);
    let fraction = slowest.map_or(0.0, |slowest| slownesses[slowest] - 1.0);
    let evidence = Evidence::Excess { fraction, of: Quantity::TimePerInstruction };
    // A slow member that now hides behind one with more work would be the last once the work was even.
    let even_work_saves_ns = longest_ns - mean_ns * (1.0 + fraction);
    let even_speed_saves_ns = longest_ns - max(&paced_ns);
    let imbalance_ns = longest_ns - times_ns.iter().sum::<f64>() / members as f64;
    if usual > 0.0 && even_work_saves_ns.max(even_speed_saves_ns) < LEAST_MENDED * imbalance_ns {
        // The instructions do not explain the times, so it is time that must be shared out.
        return lasting(loads, members, &|_, _| None);
    }
    let work_ns = match max(&paced_ns) - mean_ns {
        work_ns if even_work_saves_ns > even_speed_saves_ns => work_ns.min(even_work_saves_ns),
        work_ns => work_ns,
    };
    let speed = Claim::new(Cause::UnevenSpeed, longest_ns - mean_ns - work_ns, evidence);
    let of = if usual > 0.0 { Quantity::Instructions } else { Quantity::Time };
    let evidence = Evidence::Excess { fraction: max(&paced_ns) / mean_ns.max(1.0) - 1.0, of };
    let work = Claim::new(Cause::UnevenWork, work_ns, evidence);
    Lasting {
        speed: Claim { threads: outstanding(loads, &delays_ns, 0.0), ..speed },
        work: Claim { threads: outstanding(loads, &paced_ns, mean_ns), ..work },
        delays_ns,
        excesses_ns: paced_ns.iter().map(|own_ns| own_ns - mean_ns).collect(),
    }
}

/// The members that exceed `base` by at least half as much as any.
fn outstanding(loads: &[(u32, Load)], values: &[f64], base: f64) -> Vec<u32> {
    let least = (max(values) + base) / 2.0;
    loads.iter().zip(values).filter(|(_, value)| **value > least).map(|((member, _), _)| *member).collect()
}

fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

pub fn total_ns(kind: &Kind) -> f64 {
    kind.loads.iter().map(|(_, load)| load.busy_ns as f64).sum()
}
