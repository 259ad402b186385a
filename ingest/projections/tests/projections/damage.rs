use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering;

use poplake_model::input::ReadOptions;
use poplake_model::{Activity, Error};

use crate::support::{copy, cut_at, edit, fixture, kinds, mutate, partial, save_carelessly};
use crate::{error, read, try_read};

fn gzip(from: &Path, to: &Path, dropped_bytes: usize) {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(&fs::read(from).unwrap()).unwrap();
    let bytes = encoder.finish().unwrap();
    fs::write(to, &bytes[..bytes.len() - dropped_bytes]).unwrap();
    fs::remove_file(from).unwrap();
}

#[test]
fn compression_and_names_do_not_change_the_identity() {
    let folder = copy("other/projections");
    let path = |name| folder.path().join(name);
    gzip(&path("ring.0.log"), &path("RING.0.LOG.GZ"), 0);
    fs::create_dir(path("RING.projdir.1")).unwrap();
    fs::rename(path("ring.1.log"), path("RING.projdir.1/RING.1.log")).unwrap();
    fs::rename(path("ring.sts"), path("RING.STS")).unwrap();
    let hash = read(&path("RING.STS")).run.content_hash;
    assert_eq!(hash, read(&fixture("other/projections/ring.sts")).run.content_hash);
    edit(&path("RING.projdir.1/RING.1.log"), "1650", "1651");
    assert_ne!(hash, read(&path("RING.STS")).run.content_hash);
}

#[test]
fn files_saved_by_an_editor_give_the_same_rows() {
    for (name, sts) in [("other/projections", "ring.sts"), ("other/projections-summary", "ring.sum.sts")] {
        let folder = copy(name);
        save_carelessly(folder.path());
        assert_eq!(read(&folder.path().join(sts)).rows.intervals, read(&fixture(name).join(sts)).rows.intervals);
    }
}

#[test]
fn records_out_of_order_are_sorted() {
    let folder = copy("other/projections");
    edit(&folder.path().join("ring.0.log"), "16 1200 0\n17 1250 0\n", "");
    edit(&folder.path().join("ring.0.log"), "7 2000\n", "17 1250 0\n7 2000\n16 1200 0\n");
    let sorted = read(&folder.path().join("ring.sts"));
    assert_eq!(sorted.rows.intervals, read(&fixture("other/projections/ring.sts")).rows.intervals);
    assert_eq!(kinds(&sorted.run), ["migration", "out_of_order"]);
}

#[test]
fn a_cut_off_log_needs_the_flag() {
    for compressed in [false, true] {
        let folder = copy("other/projections");
        let (sts, log) = (folder.path().join("ring.sts"), folder.path().join("ring.1.log"));
        if compressed {
            gzip(&log, &folder.path().join("ring.1.log.gz"), 30);
        } else {
            cut_at(&log, "00 0 0 0 0 600");
        }
        let message = error(&sts);
        assert!(message.contains("line 9: the file is cut off") && message.contains("--allow-partial"), "{message}");
        let read = try_read(&sts, &partial()).unwrap();
        assert!(read.run.facts.partial);
        assert_eq!(
            (read.state_us(Activity::Useful), read.state_us(Activity::Untraced)),
            (vec![300, 100], vec![0, 300])
        );
    }
}

#[test]
fn the_end_record_is_whole_without_its_line_break_but_not_without_a_digit() {
    let folder = copy("other/projections");
    cut_at(&folder.path().join("ring.0.log"), "\n");
    assert_eq!(read(&folder.path().join("ring.sts")).span_us(), 1000);
    cut_at(&folder.path().join("ring.0.log"), "0");
    assert!(error(&folder.path().join("ring.sts")).contains("cut off"));
}

#[test]
fn a_cut_off_summary_needs_the_flag() {
    let folder = copy("other/projections-summary");
    let sts = folder.path().join("ring.sum.sts");
    cut_at(&folder.path().join("ring.1.sum"), "IdlePercent");
    assert!(error(&sts).contains("--allow-partial"));
    assert_eq!(try_read(&sts, &partial()).unwrap().state_us(Activity::Other), [0, 6000]);
}

#[test]
fn faults_are_named() {
    let cases = [
        (
            "ring.sts",
            "PROCESSORS 2",
            "PROCESSORS 4000000000",
            "line 4: PROCESSORS: 4000000000 PEs are more than the limit",
        ),
        ("ring.sts", "END\n", "", "no END line"),
        ("ring.sts", "VERSION 11.0\n", "", "no VERSION line"),
        ("ring.0.log", "\n", "\r", "CR alone"),
        ("ring.0.log", "RECORD 14", "RECORD 14 DELTA", "relative times"),
        ("ring.0.log", "PROJECTIONS-RECORD 14", "\u{6}\0\0", "+binary-trace"),
        ("ring.0.log", "16 1200", "16 12x0", "ring.0.log, line 5: expected a time in microseconds, found \"12x0\""),
        ("ring.0.log", "2 4 1 1400", "2 4 9 1400", "entry method 9 is not in the .sts file"),
        ("ring.0.log", "7 2000", "7 9223372036854775807", "more than the limit"),
    ];
    for (file, from, to, expected) in cases {
        let folder = copy("other/projections");
        edit(&folder.path().join(file), from, to);
        assert!(poplake_model::Reader::recognises(&poplake_projections::Projections, &folder.path().join("ring.sts")));
        let message = error(&folder.path().join("ring.sts"));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn missing_logs_are_reported() {
    let folder = copy("other/projections");
    fs::remove_file(folder.path().join("ring.0.log")).unwrap();
    let run = read(&folder.path().join("ring.sts")).run;
    assert_eq!((kinds(&run), run.threads[0].task, run.facts.ranks), (vec!["missing_pes".to_owned()], 2, 1));
    fs::remove_file(folder.path().join("ring.1.log")).unwrap();
    assert!(error(&folder.path().join("ring.sts")).contains("no logs (ring.0.log"));
}

#[test]
fn an_interrupt_stops_the_reader() {
    let options = ReadOptions::default();
    options.interrupted.store(true, Ordering::Relaxed);
    assert!(matches!(try_read(&fixture("other/projections/ring.sts"), &options), Err(Error::Interrupted)));
}

#[test]
fn any_damage_gives_an_error_or_intervals_that_tile_the_run() {
    for (folder, sts) in [("other/projections", "ring.sts"), ("other/projections-summary", "ring.sum.sts")] {
        mutate(folder, 400, |folder, _| try_read(&folder.join(sts), &partial()).is_ok());
    }
}
