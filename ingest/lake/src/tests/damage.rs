//! Lost, altered and stray objects.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::support::{Scratch, alter, label};
use crate::error::Fault;
use crate::gc::Reason;
use crate::record::Edit;
use crate::verify::Remedy;

const MANIFEST: &str = "_manifests/a1-0.json";

#[tokio::test]
async fn a_lost_or_altered_record_is_noticed_kept_from_gc_and_repaired() {
    let harms: [fn(&Scratch); 6] = [
        |lake| fs::remove_file(lake.path(MANIFEST)).unwrap(),
        |lake| lake.write(MANIFEST, "{\"run_id"),
        |lake| alter(&lake.path(MANIFEST), "\"version\":0", "\"version\":7"),
        |lake| alter(&lake.path(MANIFEST), "-1.json.zst", "-9.json.zst"),
        |lake| fs::remove_file(&lake.files("_edits")[0]).unwrap(),
        |lake| alter(&lake.files("_edits")[0], "solver", "salver"),
    ];
    for (number, harm) in harms.into_iter().enumerate() {
        let scratch = Scratch::new().await;
        scratch.ingest("a1").await;
        scratch.edit(label("app", "solver")).await;
        let before = scratch.only_run().await.manifest;
        harm(&scratch);
        assert_eq!(scratch.remedies().await[0], Remedy::Repair, "harm {number}");
        assert!(scratch.collect().await.garbage.is_empty(), "harm {number}");
        assert_eq!(scratch.lake.repair().await.unwrap().len(), 1);
        assert_eq!(scratch.remedies().await, []);
        assert_eq!(scratch.only_run().await.manifest, before);
    }
}

#[tokio::test]
async fn an_altered_manifest_does_not_live_on_in_a_snapshot() {
    let scratch = Scratch::new().await;
    scratch.ingest("a1").await;
    alter(&scratch.path(MANIFEST), "\"version\":0", "\"version\":7");
    scratch.lake.compact(false).await.unwrap();
    scratch.lake.repair().await.unwrap();
    assert_eq!(scratch.only_run().await.manifest.results.version, 0);
    assert_eq!(scratch.remedies().await, []);
}

#[tokio::test]
async fn ingesting_again_finds_a_run_whose_manifest_was_lost() {
    let scratch = Scratch::new().await;
    let run = scratch.ingest("a1").await;
    fs::remove_file(scratch.path(MANIFEST)).unwrap();
    assert_eq!(scratch.lake.find("a1").await.unwrap().unwrap().manifest, run.manifest);
    assert_eq!(scratch.remedies().await, []);
}

#[tokio::test]
async fn a_lost_manifest_of_release_1_is_noticed_by_whatever_is_left() {
    let cases = [
        (&["_manifests"][..], Remedy::Repair),
        (&["_manifests", "_snapshots"], Remedy::RestoreRecord),
        (&["_manifests", "_snapshots", "_edits"], Remedy::RestoreRecord),
    ];
    for (lost, remedy) in cases {
        let scratch = Scratch::of_release_1().await;
        assert_eq!(scratch.remedies().await, []);
        lost.iter().for_each(|prefix| fs::remove_dir_all(scratch.path(prefix)).unwrap());
        assert_eq!(scratch.remedies().await, [remedy], "{lost:?}");
        assert!(scratch.collect().await.garbage.is_empty(), "{lost:?}");
    }
}

#[tokio::test]
async fn gc_gives_the_records_of_release_1_their_copies() {
    let scratch = Scratch::of_release_1().await;
    assert!(scratch.collect().await.garbage.is_empty());
    assert_eq!(scratch.files("_copies").len(), 3);
}

#[tokio::test]
async fn a_killed_writers_files_go_once_they_cannot_be_the_only_copy() {
    let scratch = Scratch::new().await;
    scratch.lake.stage().put_summary(b"{}").await.unwrap();
    drop(scratch.stage("a1").await);
    assert_eq!(scratch.remedies().await, []);
    let sweep = scratch.collect().await;
    assert_eq!((sweep.garbage.len(), sweep.spared.len()), (1, 2));
    scratch.ingest("a1").await;
    let reasons: Vec<Reason> = scratch.collect().await.garbage.iter().map(|item| item.reason).collect();
    assert_eq!(reasons, [Reason::NeverCommitted; 2]);
    assert_eq!(scratch.remedies().await, []);
}

