//! Damaged archives get a message that names the file and the cause.

use std::path::Path;

use poplake_model::{ReadOptions, Reader};
use poplake_otf2::Otf2;
use rstest::rstest;

use crate::support::{Read, copy_of, read, sample};

fn edit(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = std::fs::read(file).unwrap();
    change(&mut bytes);
    std::fs::write(file, bytes).unwrap();
}

fn assert_refused(input: &Path, expected: &str) {
    assert!(Otf2.recognises(input));
    let error = read(input, &ReadOptions::default()).err().unwrap().to_string();
    assert!(error.contains(expected), "{error}");
}

fn read_partly(folder: &Path) -> Read {
    let options = ReadOptions { allow_partial: true, ..ReadOptions::default() };
    let read = read(&folder.join("traces.otf2"), &options).unwrap();
    read.assert_intervals_tile_the_run();
    read
}

#[rstest]
#[case(2, b'X', "the file does not begin like an OTF2 anchor file")]
#[case(8, 3, "the archive has trace format version 3")]
#[case(9, 0, "the archive was written by OTF2 version 0.3")]
#[case(14, 0, "the anchor file is damaged: it gives a chunk size of 0 bytes")]
#[case(28, 2, "the archive is stored in SIONlib containers")]
#[case(28, 3, "the archive was written without data")]
#[case(29, 2, "the archive is compressed with zlib")]
fn an_anchor_of_another_sort_is_refused(#[case] position: usize, #[case] byte: u8, #[case] cause: &str) {
    let copy = copy_of("stencil_2");
    let anchor = copy.path().join("traces.otf2");
    edit(&anchor, |bytes| bytes[position] = byte);
    assert_refused(&anchor, &format!("traces.otf2: {cause}"));
}

#[rstest]
#[case("traces.otf2", 20, "the anchor file is cut off")]
#[case("traces.otf2", 0, "the file is empty")]
#[case("traces.def", 1000, "the file is cut off")]
#[case("traces/1.def", 30, "the file is cut off")]
#[case("traces/1.evt", 0, "the file is cut off")]
#[case("traces/1.evt", 1000, "the file is cut off (it stops after 1000 bytes, without its end mark); --allow-partial")]
fn a_cut_off_file_is_named(#[case] file: &str, #[case] length: usize, #[case] cause: &str) {
    let copy = copy_of("stencil_2");
    edit(&copy.path().join(file), |bytes| bytes.truncate(length));
    assert_refused(&copy.path().join("traces.otf2"), &format!("{file}: {cause}"));
}

#[rstest]
#[case("traces.def", "traces.otf2", "traces.def: the archive's file of definitions is missing")]
#[case("traces/1.evt", "traces.otf2", "traces/1.evt: the event file is missing")]
#[case("traces.otf2", "traces.def", "traces.def: the OTF2 anchor file that belongs with these definitions is missing")]
fn a_missing_file_is_named(#[case] file: &str, #[case] input: &str, #[case] message: &str) {
    let copy = copy_of("stencil_2");
    std::fs::remove_file(copy.path().join(file)).unwrap();
    assert_refused(&copy.path().join(input), message);
}

#[test]
fn a_profile_is_explained_only_where_there_is_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let profile = folder.path().join("profile.cubex");
    std::fs::write(&profile, "").unwrap();
    assert_refused(&profile, "profile.cubex: this is a Score-P profile");
    assert_refused(folder.path(), "SCOREP_ENABLE_TRACING=true");
    std::fs::write(folder.path().join("traces.otf2"), "").unwrap();
    assert!(!Otf2.recognises(&profile) && !Otf2.recognises(folder.path()));
}

#[rstest]
#[case::at_a_chunks_end(1 << 20)]
#[case::in_a_chunks_header((1 << 20) + 10)]
#[case::after_a_chunks_header((1 << 20) + 18)]
fn a_cut_off_file_is_read_as_far_as_it_goes_on_request(#[case] length: usize) {
    let copy = copy_of("chunks_2");
    let events = copy.path().join("traces/0.evt");
    let first_chunks_events = u64::from_le_bytes(std::fs::read(&events).unwrap()[10..18].try_into().unwrap());
    edit(&events, |bytes| bytes.truncate(length));
    assert_refused(&copy.path().join("traces.otf2"), "0.evt: the file is cut off");
    let read = read_partly(copy.path());
    assert!(read.run.facts.partial && read.diagnostics().starts_with("cut_off 1"));
    // Nearly all its events are entries and exits.
    let calls = read.rows.calls.iter().filter(|call| call.row.thread == 0).count() as u64;
    assert!((first_chunks_events * 49 / 100..=first_chunks_events / 2).contains(&calls));
}

#[test]
fn a_missing_event_file_is_left_out_on_request() {
    let copy = copy_of("stencil_2");
    std::fs::remove_file(copy.path().join("traces/1.evt")).unwrap();
    let read = read_partly(copy.path());
    assert_eq!(read.diagnostics(), "missing_file 1, unmatched_receive 20, unmatched_send 20");
    assert!(read.run.facts.partial);
}

#[test]
fn score_p_events_without_their_local_definitions_are_in_doubt() {
    let copy = copy_of("stencil_2");
    std::fs::remove_file(copy.path().join("traces/1.def")).unwrap();
    assert!(read_partly(copy.path()).diagnostics().contains("missing_local_definitions 1"));
}

#[test]
fn a_zeroed_block_does_not_pass_for_padding() {
    let copy = copy_of("chunks_2");
    edit(&copy.path().join("traces/0.evt"), |bytes| bytes[18..4096].fill(0));
    assert!(read_partly(copy.path()).diagnostics().contains("lost_events"));
}

#[test]
fn a_newer_library_is_read_with_a_warning() {
    let copy = copy_of("stencil_2");
    edit(&copy.path().join("traces.otf2"), |bytes| bytes[9] = 4);
    let read = read_partly(copy.path());
    assert_eq!(read.diagnostics(), "newer_version 1");
    assert_eq!(read.messages(), sample("stencil_2").messages());
}

/// A quick stand-in for the fuzzer: whatever is accepted keeps the model's invariant, and nothing panics.
#[rstest]
fn no_changed_byte_breaks_the_tiling(#[values("hybrid_2x2", "matching_3", "io_4")] name: &str) {
    let copy = copy_of(name);
    let mut chance = fastrand::Rng::with_seed(20);
    let mut accepted = 0;
    for file in ["traces.def", "traces/0.def", "traces/0.evt", "traces/1.evt"].iter().cycle().take(48) {
        let path = copy.path().join(file);
        let original = std::fs::read(&path).unwrap();
        edit(&path, |bytes| bytes[chance.usize(..original.len())] = chance.u8(..));
        match read(&copy.path().join("traces.otf2"), &ReadOptions::default()) {
            Ok(read) => {
                read.assert_intervals_tile_the_run();
                accepted += 1;
            }
            Err(error) => assert!(error.to_string().starts_with(&*copy.path().to_string_lossy()), "{error}"),
        }
        std::fs::write(&path, original).unwrap();
    }
    assert!((1..48).contains(&accepted), "{accepted}");
}
