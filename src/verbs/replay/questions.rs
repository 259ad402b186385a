//! Turns the options' lists into the what-if runs that they ask for.

use std::path::Path;

use poplake_replay::{Machine, Remedy, Scenario, Settings};

use super::options::ReplayOptions;
use crate::error::{Error, Result};
use crate::units::{self, Nanoseconds};

const MAX_WHAT_IFS: usize = 1000;

/// Each platform is tried with each program.
pub struct Questions {
    /// At least one.
    pub platforms: Vec<Platform>,
    /// At least one. Each is a list of improvements, in the order in which they apply.
    pub programs: Vec<Vec<Improvement>>,
    /// The platform whose latency and bandwidth are to be fitted.
    pub fitted: Option<Platform>,
    pub sweeps: bool,
    /// 0 if only the ideal replay is asked for.
    pub what_if_count: usize,
}

/// The default is the one on which the run was measured.
#[derive(Clone, Default, PartialEq)]
pub struct Platform {
    pub machine: Option<MachineFile>,
    pub settings: Settings,
}

#[derive(Clone, PartialEq)]
pub struct MachineFile {
    pub name: String,
    machine: Machine,
}

#[derive(Clone)]
pub struct Improvement {
    /// A phase or a region.
    pub target: String,
    pub remedy: Remedy,
}

impl Questions {
    pub fn new(options: &ReplayOptions) -> Result<Self> {
        let platforms = platforms(options)?;
        let programs = programs(options)?;
        let combinations = platforms.len() * programs.len();
        check_count(combinations)?;
        let fitted = (options.fit || options.sweep).then(|| measured_platform(&platforms)).transpose()?;
        let what_if_count = if options.change_something() || fitted.is_some() { combinations } else { 0 };
        Ok(Self { platforms, programs, fitted, sweeps: options.sweep, what_if_count })
    }
}

impl Platform {
    pub fn scenario(&self) -> Scenario<'_> {
        Scenario { machine: self.machine.as_ref().map(|file| &file.machine), settings: self.settings }
    }
}

impl MachineFile {
    fn read(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), machine: Machine::read(path)? })
    }
}

impl Improvement {
    pub fn describe(&self) -> String {
        match self.remedy {
            Remedy::Faster(factor) => format!("{} {factor} times as fast", self.target),
            Remedy::Balanced => format!("{} balanced", self.target),
            Remedy::WithoutNoise => format!("{} without noise", self.target),
        }
    }
}

/// The list that comes last varies fastest.
fn platforms(options: &ReplayOptions) -> Result<Vec<Platform>> {
    let machines: Vec<_> = options.machine.iter().map(|path| MachineFile::read(path)).collect::<Result<_>>()?;
    let mut all = Combinations(vec![Platform::default()]);
    all.vary(&machines, |platform, file| platform.machine = Some(file))?;
    all.vary(&options.ranks_per_node, |platform, ranks| platform.settings.ranks_per_node = Some(ranks.get()))?;
    all.vary(&options.links, |platform, links| platform.settings.links = Some(links))?;
    all.vary(&options.buses, |platform, buses| platform.settings.buses = Some(buses))?;
    all.vary(&options.node_latency, |platform, Nanoseconds(ns)| platform.settings.node_latency_ns = Some(ns))?;
    all.vary(&options.node_bandwidth, |platform, rate| platform.settings.node_bytes_per_ns = Some(rate / 1e9))?;
    all.vary(&options.cpu_speed, |platform, speed| platform.settings.cpu_speed = Some(speed))?;
    all.vary(&options.latency, |platform, Nanoseconds(ns)| platform.settings.latency_ns = Some(ns))?;
    all.vary(&options.bandwidth, |platform, rate| platform.settings.bytes_per_ns = Some(rate / 1e9))?;
    Ok(all.0)
}

/// Noise goes first, so that balancing does not spread it.
fn programs(options: &ReplayOptions) -> Result<Vec<Vec<Improvement>>> {
    let improve = |target: &str, remedy| Improvement { target: target.trim().to_owned(), remedy };
    let quiet = options.denoise.iter().map(|target| improve(target, Remedy::WithoutNoise));
    let balanced = options.balance.iter().map(|target| improve(target, Remedy::Balanced));
    let mut all = Combinations(vec![quiet.chain(balanced).collect::<Vec<_>>()]);
    for text in &options.faster {
        let (target, factors) = speed_ups(text)?;
        all.vary(&factors, |program, factor| program.push(improve(target, Remedy::Faster(factor))))?;
    }
    Ok(all.0)
}

/// A name may hold commas and `=` itself.
fn speed_ups(text: &str) -> Result<(&str, Vec<f64>)> {
    let refuse = |cause: &str| Error::usage(format!("--faster {text:?}: {cause}"));
    let (target, factors) = text.rsplit_once('=').ok_or_else(|| refuse("expected NAME=FACTOR, as in solve=2"))?;
    let factor = |text: &str| units::positive(text.trim().trim_end_matches(['x', 'X'])).map_err(|cause| refuse(&cause));
    Ok((target, factors.split(',').map(factor).collect::<Result<_>>()?))
}

/// What all platforms share but for their network, with the processors on which the run was measured.
fn measured_platform(platforms: &[Platform]) -> Result<Platform> {
    let mut shapes = platforms.iter().map(|platform| Platform {
        machine: platform.machine.clone(),
        settings: Settings { latency_ns: None, bytes_per_ns: None, cpu_speed: Some(1.0), ..platform.settings },
    });
    let first = shapes.next().unwrap_or_default();
    if shapes.any(|shape| shape != first) {
        let lists = "--latency, --bandwidth, --cpu-speed and --faster";
        return Err(Error::usage(format!("a fit is made on one machine, so only {lists} may be lists")));
    }
    Ok(first)
}

struct Combinations<T>(Vec<T>);

impl<T: Clone> Combinations<T> {
    /// An empty list changes nothing.
    fn vary<V: Clone>(&mut self, values: &[V], set: impl Fn(&mut T, V)) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        check_count(self.0.len() * values.len())?;
        for original in std::mem::take(&mut self.0) {
            for value in values {
                let mut varied = original.clone();
                set(&mut varied, value.clone());
                self.0.push(varied);
            }
        }
        Ok(())
    }
}

fn check_count(what_ifs: usize) -> Result<()> {
    if what_ifs > MAX_WHAT_IFS {
        return Err(Error::usage(format!("these lists make more than the limit of {MAX_WHAT_IFS} what-if runs")));
    }
    Ok(())
}
