//! The names of threads, in the ranks that findings and tables use.

use std::borrow::Cow;

use poplake_results::RunSummary;

/// `rank 2` or `rank 2.1` for Paraver's `THREAD 1.3.1` or `THREAD 1.3.2`, also within `A to B`. Other labels stay.
pub fn thread_name<'a>(run: &RunSummary, label: &'a str) -> Cow<'a, str> {
    let numbers = |label: &str| {
        let (task, thread) = label.strip_prefix("THREAD 1.")?.split_once('.')?;
        let [rank, thread] = [task, thread].map(|number| number.parse::<u32>().ok()?.checked_sub(1));
        if run.threads > 1 { Some(format!("{}.{}", rank?, thread?)) } else { Some(rank?.to_string()) }
    };
    let renamed = match label.split_once(" to ") {
        Some((first, last)) => numbers(first).zip(numbers(last)).map(|(first, last)| format!("ranks {first}-{last}")),
        None => numbers(label).map(|numbers| format!("rank {numbers}")),
    };
    renamed.filter(|_| run.model.contains("MPI")).map_or(label.into(), Cow::Owned)
}

/// The name of a thread of a task, both counted from 1.
pub fn numbered_thread(run: &RunSummary, task: u32, thread: u32) -> String {
    let [rank, thread] = [task, thread].map(|number| number.saturating_sub(1));
    match (run.model.contains("MPI"), run.ranks > 1) {
        (true, _) if run.processes > run.ranks => format!("rank {rank}.{thread}"),
        (true, _) => format!("rank {rank}"),
        (false, true) => format!("thread {rank}.{thread}"),
        (false, false) => format!("thread {thread}"),
    }
}

/// A sentence that explains [`thread_name`], where it needs one.
pub fn naming_note(run: &RunSummary) -> &'static str {
    if run.threads > 1 && run.model.contains("MPI") { " Rank 1.0 is the first thread of rank 1." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mpi_threads_become_ranks() {
        let cases = [
            ("MPI", 1, "THREAD 1.3.1", "rank 2"),
            ("MPI", 1, "THREAD 1.1.1 to THREAD 1.8.1", "ranks 0-7"),
            ("MPI+OpenMP", 2, "THREAD 1.3.2", "rank 2.1"),
            ("MPI+CUDA", 1, "CUDA-D0.S7", "CUDA-D0.S7"),
            ("MPI", 1, "THREAD 1.0.1", "THREAD 1.0.1"),
            ("OpenMP", 4, "THREAD 1.1.2", "THREAD 1.1.2"),
        ];
        for (model, threads, label, name) in cases {
            assert_eq!(thread_name(&RunSummary { model: model.into(), threads, ..RunSummary::default() }, label), name);
        }
    }
}
