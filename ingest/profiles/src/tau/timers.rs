//! What TAU's timer names mean.

use super::file::Timer;

/// Parts of the names, in lower case, under which Opari, OMPT and the collector API time waiting and overhead.
const OPENMP_LOSSES: [&str; 11] = [
    "barrier",
    "fork/join",
    "critical enter/exit",
    "ordered enter/exit",
    "taskwait",
    "omp_set_lock",
    "omp_set_nest_lock",
    "openmp_sync_region",
    "openmp_thread_type_ompt_thread_worker",
    "openmp_wait",
    "openmp_idle",
];

pub fn is_mpi(timer: &Timer) -> bool {
    timer.in_group("MPI") || timer.name.starts_with("MPI_") || timer.name.starts_with("MPI Collective Sync")
}

pub fn is_openmp(timer: &Timer) -> bool {
    timer.in_group("OpenMP") || timer.in_group("TAU_OPENMP") || timer.name.starts_with("OpenMP_")
}

/// An OpenMP worker's time outside every other timer is spent waiting for the next parallel region.
pub fn is_useful(timer: &Timer, on_openmp_worker: bool) -> bool {
    let is_openmp_loss = || {
        let construct = split_source(&timer.name).0.to_ascii_lowercase();
        // What follows the first word of an OMPT name is the program's own function.
        let construct =
            if construct.starts_with("openmp_") { construct.split(' ').next().unwrap_or("") } else { &construct };
        OPENMP_LOSSES.iter().any(|loss| construct.contains(loss))
    };
    let is_lost = is_mpi(timer)
        || timer.name.starts_with("pthread_")
        || (on_openmp_worker && timer.is_root())
        || (is_openmp(timer) && is_openmp_loss());
    !is_lost
}

/// The name to show, and the source as `file:first-last`. Constructs have no name but their place, so they keep it.
pub fn name_and_source(timer: &Timer) -> (String, Option<String>) {
    let (bare, source) = split_source(&timer.name);
    match &source {
        Some(source) if is_openmp(timer) || bare.starts_with("Loop:") => {
            (format!("{bare} at {source}"), Some(source.clone()))
        }
        _ => (bare.to_owned(), source),
    }
}

fn split_source(name: &str) -> (&str, Option<String>) {
    let lines = |positions: &str, separator: &str| {
        let line = |position: &str| {
            position.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).map(str::to_owned)
        };
        positions.split(separator).filter_map(line).collect::<Vec<_>>().join("-")
    };
    let parts = |opening, middle, separator| {
        let (bare, place) = name.strip_suffix(']')?.rsplit_once(opening)?;
        let (file, positions) = place.rsplit_once(middle)?;
        Some((bare.trim_end(), Some(format!("{file}:{}", lines(positions, separator)))))
    };
    parts("[{", "} {", "-").or_else(|| parts("[OpenMP location: file:", " <", ",")).unwrap_or((name, None))
}
