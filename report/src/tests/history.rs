use std::collections::HashSet;

use poplake_results::{Obstacle, Origin};

use super::*;
use crate::verdicts::badge;
use crate::{Format, histories, site, verdicts};

fn verdict(app: &str, status: Status) -> Verdict {
    Verdict {
        key: history(app, 1).key,
        metric: "runtime_ns".into(),
        label: "Runtime".into(),
        unit: Unit::Ns,
        status,
        value: Some(1.2e9),
        baseline: Some(1e9),
        change: Some(0.2),
        baseline_points: 2,
        needed_points: 5,
        ..Verdict::default()
    }
}

fn mixed_verdicts() -> [Verdict; 3] {
    let origin = Origin { commit: Some("<slow> & \"late\"\x01".into()), ..Origin::default() };
    [
        verdict("a", Status::Pass),
        Verdict { origin, ..verdict("b", Status::Regression) },
        verdict("c", Status::TooLittleHistory),
    ]
}

#[test]
fn junit_counts_and_escapes() {
    let expected = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="poplake check" tests="3" failures="1" errors="0">
  <testsuite name="poplake check" tests="3" failures="1" errors="0" skipped="1">
    <testcase classname="a, MPI 4" name="runtime_ns">
      <system-out>Runtime is 20.0 % above its baseline, which is within the threshold</system-out>
    </testcase>
    <testcase classname="b, MPI 4" name="runtime_ns">
      <failure type="regression" message="SUMMARY">SUMMARY</failure>
    </testcase>
    <testcase classname="c, MPI 4" name="runtime_ns">
      <skipped message="Too little history to judge: 2 earlier points, and 5 are needed"/>
    </testcase>
  </testsuite>
</testsuites>
"#;
    let summary = r"Runtime is 20.0 % above its baseline, since commit &#60;slow&#62; &#38; &#34;late&#34;\u{1}";
    assert_eq!(verdicts(&mixed_verdicts(), Format::Junit), expected.replace("SUMMARY", summary));
}

#[test]
fn regressions_come_first_in_text_and_markdown() {
    let text = verdicts(&mixed_verdicts(), Format::Text);
    assert!(text.starts_with("REGRESSION: b, MPI 4\n"), "{text}");
    assert!(text.ends_with("1 regressed, 1 passed, 1 with too little history\n"));
    let markdown = verdicts(&mixed_verdicts(), Format::Markdown);
    assert!(markdown.contains("since commit &lt;slow&gt; &amp;"), "{markdown}");
    assert!(markdown.contains("|\n| regression | b, MPI 4 | runtime\\_ns | 1.20 s | 1.00 s | +20.0 % |"), "{markdown}");
}

#[test]
fn counters_are_counts_in_a_pull_request_comment() {
    let counted = Verdict { metric: "useful_instructions".into(), unit: Unit::Count, ..verdict("a", Status::Pass) };
    assert!(verdicts(&[counted], Format::Markdown).contains("| 1,200,000,000 |"));
}

#[test]
fn the_badge_is_green_only_if_something_passed_and_nothing_regressed() {
    let [pass, regression, unknown] = mixed_verdicts();
    assert!(badge(&[pass.clone(), regression]).contains(">1 regression<"));
    assert!(badge(&[pass, unknown.clone()]).contains(">passing<"));
    assert!(badge(&[unknown]).contains(">too little history<"));
    assert!(badge(&[]).contains(">no runs<"));
}

#[test]
fn listings_mark_change_points() {
    let listed = |format| histories(&[history("a", 2)], &definitions(), format);
    let expected = "\
a, MPI 4: 2 points
Time              Commit  Runs  Runtime  Notes
2026-03-01 10:00  c0         1   1.00 s
2026-03-01 10:00  c1         1   1.20 s  change point: Runtime +20.0 % (1.00 s to 1.20 s); cc: 12 -> 13; accepted
";
    assert_eq!(listed(Format::Text), expected);
    assert!(
        listed(Format::Csv)
            .ends_with(",c1,runtime_ns,1200000000,1200000000,1200000000,0.2,true,cc: 12 -> 13,r1,accepted,\n")
    );
}

#[test]
fn site_file_names_are_safe_and_distinct_whatever_the_labels() {
    let long = "x".repeat(500);
    let apps = ["index", "../up", "..\\up", "App", "app", "", "a b", "a-b", "日本", &long, HOSTILE];
    let files = site(&apps.map(|app| history(app, 3)), &[], &definitions());
    let names: HashSet<_> = files.iter().map(|file| file.name.to_lowercase()).collect();
    assert_eq!(names.len(), 3 + 3 * apps.len());
    for name in &names {
        assert!(name.len() < 100 && !name.contains(".."), "{name}");
        assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)), "{name}");
        assert!(!text_of(&files, name).contains("<img") || name.ends_with(".csv"), "{name}");
        let is_linked = text_of(&files, "index.html").contains(&format!("href=\"{name}\""));
        assert!(is_linked || !(name.starts_with("app-") && name.ends_with(".html")), "{name}");
    }
}

#[test]
fn each_app_has_its_own_badge_and_all_its_points() {
    let files = site(&[history("a", 10_000), history("b", 3)], &mixed_verdicts(), &definitions());
    assert!(text_of(&files, "app-a.svg").contains("passing") && text_of(&files, "app-b.svg").contains("regression"));
    assert_eq!(text_of(&files, "app-a.csv").lines().count(), 10_001);
    assert!(text_of(&files, "app-a.html").contains("[\"c0\",\"c1\","));
}

#[test]
fn every_format_says_that_a_night_is_suspect() {
    let suspect = [Verdict { suspect: true, ..verdict("a", Status::Pass) }];
    let said = [
        (Format::Text, "SUSPECT: a, MPI 4"),
        (Format::Markdown, "| suspect | a, MPI 4 |"),
        (Format::Junit, "<system-out>Runtime is 20.0 % above its baseline, which is suspect"),
        (Format::Json, "\"suspect\": true"),
        (Format::Json, "\"status\": \"pass\""),
        (Format::Csv, ",runtime_ns,pass,"),
        (Format::Csv, "will tell\",true,"),
    ];
    for (format, words) in said {
        assert!(verdicts(&suspect, format).contains(words), "{}", verdicts(&suspect, format));
    }
    assert!(badge(&suspect).contains(">passing, 1 suspect<"));
}

#[test]
fn what_could_not_be_judged_is_an_error_in_junit_and_never_green() {
    let obstacle = Some(Obstacle::TooOld { time: "2026-03-01T10:00:00Z".into() });
    let both = [Verdict { obstacle, ..verdict("a", Status::NotJudged) }, verdict("b", Status::Pass)];
    let junit = verdicts(&both, Format::Junit);
    assert!(junit.contains(r#"errors="1""#) && junit.contains("<error type="), "{junit}");
    assert!(badge(&both).contains(">1 not judged<"));
}

#[test]
fn only_the_files_of_gone_applications_are_outdated() {
    let old = site(&[history("a", 3), history("b", 3)], &[], &definitions());
    let mut present: Vec<String> = old.into_iter().map(|file| file.name).collect();
    present.extend(["app-notes.html".into(), "app-b.txt".into()]);
    let new: Vec<String> = site(&[history("a", 3)], &[], &definitions()).into_iter().map(|file| file.name).collect();
    assert_eq!(crate::outdated_files(&present, &new), ["app-b.html", "app-b.csv", "app-b.svg"]);
}
