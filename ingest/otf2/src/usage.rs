//! Which of the archive's definitions its events use. A tracer defines hundreds of functions that are never called,
//! and only the others are labelled, or say something about the run.

use std::collections::{BTreeMap, BTreeSet};

use poplake_flatten::Callee;
use poplake_model::{CallKind, EventKind, EventLabel};

use crate::regions::{Place, Region, Runtime};
use crate::setting::Setting;

/// The labels of the event types that calls and regions are stored under.
const TYPE_LABELS: [(EventKind, &str); 19] = [
    (EventKind::MpiCall, "MPI call"),
    (EventKind::MpiIoCall, "MPI I/O"),
    (EventKind::PosixIoCall, "I/O calls"),
    (EventKind::UserRegion, "User function"),
    (EventKind::UserRegionLine, "User function line"),
    (EventKind::Fork, "Parallel (OMP)"),
    (EventKind::ParallelFunction, "Executed OpenMP parallel function"),
    (EventKind::ParallelFunctionLine, "Executed OpenMP parallel function line and file"),
    (EventKind::OpenmpConstruct, "OpenMP construct"),
    (EventKind::PthreadCall, "pthread call"),
    (EventKind::RuntimeCall, "Runtime call"),
    (EventKind::Flush, "Flushing Traces"),
    (EventKind::CudaCall, "CUDA library call"),
    (EventKind::HipCall, "HIP library call"),
    (EventKind::OpenclCall, "Host OpenCL call"),
    (EventKind::CudaKernel, "CUDA kernel"),
    (EventKind::HipKernel, "HIP kernel"),
    (EventKind::CudaCopy, "CUDA memory transfer"),
    (EventKind::HipCopy, "HIP memory transfer"),
];

/// What is stored like a region's entry, but has a record type of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Builtin {
    Flush,
    Fork,
    Copy { is_inbound: bool, is_hip: bool },
}

impl Builtin {
    pub fn callee(self) -> Callee {
        let (event_kind, value, kind) = match self {
            Self::Flush => (EventKind::Flush, 1, CallKind::Flush),
            Self::Fork => (EventKind::Fork, 1, CallKind::Openmp),
            Self::Copy { is_inbound, is_hip } => {
                let event_kind = if is_hip { EventKind::HipCopy } else { EventKind::CudaCopy };
                (event_kind, 1 + u64::from(is_inbound), CallKind::Transfer)
            }
        };
        Callee { event_type: event_kind.id(), value, kind }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Flush => "Flush",
            Self::Fork => "Fork",
            Self::Copy { is_inbound: true, .. } => "Copy to device",
            Self::Copy { is_inbound: false, .. } => "Copy from device",
        }
    }
}

pub struct Usage {
    /// By region and place.
    entries: Vec<[u64; Place::ALL.len()]>,
    pub builtins: BTreeSet<Builtin>,
    /// By metric, whether it has a reading.
    pub metrics: Vec<bool>,
    /// Some thread was created as a pthread.
    pub has_created_threads: bool,
}

impl Usage {
    pub fn new(setting: &Setting) -> Self {
        Self {
            entries: vec![Default::default(); setting.regions.all.len()],
            builtins: BTreeSet::new(),
            metrics: vec![false; setting.metrics.all.len()],
            has_created_threads: false,
        }
    }

    #[inline(always)]
    pub fn count_entry(&mut self, region: &Region, place: Place) {
        self.entries[region.index][place as usize] += 1;
    }

    pub fn entries(&self, region: &Region) -> u64 {
        self.entries[region.index].iter().sum()
    }

    pub fn merge(&mut self, other: Self) {
        for (own, others) in self.entries.as_flattened_mut().iter_mut().zip(other.entries.as_flattened()) {
            *own += others;
        }
        for (own, others) in self.metrics.iter_mut().zip(other.metrics) {
            *own |= others;
        }
        self.builtins.extend(other.builtins);
        self.has_created_threads |= other.has_created_threads;
    }

    /// Those besides MPI, outermost first.
    pub fn runtimes(&self, setting: &Setting) -> Vec<String> {
        let entered = setting.regions.all.iter().filter(|region| self.entries(region) > 0);
        let mut runtimes: BTreeSet<Runtime> = entered.filter_map(|region| region.runtime).collect();
        runtimes.extend(self.builtins.contains(&Builtin::Fork).then_some(Runtime::Openmp));
        runtimes.extend(self.has_created_threads.then_some(Runtime::Pthreads));
        runtimes.into_iter().map(|runtime| runtime.name().to_owned()).collect()
    }

    /// The rows of the `event_labels` table.
    pub fn labels(&self, setting: &Setting) -> Vec<EventLabel> {
        let names = self.value_names(setting);
        let mut labels = Vec::new();
        for (event_kind, label) in TYPE_LABELS {
            let event_type = event_kind.id();
            if names.range((event_type, 0)..=(event_type, u64::MAX)).next().is_some() {
                labels.push(EventLabel { event_type, label: label.to_owned(), ..EventLabel::default() });
            }
        }
        labels.extend(names.into_iter().map(|((event_type, value), name)| EventLabel {
            event_type,
            value: Some(value),
            label: name.to_owned(),
            ..EventLabel::default()
        }));
        let read = setting.metrics.all.iter().zip(&self.metrics).filter(|(_, has_reading)| **has_reading);
        labels.extend(read.map(|(metric, _)| metric.label()));
        labels.sort_by_key(|label| (label.event_type, label.value));
        labels
    }

    /// By event type and value. A region's source line is the name of its value under a type of lines.
    fn value_names<'a>(&self, setting: &'a Setting) -> BTreeMap<(u32, u64), &'a str> {
        let mut names = BTreeMap::new();
        for builtin in &self.builtins {
            let callee = builtin.callee();
            names.insert((callee.event_type, callee.value), builtin.name());
        }
        for (region, entries) in setting.regions.all.iter().zip(&self.entries) {
            for place in Place::ALL.into_iter().filter(|place| entries[*place as usize] > 0) {
                let callee = region.meaning(place).callee;
                names.insert((callee.event_type, callee.value), region.name.as_str());
                let Some(source) = region.source.as_deref().filter(|_| !callee.kind.is_mpi()) else { continue };
                names.insert((EventKind::UserRegionLine.id(), callee.value), source);
                if callee.event_type == EventKind::ParallelFunction.id() {
                    names.insert((EventKind::ParallelFunctionLine.id(), callee.value), source);
                }
            }
        }
        names
    }
}
