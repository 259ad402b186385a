//! How often a planted cause is found, and its gain right.

use poplake_results::structure::Cause::{self, *};
use poplake_results::structure::{Finding, Structure};
use poplake_structure::series::{Comparison, track};
use rstest::rstest;

use crate::in_memory::{analyse, replay_growth};
use crate::program::Model::{self, *};
use crate::program::{Plant, Program};

const SIZES: [f64; 4] = [0.15, 0.3, 0.6, 1.2];
/// The second cause has this fraction of the first one's size.
const SECOND: f64 = 0.3;
const ALL_MODELS: &[Model] = &[Mpi, MpiWithoutCollectives, Openmp, Hybrid, Gpu];
const HOST_MODELS: &[Model] = &[Mpi, MpiWithoutCollectives, Openmp, Hybrid];

/// Each cause, with the models that can have it.
pub const CAUSES: [(Cause, &[Model]); 16] = [
    (StartUp, ALL_MODELS),
    (Untraced, HOST_MODELS),
    (Tracer, &[Mpi, Openmp, Hybrid]),
    (SerialCode, &[Mpi, Openmp, Hybrid]),
    (UnevenWork, HOST_MODELS),
    (UnevenSpeed, HOST_MODELS),
    (Noise, HOST_MODELS),
    (Dependences, &[Mpi, Hybrid]),
    (Network, &[Mpi, MpiWithoutCollectives, Hybrid]),
    (Io, HOST_MODELS),
    (ThreadingOverhead, &[Openmp, Hybrid]),
    (MoreInstructions, HOST_MODELS),
    (LowerIpc, HOST_MODELS),
    (LowerFrequency, HOST_MODELS),
    (HostBound, &[Gpu]),
    (DeviceTransfers, &[Gpu]),
];

fn needs_reference(cause: Cause) -> bool {
    matches!(cause, MoreInstructions | LowerIpc | LowerFrequency)
}

fn healthy(model: Model, seed: u64) -> Program {
    let mut random = fastrand::Rng::with_seed(seed);
    let (ranks, threads) = match model {
        Mpi | MpiWithoutCollectives => (4 << random.usize(..4), 1),
        Openmp => (1, 4 << random.usize(..3)),
        Hybrid => (2 << random.usize(..2), 2 << random.usize(..2)),
        Gpu => (1 << random.usize(..2), 2),
    };
    let (iterations, jitter) = (random.usize(12..40), 0.01 + 0.03 * random.f64());
    let has_counters = model != Gpu && random.usize(..4) > 0;
    Program { model, ranks, threads, iterations, has_counters, jitter, load: 1.0, plants: Vec::new(), seed }
}

/// Three cases in four have a second, smaller cause.
pub fn planted(index: usize, case: usize) -> Program {
    let (cause, models) = CAUSES[index];
    let seed = (1000 * index + case) as u64;
    let mut random = fastrand::Rng::with_seed(!seed);
    let mut program = healthy(models[random.usize(..models.len())], seed);
    let size = SIZES[case % SIZES.len()];
    let others = CAUSES.iter().filter(|(other, models)| *other != cause && models.contains(&program.model));
    // A start-up of over a quarter of the run would rightly come first.
    let others: Vec<Cause> = others.map(|(other, _)| *other).filter(|other| *other != StartUp || size < 1.0).collect();
    let second = random.choice(others).filter(|_| random.usize(..4) > 0).map(|other| (other, SECOND * size));
    let plant = |(cause, size)| Plant { cause, size, is_removed: false };
    program.plants = [(cause, size)].into_iter().chain(second).map(plant).collect();
    program.has_counters |=
        program.plants.iter().any(|plant| plant.cause == UnevenSpeed || needs_reference(plant.cause));
    program
}

fn structure(program: &Program) -> Structure {
    let folder = tempfile::tempdir().unwrap();
    analyse(&program.run().write(folder.path())).structure
}

