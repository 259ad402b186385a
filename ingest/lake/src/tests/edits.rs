//! The order of edits, new readings, and copies between lakes.

use chrono::{DateTime, TimeDelta, Utc};

use super::support::{Scratch, label};
use crate::layout;
use crate::record::{Acceptance, Difference, Edit, EditRecord, Entry, Manifest, Reading, Results};

fn accept(metric: &str, reason: &str) -> Edit {
    Edit::AcceptChange(Acceptance { metric: Some(metric.to_owned()), reason: Some(reason.to_owned()) })
}

/// Makes an edit as a writer would whose clock shows `time`.
async fn edit_at(scratch: &Scratch, time: DateTime<Utc>, edit: Edit) {
    let name = layout::new_edit_name(time.timestamp_nanos_opt().unwrap() as u64);
    scratch.lake.write_edit("a1-0", &name, &EditRecord { time, edit }).await.unwrap();
}

async fn read_again(scratch: &Scratch, mut stored: Entry) -> String {
    let (staging, manifest) = scratch.stage("a1").await;
    scratch.lake.replace(staging, &mut stored, manifest).await.unwrap();
    stored.manifest.run_id
}

async fn push(from: &Scratch, to: &Scratch) -> Entry {
    to.lake.copy_from(&from.lake, &from.only_run().await).await.unwrap();
    to.only_run().await
}

#[tokio::test]
async fn an_edit_follows_one_from_a_clock_that_is_ahead() {
    let scratch = Scratch::new().await;
    scratch.ingest("a1").await;
    edit_at(&scratch, Utc::now() + TimeDelta::days(365), label("note", "first")).await;
    for note in ["second", "third"] {
        scratch.edit(label("note", note)).await;
        assert_eq!(scratch.only_run().await.label("note"), Some(note));
    }
}

#[tokio::test]
async fn a_removal_from_a_clock_that_is_behind_has_its_whole_grace() {
    let scratch = Scratch::new().await;
    scratch.ingest("a1").await;
    edit_at(&scratch, Utc::now() - TimeDelta::days(365), Edit::Remove).await;
    assert!(scratch.lake.collect_garbage(TimeDelta::days(1), false).await.unwrap().garbage.is_empty());
    assert_eq!(scratch.collect().await.garbage.len(), 2);
}

#[tokio::test]
async fn acceptances_are_kept_by_metric() {
    let scratch = Scratch::new().await;
    scratch.ingest("a1").await;
    for edit in
        [accept("ipc", "old"), accept("runtime_ns", "mesh"), accept("ipc", "new"), Edit::Unaccept("runtime_ns".into())]
    {
        scratch.edit(edit).await;
    }
    let run = scratch.only_run().await;
    assert_eq!((run.accepted, run.marks()), (false, vec![accept("ipc", "new")]));
    scratch.edit(Edit::Accept(false)).await;
    assert_eq!(scratch.only_run().await.marks(), []);
}

#[tokio::test]
async fn a_new_reading_keeps_what_was_said_of_the_run_even_meanwhile() {
    let scratch = Scratch::new().await;
    let first = scratch.ingest("a1").await;
    for edit in [label("app", "solver"), Edit::Give([("joules".to_owned(), 5.0)].into()), Edit::DropIntervals] {
        scratch.edit(edit).await;
    }
    let before_reading = scratch.only_run().await;
    scratch.edit(Edit::Exclude(true)).await;
    let new_id = read_again(&scratch, before_reading).await;

    let run = scratch.only_run().await;
    assert_eq!((run.label("app"), run.manifest.given["joules"]), (Some("solver"), 5.0));
    assert_eq!((run.excluded, run.intervals_dropped), (true, false));
    assert_eq!((&run.manifest.run_id, &run.manifest.former_ids[..]), (&new_id, &[first.manifest.run_id.clone()][..]));
    let collected: Vec<String> = scratch.collect().await.garbage.into_iter().map(|item| item.path).collect();
    assert_eq!(collected, first.files().map(|file| file.path.clone()).collect::<Vec<_>>());
    assert_eq!(scratch.remedies().await, []);
}

