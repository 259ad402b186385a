//! Tells useful time from the rest: by the timers, and by the samples for a runtime that no timer sees.

use std::collections::BTreeSet;

use super::files::Id;
use super::meaning::{self, Runtime};
use super::metrics::Metric;
use super::profile::Profile;
use super::timer::{Sample, Timer};

/// Which runtimes a run shows, and how.
pub struct Evidence {
    pub timed: BTreeSet<Runtime>,
    /// Those that only samples show.
    pub sampled: BTreeSet<Runtime>,
    /// The threads that stand for a GPU's streams.
    pub streams: BTreeSet<Id>,
}

impl Evidence {
    pub fn of(metrics: &[Metric]) -> Self {
        let profiles = || metrics.iter().flat_map(|metric| &metric.profiles);
        let timers = profiles().flat_map(|(_, profile)| &profile.timers);
        let timed: BTreeSet<Runtime> = timers.filter_map(timed_runtime).collect();
        let samples = profiles().flat_map(|(_, profile)| samples_outside_losses(profile));
        let sampled = samples.filter_map(meaning::runtime_of).filter(|runtime| !timed.contains(runtime)).collect();
        let streams =
            profiles().filter(|(id, profile)| profile.names_device && id.thread > 0).map(|(id, _)| *id).collect();
        Self { timed, sampled, streams }
    }

    pub fn shows(&self, runtime: Runtime) -> bool {
        self.timed.contains(&runtime) || self.sampled.contains(&runtime)
    }

    /// The useful part of whatever the profile measures.
    pub fn useful(&self, id: Id, profile: &Profile) -> f64 {
        let timed_losses = profile.sum(meaning::is_loss) + self.idle_outside_timers(id, profile);
        (profile.whole() - timed_losses - self.sampled_in(id, profile, |_| true)).max(0.0)
    }

    pub fn mpi(&self, id: Id, profile: &Profile) -> f64 {
        profile.sum(meaning::is_mpi) + self.sampled_in(id, profile, |runtime| runtime == Runtime::Mpi)
    }

    /// Outside every timer, an OpenMP worker waits for the next parallel region, and a stream for the next kernel.
    pub fn idle_outside_timers(&self, id: Id, profile: &Profile) -> f64 {
        if self.idles_outside_timers(id) { profile.sum(Timer::is_root) } else { 0.0 }
    }

    fn idles_outside_timers(&self, id: Id) -> bool {
        (id.thread > 0 && self.timed.contains(&Runtime::OpenMp)) || self.streams.contains(&id)
    }

    /// What the samples show in the wanted runtimes, apart from what the timers have counted as lost.
    fn sampled_in(&self, id: Id, profile: &Profile, is_wanted: impl Fn(Runtime) -> bool) -> f64 {
        let root = profile.timers.iter().find(|timer| timer.is_root() && self.idles_outside_timers(id));
        let counts = |sample: &&Sample| {
            let runtime = meaning::runtime_of(sample).filter(|runtime| self.sampled.contains(runtime));
            runtime.is_some_and(&is_wanted) && !root.is_some_and(|root| is_inside(sample, root))
        };
        samples_outside_losses(profile).filter(counts).fold(0.0, |sum, sample| sum + sample.amount)
    }
}

fn timed_runtime(timer: &Timer) -> Option<Runtime> {
    if meaning::is_mpi(timer) {
        Some(Runtime::Mpi)
    } else if meaning::is_openmp(timer) {
        Some(Runtime::OpenMp)
    } else {
        meaning::is_pthread_call(timer).then_some(Runtime::Pthreads)
    }
}

fn samples_outside_losses(profile: &Profile) -> impl Iterator<Item = &Sample> {
    let has_samples = !profile.samples.is_empty();
    let losses: Vec<&Timer> = profile.timers.iter().filter(|timer| has_samples && meaning::is_loss(timer)).collect();
    profile.samples.iter().filter(move |sample| !losses.iter().any(|loss| is_inside(sample, loss)))
}

fn is_inside(sample: &Sample, timer: &Timer) -> bool {
    sample.context.as_ref().is_some_and(|context| timer.name.starts_with(context.as_str()))
}
