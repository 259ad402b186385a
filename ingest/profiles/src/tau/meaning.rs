//! What a thread does in a timer or a sampled function, by its name.

use super::profile::Profile;
use super::timer::{Sample, Timer, split_source};

/// Parts of the names, in lower case, under which Opari, OMPT and the collector API time waiting and overhead.
const OPENMP_LOSSES: [&str; 17] = [
    "barrier",
    "fork/join",
    "critical enter/exit",
    "ordered enter/exit",
    "taskwait",
    "omp_set_lock",
    "omp_set_nest_lock",
    "openmp_sync_region",
    "openmp_thread_type_ompt_thread_worker",
    "openmp_idle",
    // As in OpenMP_Mutex_Waiting_Lock, OpenMP_LOCK_WAIT and OpenMP_WAIT_TASKGROUP.
    "_wait",
    "openmp_create_task",
    "openmp_schedule_task",
    "openmp_steal_task",
    "openmp_suspend_task",
    "openmp_finish_task",
    "openmp_overhead",
];

/// How the functions of other communication libraries begin.
const COMMUNICATION: [&str; 6] = ["shmem_", "gasnet_", "ARMCI_", "upcr_", "gaspi_", "nccl"];
/// How the functions of GPU runtimes begin; a capital follows.
const GPU_APIS: [&str; 5] = ["cuda", "cu", "hip", "cl", "ze"];
/// Parts of the names of those that wait for a device.
const GPU_WAITS: [&str; 5] = ["Synchronize", "Memcpy", "Finish", "WaitForEvents", "EnqueueRead"];
/// The threads that MPI libraries start for themselves, by their functions.
const HELPER_THREADS: [&str; 5] =
    ["progress_engine", "ucs_async_thread_func", "async_thread", "listen_thread", "ips_ptl_pollintr"];

/// What a sample may show a thread waiting in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtime {
    Mpi,
    OpenMp,
    Pthreads,
}

/// Each runtime with how its functions begin, and with parts of the paths of its libraries and sources.
const SAMPLED_RUNTIMES: [(Runtime, &[&str], &[&str]); 3] = [
    (
        Runtime::Mpi,
        &["MPI_", "PMPI_", "pmpi_", "MPID", "MPIR_", "MPIC_", "ompi_", "opal_", "mca_", "ucp_", "uct_", "psm2_"],
        &["libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal", "libucp", "libuct", "libfabric", "libpsm"],
    ),
    (Runtime::OpenMp, &["gomp_", "GOMP_", "__kmp", "kmp_"], &["libgomp", "libomp.", "libiomp", "libnvomp", "/kmp_"]),
    (Runtime::Pthreads, &["pthread_", "__pthread_", "__lll_lock_wait", "futex_", "__futex_", "sched_yield"], &[]),
];

pub fn is_mpi(timer: &Timer) -> bool {
    timer.in_group("MPI") || timer.name.starts_with("MPI_") || timer.name.starts_with("MPI Collective Sync")
}

pub fn is_mpi_io(timer: &Timer) -> bool {
    timer.name.starts_with("MPI_File_")
}

pub fn is_posix_io(timer: &Timer) -> bool {
    timer.in_group("TAU_IO")
}

/// A throttled timer has lost its group, so the name must tell too.
pub fn is_openmp(timer: &Timer) -> bool {
    timer.in_group("OpenMP")
        || timer.in_group("TAU_OPENMP")
        || timer.name.starts_with("OpenMP_")
        || timer.name.contains("[OpenMP")
}

pub fn is_pthread_call(timer: &Timer) -> bool {
    timer.name.starts_with("pthread_")
}

pub fn is_other_communication(timer: &Timer) -> bool {
    COMMUNICATION.iter().any(|prefix| function(&timer.name).starts_with(prefix))
}

/// The thread communicates, waits, or is managed by a runtime.
pub fn is_loss(timer: &Timer) -> bool {
    is_mpi(timer)
        || is_pthread_call(timer)
        || is_other_communication(timer)
        || is_openmp_loss(timer)
        || is_gpu_wait(function(&timer.name))
}

/// Whether the thread runs nothing but an MPI library's background work.
pub fn is_helper_thread(profile: &Profile) -> bool {
    let is_body = |timer: &Timer| {
        let body = timer.name.strip_prefix("[PTHREAD]").map(function);
        body.is_some_and(|body| HELPER_THREADS.contains(&body))
    };
    profile.timers.iter().any(is_body)
}

pub fn runtime_of(sample: &Sample) -> Option<Runtime> {
    let is_inside = |prefixes: &[&str], paths: &[&str]| {
        prefixes.iter().any(|prefix| sample.place.starts_with(prefix))
            || paths.iter().any(|path| sample.place.contains(path))
    };
    SAMPLED_RUNTIMES.iter().find(|(_, prefixes, paths)| is_inside(prefixes, paths)).map(|(runtime, ..)| *runtime)
}

/// The function's own name in a signature such as `void shmem_barrier_all(void) C`.
pub fn function(name: &str) -> &str {
    let head = name.split(['(', '[']).next().unwrap_or(name);
    head.split_whitespace().last().unwrap_or(name).trim_start_matches('*')
}

/// The name to show, and the source as `file:first-last`. Constructs have no name but their place, so they keep it.
pub fn name_and_source(timer: &Timer) -> (String, Option<String>) {
    let (bare, source) = split_source(&timer.name);
    let is_construct = is_openmp(timer) || bare.starts_with("Loop:");
    match source {
        Some(source) if is_construct => (format!("{bare} at {source}"), Some(source)),
        source => (bare.to_owned(), source),
    }
}

fn is_openmp_loss(timer: &Timer) -> bool {
    if !is_openmp(timer) {
        return false;
    }
    let name = timer.name.to_ascii_lowercase();
    // What follows the first word of an OMPT name is the program's own function, and what is in brackets its file.
    let end_of_construct: &[char] = if name.starts_with("openmp_") { &[' ', ':'] } else { &['['] };
    let construct = name.split(end_of_construct).next().unwrap_or_default();
    OPENMP_LOSSES.iter().any(|loss| construct.contains(loss))
}

fn is_gpu_wait(function: &str) -> bool {
    let mut verbs = GPU_APIS.iter().filter_map(|api| function.strip_prefix(api));
    verbs.any(|verb| verb.starts_with(char::is_uppercase) && GPU_WAITS.iter().any(|wait| verb.contains(wait)))
}