#[tokio::test]
async fn a_new_reading_that_is_never_committed_changes_nothing() {
    let scratch = Scratch::new().await;
    let run = scratch.ingest("a1").await;
    drop(scratch.stage("a1").await);
    assert_eq!(scratch.collect().await.garbage.len(), 2);
    assert_eq!(scratch.only_run().await.manifest, run.manifest);
    assert_eq!(scratch.remedies().await, []);
}

#[tokio::test]
async fn results_of_the_old_reading_do_not_displace_those_of_the_new() {
    let scratch = Scratch::new().await;
    let mut old = scratch.ingest("a1").await;
    read_again(&scratch, old.clone()).await;
    let staging = scratch.lake.stage_for(old.manifest.run_id.clone());
    let results = Results { version: 9, files: vec![staging.put_summary(b"[]").await.unwrap()], ..Results::default() };
    scratch.lake.commit_results(staging, &mut old, results).await.unwrap();
    assert_eq!(scratch.only_run().await.manifest.results.version, 0);
}

#[tokio::test]
async fn a_simulation_stays_linked_to_a_run_that_is_read_again() {
    let scratch = Scratch::new().await;
    let measured = scratch.ingest("a1").await;
    let mut simulation = scratch.ingest("b2").await;
    scratch.lake.edit(&mut simulation, Edit::LinkReplay(measured.manifest.run_id.clone())).await.unwrap();
    let new_id = read_again(&scratch, measured).await;
    assert_eq!(scratch.runs().await[1].manifest.replay_of, Some(new_id));
}

#[test]
fn readings_differ_in_what_shapes_the_run() {
    let reading = |eager_limit, companions: &[(&str, &str)]| Reading {
        eager_limit: Some(eager_limit),
        time: None,
        companions: companions.iter().map(|(role, digest)| (role.to_string(), digest.to_string())).collect(),
    };
    let first = reading(32_768, &[(".row", "1"), ("event map", "2")]);
    let mut stored = Entry::new(String::new(), Manifest { reading: Some(first.clone()), ..Manifest::default() });
    assert_eq!(stored.differences(&first), []);
    let second = Reading { time: DateTime::from_timestamp(60, 0), ..reading(0, &[(".pcf", "3"), (".row", "4")]) };
    let said: Vec<String> = stored.differences(&second).iter().map(Difference::to_string).collect();
    let expected = [
        "with the time 1970-01-01T00:00:00Z, not --time 1970-01-01T00:01:00Z",
        "with --eager-limit 32768, not --eager-limit 0",
        "without the .pcf",
        "with another .row",
        "with the event map, which is absent now",
    ];
    assert_eq!(said, expected);
    stored.manifest.reading = None;
    assert_eq!(stored.differences(&first), [Difference::Unrecorded]);
}

#[tokio::test]
async fn a_second_push_brings_what_is_new_and_keeps_what_was_done_there() {
    let (node, central) = (Scratch::new().await, Scratch::new().await);
    node.ingest("a1").await;
    node.edit(Edit::Exclude(true)).await;
    node.edit(label("app", "typo")).await;
    assert!(push(&node, &central).await.excluded);

    central.edit(Edit::Exclude(false)).await;
    central.edit(label("site", "x")).await;
    node.edit(label("app", "solver")).await;
    node.edit(accept("ipc", "new compiler")).await;
    let new_id = read_again(&node, node.only_run().await).await;
    for _ in 0..2 {
        let copy = push(&node, &central).await;
        assert_eq!((copy.label("app"), copy.label("site")), (Some("solver"), Some("x")));
        assert_eq!((&copy.manifest.run_id, copy.marks()), (&new_id, vec![accept("ipc", "new compiler")]));
        assert_eq!(central.files("_edits").len(), 7);
    }
    assert_eq!(central.remedies().await, []);
}

#[tokio::test]
async fn a_run_without_files_is_a_run() {
    let (node, central) = (Scratch::new().await, Scratch::new().await);
    let manifest = Manifest { run_id: "r1".into(), content_hash: "a1".into(), ..Manifest::default() };
    node.lake.commit(node.lake.stage(), manifest.clone()).await.unwrap();
    assert_eq!(push(&node, &central).await.manifest, manifest);
    assert!(central.lake.exists() && central.collect().await.garbage.is_empty());
    assert_eq!(central.remedies().await, []);
}
