use poplake_model::CallKind;
use poplake_results::structure::NoLoop;
use rstest::rstest;

use super::choice;
use super::sequence::{Sequence, Symbol};
use crate::callers::Lines;
use crate::names::Names;
use crate::span::Span;

/// A letter is a call of 1 ns, of which `A` and `B` are collectives. A dot is 10 ns of computation.
fn edges(program: &str) -> Result<Vec<i64>, NoLoop> {
    let (mut names, mut sequence, mut now) = (Names::default(), Sequence::new(&Default::default()), 0);
    for letter in program.chars() {
        let name = match letter {
            '.' => {
                now += 10;
                continue;
            }
            'A' => "MPI_Allreduce".to_owned(),
            'B' => "MPI_Barrier".to_owned(),
            _ => letter.to_string(),
        };
        let symbol = Symbol { callee: names.callee(&name), lines: Lines::default(), kind: CallKind::Mpi };
        sequence.push(symbol, Span::new(now, now + 1));
        now += 1;
    }
    choice::main_loop(&sequence, Span::new(0, now)).map(|found| found.edges.times_ns)
}

fn looped(before: &str, body: &str, times: usize, after: &str) -> String {
    format!("{before}{}{after}", body.repeat(times))
}

#[rstest]
#[case::plain(looped("i", "rrss.w.A", 20, "f"), 20)]
#[case::one_call(looped("i", ".A", 12, "f"), 12)]
#[case::barrier_before_one_call(looped("iB", ".B", 12, "f"), 12)]
#[case::two_unlike_uses_of_one_call(looped("i", ".A...A", 12, "f"), 12)]
#[case::first_pass_lacks_the_collective(looped("iBrs.wrs.w", "Ars.wrs.w", 9, "f"), 10)]
#[case::marker_also_in_the_set_up(looped("iA.........x.A..........", "rs.wA", 10, "......Af"), 10)]
#[case::every_fifth_step_does_more(looped("i", &looped("", "rs.wA", 5, "g.."), 6, "f"), 30)]
#[case::three_directions(looped("i", "rs.wrs.wrs.wA", 10, "f"), 10)]
#[case::inner_loop_of_changing_length(looped("i", "x.yrwrw.zx.yrwrwrwrwrw.zx.yrw.z", 3, "f"), 9)]
#[case::begins_in_mid_loop(looped("wA", "rs...wA", 10, "rs"), 10)]
#[case::loop_in_the_set_up(looped(&looped("i", "bc", 50, "."), "rs...wA", 10, "f"), 10)]
#[case::two_rich_passes(looped("i", "a.b.c.d.e", 2, "f"), 2)]
fn iterations_are_counted(#[case] program: String, #[case] iterations: usize) {
    assert_eq!(edges(&program).map(|edges| edges.len() - 1), Ok(iterations));
}

#[test]
fn a_start_up_without_calls_is_not_part_of_the_first_iteration() {
    assert_eq!(edges(&looped("i..........", ".sA", 4, ".....f")), Ok(vec![101, 113, 125, 137, 149]));
}

#[test]
fn computation_after_the_last_call_belongs_to_the_loop_if_it_ends_every_iteration() {
    assert_eq!(edges(&looped("i", "rw.", 4, "f")), Ok(vec![1, 13, 25, 37, 49]));
}

#[rstest]
#[case::nothing_twice("i.a.b..c.f", NoLoop::NothingRepeats)]
#[case::a_few_barriers("i.B......B..B.........f", NoLoop::NothingRepeats)]
#[case::only_in_the_set_up(&looped("i", "b", 40, &".".repeat(100)), NoLoop::OnlyMinorLoops)]
#[case::no_calls("...", NoLoop::NoCalls)]
fn no_loop_is_invented(#[case] program: &str, #[case] reason: NoLoop) {
    assert_eq!(edges(program), Err(reason));
}

#[test]
fn random_calls_are_no_loop() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut program = |letters: u8, calls: usize| -> String {
        let call = |_| format!("{}{}", ".".repeat(random.usize(..6)), char::from(b'a' + random.u8(..letters)));
        (0..calls).map(call).collect()
    };
    let shapes = (3..20).flat_map(|letters| [60, 200, 1000].map(|calls| (letters, calls)));
    let invented: Vec<_> =
        shapes.map(|(letters, calls)| program(letters, calls)).filter(|p| edges(p).is_ok()).collect();
    assert_eq!(invented, [""; 0]);
}

#[test]
fn a_loop_too_long_to_be_kept_is_not_said_to_be_missing() {
    let (mut names, mut sequence) = (Names::default(), Sequence::new(&Default::default()));
    let symbol = Symbol { callee: names.callee("MPI_Allreduce"), lines: Lines::default(), kind: CallKind::Mpi };
    (0..2_200_000).for_each(|step| sequence.push(symbol, Span::new(10 * step, 10 * step + 1)));
    let reader = super::Reader { sequences: [(0, sequence)].into_iter().collect(), ..Default::default() };
    assert_eq!(reader.find(0, &Default::default(), &names).err(), Some(NoLoop::TooManyCalls));
}