/// Where a cause needs one, the reference is the healthy program on half the threads.
fn findings(program: &Program) -> (Structure, Vec<Finding>) {
    let folder = tempfile::tempdir().unwrap();
    let path = program.run().write(folder.path());
    let mut own = analyse(&path).structure;
    if program.plants.iter().any(|plant| needs_reference(plant.cause)) {
        let (ranks, threads) =
            if program.ranks > 2 { (program.ranks / 2, program.threads) } else { (program.ranks, program.threads / 2) };
        let mut reference = structure(&Program { ranks, threads, load: 2.0, plants: Vec::new(), ..program.clone() });
        track([&mut reference, &mut own]);
        let speed_ups = Comparison::new(&reference, &own, 1.0).unwrap().apply(&mut own);
        replay_growth(&path, &mut own, speed_ups);
    }
    let ranked = poplake_structure::ranked(own.findings.clone());
    (own, ranked)
}

#[derive(Default)]
struct Score {
    first_is_right: usize,
    gain_is_close: usize,
    count_is_right: usize,
}

fn score(index: usize, cases: usize) -> Score {
    let mut score = Score::default();
    for program in (0..cases).map(|case| planted(index, case)) {
        let mut mended = program.clone();
        mended.plants[0].is_removed = true;
        let saved_ns = (program.run().length_ns() - mended.run().length_ns()) as f64;
        let (structure, findings) = findings(&program);
        let first = findings.first().filter(|first| first.cause == CAUSES[index].0);
        let is_close = first.is_some_and(|first| (first.gain_ns / saved_ns - 1.0).abs() <= 0.1);
        let is_counted = structure.passes() as usize == program.iterations;
        if !is_close || !is_counted {
            let found: Vec<_> =
                findings.iter().map(|found| (found.cause, (100.0 * found.gain_ns / saved_ns).round())).collect();
            println!("missed: {} iterations, {found:?} in % of the saving, for {program:?}", structure.passes());
        }
        score.first_is_right += usize::from(first.is_some());
        score.gain_is_close += usize::from(is_close);
        score.count_is_right += usize::from(is_counted);
    }
    score
}

fn false_alarms(cases: usize) -> Vec<(Program, Vec<Finding>)> {
    let programs = (0..cases).map(|case| healthy(ALL_MODELS[case % ALL_MODELS.len()], case as u64));
    let with_findings = programs.map(|program| (program.clone(), findings(&program).1));
    with_findings.filter(|(_, findings)| !findings.is_empty()).collect()
}

#[rstest]
fn the_thread_at_fault_is_named(
    #[values(UnevenWork, UnevenSpeed)] cause: Cause,
    #[values(Mpi, Openmp, Hybrid)] model: Model,
) {
    let plants = vec![Plant { cause, size: 0.4, is_removed: false }];
    let program = Program { plants, has_counters: true, ..healthy(model, 6) };
    let (rank, thread) = program.victim(cause);
    let (structure, findings) = findings(&program);
    let location = &findings[0].location;
    assert_eq!(location.ranks, Vec::from_iter((program.ranks > 1).then_some(rank as u32)));
    assert_eq!(location.threads, Vec::from_iter((program.threads > 1).then_some(thread as u32)));
    assert_eq!(location.phase.as_ref(), Some(&structure.phases[0].name));
}

/// With `--nocapture`, this prints the rates of `doc/findings.md`.
#[test]
fn planted_causes_come_first_with_their_gain_and_healthy_runs_have_no_findings() {
    const CASES: usize = 40;
    let scores: Vec<Score> = (0..CAUSES.len()).map(|index| score(index, CASES)).collect();
    for ((cause, _), score) in CAUSES.iter().zip(&scores) {
        println!(
            "| `{}` | {} | {} | {} |",
            cause.key(),
            score.first_is_right,
            score.gain_is_close,
            score.count_is_right
        );
    }
    let rate = |of: fn(&Score) -> usize| scores.iter().map(of).sum::<usize>() as f64 / (CASES * CAUSES.len()) as f64;
    let rates =
        [rate(|score| score.first_is_right), rate(|score| score.gain_is_close), rate(|score| score.count_is_right)];
    let alarms = false_alarms(200);
    println!("rates: {rates:?}; false alarms: {} of 200 {alarms:?}", alarms.len());
    assert!(rates.iter().all(|rate| *rate >= 0.95) && alarms.is_empty());
}