#[tokio::test]
async fn a_writer_whose_files_gc_took_commits_nothing() {
    let scratch = Scratch::new().await;
    let mut run = scratch.ingest("a1").await;
    let staging = scratch.lake.stage_for(run.manifest.run_id.clone());
    let mut results = run.manifest.results.clone();
    results.files = vec![staging.put_summary(b"[]").await.unwrap()];
    staging.sync().await.unwrap();
    assert_eq!(scratch.collect().await.garbage.len(), 1);
    assert_eq!(scratch.lake.commit_results(staging, &mut run, results).await.unwrap_err().fault(), Fault::Store);
    assert_eq!(scratch.remedies().await, []);
}

#[tokio::test]
async fn strays_are_neither_read_nor_deleted() {
    let scratch = Scratch::new().await;
    let run = scratch.ingest("a1").await;
    let run_folder = format!("runs/run={}", run.manifest.run_id);
    let mut strays = Vec::new();
    for folder in ["_manifests", "_edits", "_edits/a1-0", "_snapshots", "_copies/manifests", "runs", &run_folder] {
        for name in [".DS_Store", "._a1-0.json", "a1-0 (copy).json", "notes.json", "zz.zst", "bell\u{7}"] {
            strays.push(scratch.path(&format!("{folder}/{name}")));
            scratch.write(&format!("{folder}/{name}"), b"\0\x01Bud1");
        }
        fs::write(scratch.path(folder).join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
        for (link, target) in [("dangling", "absent"), ("circle", "circle"), ("up", ".")] {
            std::os::unix::fs::symlink(target, scratch.path(folder).join(link)).unwrap();
        }
    }
    assert_eq!(scratch.lake.compact(false).await.unwrap(), 1);
    assert_eq!(scratch.remedies().await, []);
    scratch.edit(Edit::Remove).await;
    assert_eq!(scratch.collect().await.garbage.len(), 2);
    assert!(strays.iter().all(|stray| stray.exists()));
}

#[tokio::test]
async fn a_broken_record_without_a_copy_blocks_no_other_run() {
    let scratch = Scratch::new().await;
    let hidden = scratch.ingest("a1").await;
    scratch.write(MANIFEST, "");
    fs::remove_dir_all(scratch.path("_copies")).unwrap();
    scratch.ingest("b2").await;
    scratch.write("_edits/b2-0/00000000000000000001-ab.json", "{\"ti");
    let unreadable = scratch.lake.catalog().await.unwrap().unreadable;
    assert_eq!(unreadable.iter().map(|record| record.hides_run).collect::<Vec<_>>(), [true, false]);
    scratch.edit(Edit::Remove).await;
    let sweep = scratch.collect().await;
    assert_eq!((sweep.garbage.len(), sweep.spared.len()), (2, 2));
    assert!(hidden.files().all(|file| scratch.path(&file.path).exists()));
}

#[tokio::test]
async fn an_edit_of_a_newer_poplake_hides_its_run_and_keeps_its_files() {
    let scratch = Scratch::new().await;
    scratch.ingest("a1").await;
    scratch.write("_edits/a1-0/00000000000000000001-ab.json", r#"{"time":"2030-01-01T00:00:00Z","edit":"archive"}"#);
    assert!(scratch.runs().await.is_empty());
    assert!(scratch.collect().await.garbage.is_empty());
}

#[tokio::test]
async fn a_damaged_file_is_told_from_one_that_cannot_be_read() {
    let scratch = Scratch::new().await;
    let run = scratch.ingest("a1").await;
    let path = scratch.path(&run.manifest.results.files[0].path);
    fs::write(&path, "other").unwrap();
    assert_eq!(scratch.remedies().await, [Remedy::RemoveAndIngest]);
    fs::remove_file(&path).unwrap();
    assert_eq!(scratch.remedies().await, [Remedy::RemoveAndIngest]);
    std::os::unix::fs::symlink(&path, &path).unwrap();
    assert_eq!(scratch.remedies().await, [Remedy::TryAgain]);
}
