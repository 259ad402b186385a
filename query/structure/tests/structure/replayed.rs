//! Gains that only a replay can tell.

use poplake_results::structure::Cause;

use crate::in_memory::analyse;
use crate::recording::*;

const ITERATIONS: usize = 20;
const MS: f64 = 1e6;

/// Four ranks work for these times in each iteration and then meet. In a chain, each needs the result of the one before.
fn program(works_ms: [f64; 4], is_chain: bool) -> Recording {
    let ranks = (0..works_ms.len()).map(|task| vec![Thread::new(task, 0, false)]).collect();
    let mut run = Recording { ranks, has_devices: false };
    for _ in 0..ITERATIONS {
        let mut sent = None;
        for (rank, work_ms) in works_ms.into_iter().enumerate() {
            run.ranks[rank][0].compute(work(0.01));
            if let Some(sent @ (_, ready_ns)) = sent.take() {
                let received = run.ranks[rank][0].call(RECV, ready_ns, 1000);
                run.message((rank - 1, sent), (rank, received), 0);
            }
            run.ranks[rank][0].compute(work(work_ms));
            sent = (is_chain && rank + 1 < works_ms.len()).then(|| run.ranks[rank][0].call(SEND, 0, 1000));
        }
        let last_ns = run.ranks.iter().map(|threads| threads[0].now).max().unwrap();
        run.ranks.iter_mut().for_each(|threads| _ = threads[0].call(ALLREDUCE, last_ns, 1000));
    }
    run
}

fn work(ms: f64) -> Work {
    Work { ns: ms * MS, instructions: 0.0, cycles: 0.0 }
}

/// For each cause that is reported, the milliseconds that it costs an iteration.
fn gains_ms(run: Recording) -> Vec<(Cause, f64)> {
    let folder = tempfile::tempdir().unwrap();
    let structure = analyse(&run.write(folder.path())).structure;
    let passes = f64::from(structure.passes());
    let findings = poplake_structure::ranked(structure.findings);
    findings.iter().map(|finding| (finding.cause, (finding.gain_ns / passes / MS).round())).collect()
}

#[test]
fn balancing_gains_what_the_slowest_rank_has_above_the_mean() {
    assert_eq!(gains_ms(program([10.0, 30.0, 10.0, 10.0], false)), [(Cause::UnevenWork, 15.0)]);
}

#[test]
fn balancing_the_links_of_a_chain_gains_nothing() {
    assert_eq!(gains_ms(program([10.0, 30.0, 10.0, 10.0], true)), [(Cause::Dependences, 45.0)]);
}
