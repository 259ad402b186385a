//! Gains that only a replay can tell.

use poplake_results::structure::Cause;
use rstest::rstest;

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
        meet(&mut run);
    }
    run
}

fn meet(run: &mut Recording) {
    let last_ns = run.ranks.iter().map(|threads| threads[0].now).max().unwrap();
    run.ranks.iter_mut().for_each(|threads| _ = threads[0].call(ALLREDUCE, last_ns, 1000));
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
    // Without the chain, an iteration would take 30 ms in place of 60.
    assert_eq!(gains_ms(program([10.0, 30.0, 10.0, 10.0], true)), [(Cause::Dependences, 30.0)]);
}

/// In each iteration, `act` is given each rank's number and thread, and then all meet.
fn meeting(has_counters: bool, act: impl Fn(usize, usize, &mut Thread)) -> Recording {
    let ranks = (0..4).map(|task| vec![Thread::new(task, 0, has_counters)]).collect();
    let mut run = Recording { ranks, has_devices: false };
    for iteration in 0..ITERATIONS {
        run.ranks.iter_mut().enumerate().for_each(|(rank, threads)| act(iteration, rank, &mut threads[0]));
        meet(&mut run);
    }
    run
}

#[rstest]
fn files_and_flushes_gain_only_where_they_hold_the_run_up(
    #[values((WRITE, Cause::Io), (FLUSH, Cause::Tracer))] (routine, cause): (Routine, Cause),
) {
    // The first rank spends 8 ms on it, after this much work. The others work for 10 ms.
    let after = |work_ms: f64| {
        gains_ms(meeting(false, |_, rank, thread| {
            thread.compute(work(if rank == 0 { work_ms } else { 10.0 }));
            if rank == 0 {
                thread.call(routine, 0, 8 * MS as i64);
            }
        }))
    };
    assert_eq!(after(10.0), [(cause, 8.0)]);
    assert!(after(1.0).iter().all(|(found, _)| *found != cause), "{:?}", after(1.0));
}

#[test]
fn work_that_moves_from_rank_to_rank_gains_what_the_slowest_has_above_the_mean() {
    const TURNS: [usize; ITERATIONS] = [0, 2, 1, 3, 1, 0, 3, 2, 2, 3, 0, 1, 3, 1, 2, 0, 1, 3, 2, 0];
    let run = meeting(true, |iteration, rank, thread| {
        let ns = if TURNS[iteration] == rank { 18.0 } else { 10.0 } * MS;
        thread.compute(Work { ns, instructions: 2.0 * ns, cycles: ns });
    });
    assert_eq!(gains_ms(run), [(Cause::UnevenWork, 6.0)]);
}

#[test]
fn where_instructions_do_not_explain_the_times_it_is_time_that_is_uneven() {
    // Even speed would leave the first rank last, and even instructions would hold up the second.
    let run = meeting(true, |_, rank, thread| {
        let (ms, millions) = [(14.0, 14.0), (14.0, 7.0), (8.0, 8.0), (8.0, 8.0)][rank];
        thread.compute(Work { ns: ms * MS, instructions: millions * 1e6, cycles: ms * MS });
    });
    assert_eq!(gains_ms(run), [(Cause::UnevenWork, 3.0)]);
}

#[test]
fn balancing_evens_each_phase_where_ranks_wait_for_each_other_between_them() {
    const PHASES_MS: [[f64; 2]; 2] = [[30.0, 10.0], [10.0, 18.0]];
    let ranks = (0..2).map(|task| vec![Thread::new(task, 0, false)]).collect();
    let mut run = Recording { ranks, has_devices: false };
    for _ in 0..ITERATIONS {
        let sends = [0, 1].map(|rank| {
            run.ranks[rank][0].compute(work(PHASES_MS[rank][0]));
            run.ranks[rank][0].call(SEND, 0, 1000)
        });
        for (rank, partner) in [(0, 1), (1, 0)] {
            let received = run.ranks[rank][0].call(RECV, sends[partner].1, 1000);
            run.message((partner, sends[partner]), (rank, received), 0);
            run.ranks[rank][0].compute(work(PHASES_MS[rank][1]));
        }
        meet(&mut run);
    }
    // An iteration takes 30 + 18 ms, and would take 20 + 14.
    assert_eq!(gains_ms(run), [(Cause::UnevenWork, 14.0)]);
}
