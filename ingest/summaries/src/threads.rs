//! These formats give only counts, so the threads are spread evenly over the ranks.

use std::path::Path;

use poplake_model::{Error, Facts, MAX_THREADS, Result, Role, Run, Thread, max_time_ns};

pub fn add(path: &Path, runs: &mut [Run]) -> Result<()> {
    let count: u64 = runs.iter().map(|run| u64::from(run.facts.processes().max(run.facts.ranks))).sum();
    if count > MAX_THREADS as u64 {
        return Err(Error::input(path, format!("{count} threads are more than the limit of {MAX_THREADS}")));
    }
    for run in runs {
        let limit_ns = max_time_ns(run.facts.processes() as usize);
        if run.facts.duration_ns > limit_ns {
            return Err(Error::input(path, format!("the runtime is above the limit of {limit_ns} ns")));
        }
        run.threads = (1..=run.facts.ranks).flat_map(|task| threads_of(task, &run.facts)).collect();
    }
    Ok(())
}

fn threads_of(task: u32, facts: &Facts) -> impl Iterator<Item = Thread> {
    let share = |count: u32| count / facts.ranks + u32::from(task <= count % facts.ranks);
    let hosts = share(facts.host_threads);
    (1..=hosts + share(facts.streams)).map(move |number| Thread {
        role: if number <= hosts { Role::Host } else { Role::Stream },
        ..Thread::host(task, number, format!("THREAD 1.{task}.{number}"))
    })
}
