//! Phases: bursts that lie at one place in the code and behave alike.

mod cluster;
mod naming;

use std::collections::BTreeMap;

use poplake_results::structure::{Balance, Member, Phase, Site, Work};
use rustc_hash::FxHashMap;

use crate::names::Names;
use crate::statistics::largest;
use crate::survey::catalog::{Cell, Variety};
use crate::survey::{Plan, Survey};
use crate::trace::Thread;
use cluster::Cluster;
pub use naming::named;

const MOST_PHASES: usize = 40;
const LEAST_SHARE: f64 = 0.001;

pub struct Phases {
    /// The longest first.
    pub list: Vec<Phase>,
    /// For each of them, by thread.
    pub cells: Vec<BTreeMap<u32, Cell>>,
    by_variety: FxHashMap<Variety, u32>,
}

impl Phases {
    pub fn new(plan: &Plan, survey: &Survey, names: &Names) -> Self {
        let sites: Vec<Site> = survey.catalog.places.iter().map(|place| place.site(&survey.callers, names)).collect();
        let sides = [false, true].map(|on_device| Side::new(&plan.subject.threads, survey, on_device));
        let side_of = |cluster: &Cluster| sides[usize::from(cluster.site(&sites).on_device)];
        let mut clusters = cluster::clusters(&survey.catalog, &sites, plan.edges.map_or(1, |edges| edges.iterations()));
        clusters.retain(|cluster| side_of(cluster).share(cluster) >= LEAST_SHARE);
        clusters.truncate(MOST_PHASES);

        let mut list: Vec<Phase> = clusters.iter().map(|cluster| phase(cluster, &sites, side_of(cluster))).collect();
        naming::name_all(&mut list);
        let mut by_variety = FxHashMap::default();
        for (index, cluster) in (0..).zip(&clusters) {
            by_variety.extend(cluster.varieties.iter().map(|variety| (*variety, index)));
        }
        Self { list, cells: clusters.into_iter().map(|cluster| cluster.by_thread).collect(), by_variety }
    }

    /// An index into the list.
    pub fn of(&self, variety: Variety) -> Option<u32> {
        self.by_variety.get(&variety).copied()
    }
}

/// The hosts, or the devices.
#[derive(Clone, Copy)]
struct Side {
    useful_ns: i64,
    running_threads: usize,
    on_device: bool,
}

impl Side {
    fn new(threads: &[Thread], survey: &Survey, on_device: bool) -> Self {
        let own = || threads.iter().zip(&survey.totals).filter(|(thread, _)| thread.is_host() != on_device);
        let useful_ns = own().map(|(_, totals)| totals.work.time_ns).sum();
        Self { useful_ns, running_threads: own().filter(|(thread, _)| thread.ever_runs).count(), on_device }
    }

    fn share(self, cluster: &Cluster) -> f64 {
        cluster.total.work.time_ns as f64 / self.useful_ns.max(1) as f64
    }
}

fn phase(cluster: &Cluster, sites: &[Site], side: Side) -> Phase {
    let works = cluster.by_thread.values().map(|cell| cell.work);
    let longest = largest(works, |work| work.time_ns as f64).unwrap_or_default();
    // A kernel belongs on some streams only, while a host thread that lacks a phase has less to do.
    let threads =
        if side.on_device { cluster.by_thread.len() } else { side.running_threads.max(cluster.by_thread.len()) };
    let mut classes: BTreeMap<&Site, Vec<_>> = BTreeMap::new();
    for variety in &cluster.varieties {
        classes.entry(&sites[variety.site as usize]).or_default().push(variety.class);
    }
    Phase {
        site: cluster.site(sites).clone(),
        bursts: cluster.total.bursts,
        threads: cluster.by_thread.len() as u32,
        work: cluster.total.work,
        max_ns: longest.time_ns,
        share: side.share(cluster),
        balance: balance(cluster.total.work, longest, threads as f64),
        members: classes.into_iter().map(|(site, classes)| Member { site: site.clone(), classes }).collect(),
        ..Phase::default()
    }
}

/// Time is instructions / IPC / frequency, so the ratio of two times is the product of three ratios.
fn balance(all: Work, longest: Work, threads: f64) -> Balance {
    let ratio = |above: Option<f64>, below: Option<f64>| Some(above? / below?);
    Balance {
        load: all.time_ns as f64 / threads / longest.time_ns as f64,
        instructions: ratio(all.all_instructions().map(|sum| sum / threads), longest.all_instructions()),
        ipc: ratio(longest.ipc(), all.ipc()),
        frequency: ratio(longest.frequency_ghz(), all.frequency_ghz()),
    }
}
