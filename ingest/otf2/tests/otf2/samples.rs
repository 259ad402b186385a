//! The recorded archives. Their metrics are checked where the SQL runs, in the integration tests.

use std::collections::BTreeSet;

use poplake_model::{ABSENT, CallKind, EventKind, ReadOptions};
use rstest::rstest;

use crate::support::{copy_of, read, sample, samples};

#[test]
fn the_tables_hold_what_otf2_print_counts() {
    let counts = std::fs::read_to_string(samples().join("counts.csv")).unwrap();
    for expected in counts.lines().skip(1) {
        let anchor = expected.split(',').next().unwrap();
        let read = read(&samples().join(anchor), &ReadOptions::default()).unwrap();
        let calls = || read.rows.calls.iter();
        let entries = calls().filter(|call| !matches!(call.site.kind, CallKind::Flush | CallKind::Transfer)).count();
        let collectives = calls().filter(|call| call.row.communicator != ABSENT).count();
        assert_eq!(format!("{anchor},{entries},{},{collectives}", read.rows.messages.len()), expected);
        read.assert_intervals_tile_the_run();
    }
}

#[rstest]
#[case("stencil_4", "MPI", "")]
#[case("matching_3", "MPI", "")]
#[case("chunks_2", "MPI", "")]
#[case("built_version3", "MPI", "")]
#[case("hybrid_2x2", "MPI+OpenMP", "")]
#[case("openmp_4", "OpenMP", "")]
#[case("regions_3", "MPI", "recording_off 3")]
#[case(
    "eztrace_subcomm_6",
    "MPI",
    "duplicated_communicator 6, entry_without_exit 5, exit_without_entry 5, mpi_by_name 1, unaligned_clocks 1"
)]
#[case(
    "eztrace_stencil_4",
    "MPI",
    "entry_without_exit 3, exit_without_entry 3, incomplete_receive 160, mpi_by_name 1, \
     no_such_rank 40, unaligned_clocks 1, unmatched_send 120"
)]
fn a_run_has_its_folders_name_its_model_and_its_tracers_peculiarities(
    #[case] name: &str,
    #[case] model: &str,
    #[case] diagnostics: &str,
) {
    let read = sample(name);
    assert_eq!((read.run.name.as_str(), read.run.facts.model().as_str()), (name, model));
    assert_eq!(read.diagnostics(), diagnostics);
}

#[test]
fn byte_order_and_tick_length_change_no_row() {
    let (little, big) = (sample("built_irecv"), sample("built_big_endian"));
    assert_eq!(little.messages(), ["0>1 65536B 100-600 350-1100"]);
    assert_eq!(big.messages(), little.messages());
    assert_eq!([big.activities(0), big.activities(1)], [little.activities(0), little.activities(1)]);
}

#[test]
fn matched_probes_inter_communicators_and_clock_offsets_give_the_times_that_were_written() {
    let expected = ["0>1 10B 800-850 600-1000", "1>2 10B 1200-1500 1210-1300", "2>0 10B 1400-1500 950-1500"];
    assert_eq!(sample("built_version3").messages(), expected);
}

#[test]
fn a_non_blocking_collective_is_described_where_it_starts() {
    let calls = sample("built_version3").rows.calls;
    let described = calls.iter().filter(|call| call.row.communicator != ABSENT);
    assert_eq!(described.map(|call| call.name.as_str()).collect::<Vec<_>>(), ["MPI_Ibarrier"; 3]);
}

#[test]
fn every_collective_is_on_a_communicator_of_its_task() {
    let read = sample("subcomm_6");
    let members: BTreeSet<_> = read.run.communicators.iter().map(|member| (member.communicator, member.task)).collect();
    for call in read.rows.calls.iter().filter(|call| call.row.communicator != ABSENT) {
        assert!(members.contains(&(call.row.communicator, call.row.thread + 1)), "{call:?}");
    }
}

#[test]
fn io_calls_have_their_files_and_sizes() {
    let calls = sample("io_4").rows.io_calls;
    let first = |name: &str| {
        let call = calls.iter().find(|call| call.name == name && call.task == 1).unwrap();
        (call.api, call.file.as_deref().unwrap(), call.bytes, call.position)
    };
    assert_eq!(first("MPI_File_write_at_all"), ("mpi", "/tmp/run/data.bin", Some(262_144), None));
    assert_eq!(first("write"), ("posix", "/tmp/run/log.bin", Some(262_144), Some(0)));
}

#[test]
fn regions_have_their_source_lines() {
    let read = sample("hybrid_2x2");
    let call = read.rows.calls.iter().find(|call| call.name == "!$omp for @threads.c:23").unwrap();
    let mut lines = read.run.event_labels.iter().filter(|label| label.event_type == EventKind::UserRegionLine.id());
    assert_eq!(lines.find(|label| label.value == Some(call.site.value)).unwrap().label, "23 (threads.c)");
}

#[test]
fn identity_is_content_whatever_the_folders_or_workers() {
    let original = sample("stencil_4");
    let copy = copy_of("stencil_4");
    for file in copy.path().join("traces").read_dir().unwrap().map(Result::unwrap) {
        std::fs::rename(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    std::fs::remove_dir(copy.path().join("traces")).unwrap();
    let one_worker = ReadOptions { memory_limit: Some(1), ..ReadOptions::default() };
    let flat = read(&copy.path().join("traces.otf2"), &one_worker).unwrap();
    assert_eq!(flat.run.content_hash, original.run.content_hash);
    assert_eq!(flat.messages(), original.messages());
    assert_ne!(sample("stencil_2").run.content_hash, original.run.content_hash);
}
