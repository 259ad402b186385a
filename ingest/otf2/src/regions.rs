//! What each of the archive's regions means: the kind of call, and what a thread does in it.

use std::path::Path;

use poplake_flatten::Callee;
use poplake_model::input::starts_like;
use poplake_model::{Activity, CallKind, EventKind, Interner, MpiOperation};
use rustc_hash::FxHashMap;

use crate::format::codes::{paradigm, role};
use crate::format::definitions::{self, Definitions};

/// The stored values below belong to exits, and to the calls that are no regions.
const FIRST_REGION_VALUE: u64 = 3;

/// The runtimes that a run may use besides MPI, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtime {
    Openmp,
    Pthreads,
    Cuda,
    Hip,
    Opencl,
}

impl Runtime {
    pub fn name(self) -> &'static str {
        match self {
            Self::Openmp => "OpenMP",
            Self::Pthreads => "Pthreads",
            Self::Cuda => "CUDA",
            Self::Hip => "HIP",
            Self::Opencl => "OpenCL",
        }
    }

    fn of(paradigm: u8) -> Option<Self> {
        match paradigm {
            paradigm::OPENMP => Some(Self::Openmp),
            paradigm::PTHREAD => Some(Self::Pthreads),
            paradigm::CUDA => Some(Self::Cuda),
            paradigm::HIP => Some(Self::Hip),
            paradigm::OPENCL => Some(Self::Opencl),
            _ => None,
        }
    }
}

/// A region as its definition gives it. EZTrace defines each once for every process, so equal ones are merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Defined {
    name: String,
    source: Option<String>,
    role: u8,
    paradigm: u8,
}

#[derive(Debug)]
pub struct Region {
    /// Its place among the [`Regions`].
    pub index: usize,
    pub name: String,
    /// Spelled like `21 (solver.c)`.
    pub source: Option<String>,
    pub runtime: Option<Runtime>,
    meanings: [Meaning; Place::ALL.len()],
}

/// Where a region is entered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Host,
    Stream,
    /// Inside an MPI or I/O call of its own kind, which has its time and bytes already.
    Nested,
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Host, Self::Stream, Self::Nested];
}

#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub callee: Callee,
    pub activity: Activity,
}

impl Region {
    #[inline(always)]
    pub fn meaning(&self, place: Place) -> &Meaning {
        &self.meanings[place as usize]
    }

    pub fn mpi_operation(&self) -> Option<MpiOperation> {
        let callee = self.meaning(Place::Host).callee;
        MpiOperation::from_id(callee.value).filter(|_| callee.kind.is_mpi())
    }
}

pub struct Regions {
    /// The last stands in for all that are not defined.
    pub all: Vec<Region>,
    by_id: FxHashMap<u32, u32>,
    /// The same for the ids 0, 1, 2 and so on, which is how tracers number their regions.
    by_dense_id: Vec<u32>,
    /// No region has MPI's paradigm, so its calls were told by their names.
    pub has_mpi_by_name: bool,
    pub has_hip: bool,
}

impl Regions {
    pub fn new(definitions: &Definitions) -> Self {
        let has_mpi_by_name = definitions.regions.values().all(|region| region.paradigm != paradigm::MPI);
        let mut distinct = Interner::default();
        let mut by_id = FxHashMap::default();
        for (id, region) in &definitions.regions {
            let mut defined = Defined::new(*id, region, definitions);
            if has_mpi_by_name && starts_like(&defined.name, "MPI_") {
                defined.paradigm = paradigm::MPI;
            }
            by_id.insert(*id, distinct.intern(&defined));
        }
        let undefined =
            Defined { name: "undefined region".into(), source: None, role: role::FUNCTION, paradigm: paradigm::USER };
        let all = distinct.values().iter().chain([&undefined]).enumerate();
        let has_hip = definitions.regions.values().any(|region| region.paradigm == paradigm::HIP);
        let by_dense_id = (0..).map_while(|id| by_id.get(&id).copied()).collect();
        Self {
            all: all.map(|(index, defined)| defined.resolve(index)).collect(),
            by_id,
            by_dense_id,
            has_mpi_by_name,
            has_hip,
        }
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> &Region {
        let index = self.by_dense_id.get(id as usize).or_else(|| self.by_id.get(&id));
        index.map_or_else(|| self.undefined(), |index| &self.all[*index as usize])
    }

    pub fn undefined(&self) -> &Region {
        &self.all[self.all.len() - 1]
    }
}

impl Defined {
    fn new(id: u32, region: &definitions::Region, definitions: &Definitions) -> Self {
        let name = match definitions.text(region.name) {
            "" => format!("region {id}"),
            name => name.to_owned(),
        };
        let file = Path::new(definitions.text(region.file)).file_name().filter(|_| region.first_line != 0);
        let source = file.map(|file| format!("{} ({})", region.first_line, file.display()));
        Self { name, source, role: region.role, paradigm: region.paradigm }
    }

