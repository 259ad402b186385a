//! The part of each run that was measured, in words.

use poplake_results::{Focus, Iterations};

use crate::number::duration;

/// Such as `region solve from 2.00 ms`; `None` for whole runs.
pub fn focus_words(focus: &Focus) -> Option<String> {
    let parts = [
        focus.iterations.map(iteration_words),
        focus.region.as_ref().map(|region| format!("region {region}")),
        focus.mpi_phase.then(|| "between MPI_Init and MPI_Finalize".to_owned()),
        focus.from_ns.map(|from| format!("from {}", duration(from as f64))),
        focus.to_ns.map(|to| format!("to {}", duration(to as f64))),
        focus.whole_trace.then(|| "the whole trace".to_owned()),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn iteration_words(Iterations { first, last }: Iterations) -> String {
    match last {
        None if first == 1 => "all iterations".to_owned(),
        None => format!("iterations {first} to the last"),
        Some(last) if last == first => format!("iteration {first}"),
        Some(last) => format!("iterations {first} to {last}"),
    }
}