    fn resolve(&self, index: usize) -> Region {
        let value = FIRST_REGION_VALUE + index as u64;
        let meaning = |(event_kind, kind, activity): (EventKind, _, _)| Meaning {
            callee: Callee { event_type: event_kind.id(), value, kind },
            activity,
        };
        let is_mpi = self.paradigm == paradigm::MPI;
        let on_host = if is_mpi { self.as_mpi_call(value) } else { meaning(self.on_host()) };
        let nested = meaning((EventKind::RuntimeCall, CallKind::Runtime, on_host.activity));
        // One stored value has one name, however the tracer spells the function.
        let operation = MpiOperation::from_name(&self.name).filter(|_| is_mpi);
        Region {
            index,
            name: operation.map_or_else(|| self.name.clone(), MpiOperation::name),
            source: self.source.clone(),
            runtime: Runtime::of(self.paradigm),
            meanings: [on_host, meaning(self.on_stream()), nested],
        }
    }

    fn as_mpi_call(&self, own_value: u64) -> Meaning {
        let operation = MpiOperation::from_name(&self.name);
        let value = operation.map_or(MpiOperation::FIRST_FREE_ID + own_value, MpiOperation::id);
        if starts_like(&self.name, "MPI_File_") {
            let callee = Callee { event_type: EventKind::MpiIoCall.id(), value, kind: CallKind::MpiIo };
            return Meaning { callee, activity: Activity::Io };
        }
        let callee = Callee { event_type: EventKind::MpiCall.id(), value, kind: CallKind::Mpi };
        Meaning { callee, activity: Activity::of_mpi(operation) }
    }

    fn on_host(&self) -> (EventKind, CallKind, Activity) {
        use paradigm::*;
        match (self.paradigm, self.role) {
            (_, role::FILE_IO | role::FILE_METADATA) => (EventKind::PosixIoCall, CallKind::PosixIo, Activity::Io),
            (OPENMP, role::PARALLEL) => (EventKind::ParallelFunction, CallKind::Openmp, Activity::Useful),
            (OPENMP, role) => (EventKind::OpenmpConstruct, CallKind::Openmp, openmp_activity(role)),
            (PTHREAD, _) => (EventKind::PthreadCall, CallKind::Pthread, Activity::Synchronization),
            (CUDA | OPENACC | OPENMP_TARGET, _) => (EventKind::CudaCall, CallKind::GpuApi, Activity::Other),
            (HIP, _) => (EventKind::HipCall, CallKind::GpuApi, Activity::Other),
            (OPENCL, _) => (EventKind::OpenclCall, CallKind::GpuApi, Activity::Other),
            (SHMEM, _) => (EventKind::RuntimeCall, CallKind::Runtime, Activity::OneSided),
            (USER | COMPILER | UNKNOWN | NONE | KOKKOS, _) => {
                (EventKind::UserRegion, CallKind::Region, Activity::Useful)
            }
            _ => (EventKind::RuntimeCall, CallKind::Runtime, Activity::Useful),
        }
    }

    fn on_stream(&self) -> (EventKind, CallKind, Activity) {
        let kernel = if self.paradigm == paradigm::HIP { EventKind::HipKernel } else { EventKind::CudaKernel };
        match self.role {
            role::FUNCTION | role::KERNEL => (kernel, CallKind::Kernel, Activity::Useful),
            _ => (EventKind::RuntimeCall, CallKind::Runtime, Activity::Idle),
        }
    }
}

/// The bodies of constructs are regions of their own, with other roles, and are useful.
fn openmp_activity(role: u8) -> Activity {
    use role::*;
    match role {
        TASK_CREATE => Activity::ForkJoin,
        WRAPPER | CRITICAL | ATOMIC | BARRIER | IMPLICIT_BARRIER | FLUSH | ORDERED | TASK_WAIT => {
            Activity::Synchronization
        }
        ARTIFICIAL => Activity::Idle,
        _ => Activity::Useful,
    }
}
