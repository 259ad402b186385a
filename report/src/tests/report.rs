use poplake_results::structure::{Cause, Finding, Location};

use super::*;
use crate::{Thresholds, files_with_history, html, html_with_history};

const LIMIT: usize = 3_000_000;

fn page(study: &Study) -> String {
    html(study, Thresholds::default())
}

fn views(page: &str) -> Vec<&str> {
    page.split("<section class=\"view\" id=\"").skip(1).map(|rest| &rest[..rest.find('"').unwrap()]).collect()
}

/// The largest tables that queries return, with `name` wherever a trace can put one.
fn largest_detail(name: &str) -> Detail {
    let layer = |layer: &str| Layer {
        name: layer.into(),
        legend: vec![LegendEntry { name: name.into(), kind: "region".into() }; 40],
        runs: vec![(0..512).flat_map(|bin| [bin % 40, 1]).collect(); 64],
    };
    let timeline = Timeline {
        edges_ns: (0..=512).map(|edge| edge * 1_234_567_891).collect(),
        lanes: vec![name.into(); 64],
        threads: 10_000,
        layers: ["state", "call", "region"].map(layer).into(),
        profile: vec![Band { activity: "Useful".into(), shares: vec![0.123; 512] }],
    };
    let traffic =
        |cell: u32| Traffic { sender: cell / 64 + 1, receiver: cell % 64 + 1, block: 1, messages: 99_999, bytes: 1e12 };
    Detail {
        timeline: Some(timeline),
        usage: vec![Usage { threads: name.into(), activity: "Useful".into(), time_ns: 1e9 }],
        regions: vec![RegionResult { name: name.into(), lost_ns: Some(5.0), metrics: run("", 1).metrics }; 70],
        calls: vec![CallProfile { kind: "mpi".into(), name: name.into(), ..CallProfile::default() }; 70],
        matrix: (0..4096).map(traffic).collect(),
        waits: vec![WaitState { region: Some(name.into()), ..WaitState::default() }],
        io_files: vec![IoFile { file: Some(name.into()), ..IoFile::default() }],
        hotspots: vec![Hotspot { kind: "function".into(), name: name.into(), ..Hotspot::default() }],
        ..Detail::default()
    }
}

fn finding(function: &str) -> Finding {
    let location = Location { function: Some(function.into()), ..Location::default() };
    Finding { cause: Cause::UnevenWork, location, ..Finding::default() }
}

#[test]
fn views_that_do_not_apply_are_absent() {
    assert_eq!(views(&page(&study(vec![run("a", 4)]))), ["summary", "overview", "model", "glossary"]);
    assert!(views(&page(&Study::default())).is_empty());
}

#[test]
fn the_title_is_the_whole_words_that_all_names_begin_with() {
    let cases =
        [("heat_1", "heat_16", "heat"), ("heat", "heat-2", "heat"), ("lu_4", "lulesh_8", "Performance analysis")];
    for (first, second, title) in cases {
        let page = page(&study(vec![run(first, 1), run(second, 2)]));
        assert!(page.contains(&format!("<h1>{title}</h1>")), "{first} and {second}");
    }
}

#[test]
fn history_needs_two_points() {
    let study = study(vec![run("a", 4)]);
    let has_view =
        |points| views(&html_with_history(&study, &[history("a", points)], Thresholds::default())).contains(&"history");
    assert!(!has_view(1) && has_view(2));
}

#[test]
fn thresholds_grade_the_cells() {
    let page = html(&study(vec![run("a", 4)]), Thresholds { critical: 0.65, attention: 0.8 });
    for cell in
        ["critical\" data-value=\"0.52\">52.00 %", "attention\" data-value=\"0.65\"", "good\" data-value=\"0.8\""]
    {
        assert!(page.contains(&format!("<td class=\"{cell}")), "{cell}");
    }
}

#[test]
fn a_value_in_doubt_carries_the_diagnostic() {
    let mut result = run("a", 4);
    result.health.push(Health {
        message: "clocks jump".into(),
        doubts: vec!["load_balance".into()],
        ..Health::default()
    });
    let page = page(&study(vec![result]));
    assert!(page.contains("65.00 %<sup>⚠2</sup>") && page.contains("<li>⚠ clocks jump</li>"));
    assert!(!page.contains("80.00 %<sup>"));
}

#[test]
fn a_finding_links_to_its_evidence_or_else_to_the_model() {
    let link = |detail| {
        let result = RunResult { findings: vec![finding("x")], detail, ..run("a", 4) };
        page(&study(vec![result])).split("</span> <a href=\"#").nth(1).unwrap()[..5].to_string()
    };
    assert_eq!([link(Some(largest_detail("f"))), link(None)], ["usage", "model"]);
}

#[test]
fn names_stay_text_in_html_json_and_csv() {
    let mut result = RunResult { detail: Some(largest_detail(HOSTILE)), ..run(HOSTILE, 4) };
    result.run.labels.insert(HOSTILE.into(), HOSTILE.into());
    result.findings.push(finding(HOSTILE));
    result.health.push(Health { message: HOSTILE.into(), is_warning: true, ..Health::default() });
    result.metrics.push(Measure { note: Some(HOSTILE.into()), ..measure(HOSTILE, 1.0) });
    let mut study = Study {
        focus: poplake_results::Focus { region: Some(HOSTILE.into()), ..Default::default() },
        ..study(vec![result])
    };
    study.series[0].app = Some(HOSTILE.into());
    study
        .definitions
        .push(Definition { sql: Some(HOSTILE.into()), ..definition(HOSTILE, HOSTILE, HOSTILE, None, Unit::Ratio) });
    let files = files_with_history(&study, &[history(HOSTILE, 3)], Thresholds::default());

    let page = text_of(&files, "report.html");
    assert!(!page.contains("<img"));
    assert_eq!(page.matches("<script").count(), page.matches("</script").count());
    assert!(page.contains(r"=\u003c/script\u003e\u003cimg") && page.contains("=&#60;/script&#62;&#60;img"));
    for file in files.iter().filter(|file| file.name.ends_with(".csv")) {
        assert!(!file.name.contains('/'));
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(&*file.bytes).records() {
            assert!(record.unwrap().iter().all(|field| !field.starts_with('=')), "{}", file.name);
        }
    }
}

#[test]
fn every_table_has_a_csv_file_with_all_its_rows() {
    let study = study(vec![RunResult { detail: Some(largest_detail("f")), ..run("a", 4) }]);
    let files = files_with_history(&study, &[history("a", 3)], Thresholds::default());
    let page = text_of(&files, "report.html");
    let tables: Vec<_> = page.split(" data-file=\"").skip(1).map(|rest| &rest[..rest.find('"').unwrap()]).collect();
    assert_eq!(tables.len(), 10);
    for table in tables {
        assert!(text_of(&files, &format!("{table}.csv")).lines().count() > 1, "{table}");
    }
    assert!(page.contains("The first 50 of 70 rows"));
    assert_eq!(text_of(&files, "regions.csv").lines().count(), 71);
    let application = "run,run_id,parallel_efficiency,communication_efficiency,transfer_efficiency,load_balance\n\
                       a,r4,0.52,0.8,,0.65\n";
    assert_eq!(text_of(&files, "metrics_application.csv"), application);
}

#[test]
fn streams_that_share_a_name_stay_apart() {
    let entries =
        [("S7", "Idle", 1.0), ("S7", "Useful", 2.0), ("S7", "Idle", 3.0), ("host", "MPI", 4.0), ("S7", "Useful", 5.0)];
    let usage =
        entries.map(|(name, activity, time_ns)| Usage { threads: name.into(), activity: activity.into(), time_ns });
    let detail = Some(Detail { usage: usage.into(), ..Detail::default() });
    let files = files_with_history(&study(vec![RunResult { detail, ..run("a", 4) }]), &[], Thresholds::default());
    let expected =
        "run,run_id,threads,useful_ns,mpi_ns,idle_ns\na,r4,S7,2,,1\na,r4,S7,,,3\na,r4,host,,4,\na,r4,S7,5,,\n";
    assert_eq!(text_of(&files, "usage.csv"), expected);
}

#[test]
fn detail_gives_way_to_the_size_limit_and_the_largest_run_keeps_it() {
    let detailed = |ranks| RunResult { detail: Some(largest_detail(&"<".repeat(60))), ..run("a", ranks) };
    let study = study((1..=188).map(|ranks| run("a", ranks)).chain((189..=200).map(detailed)).collect());
    let page = html_with_history(&study, &[history("a", 10_000)], Thresholds::default());
    assert!(page.len() < LIMIT, "{}", page.len());
    assert!(page.contains("this page has timelines and profiles for"));
    assert!(page.contains("\"zoom\":\"r200\"") && !page.contains("\"zoom\":\"r189\""));
    assert_eq!(page.matches(">a (MPI ").count(), 200);
}

#[test]
fn runs_give_way_to_the_size_limit_but_stay_in_the_csv() {
    let wordy = |ranks| RunResult { findings: vec![finding(&"&".repeat(900)); 3], ..run("a", ranks) };
    let files = files_with_history(&study((1..=500).map(wordy).collect()), &[], Thresholds::default());
    let page = text_of(&files, "report.html");
    assert!(page.len() < LIMIT, "{}", page.len());
    assert!(page.contains(" of 500 runs."));
    assert_eq!(text_of(&files, "runs.csv").lines().count(), 501);
}

#[test]
fn inconsistent_results_do_not_panic() {
    let layer = Layer { name: "state".into(), legend: vec![LegendEntry::default()], runs: vec![vec![i32::MAX, -5, 1]] };
    let profile = vec![Band { activity: "Useful".into(), shares: Vec::new() }];
    let detail = Detail {
        timeline: Some(Timeline {
            edges_ns: vec![i64::MAX, i64::MIN],
            lanes: vec![String::new()],
            threads: 0,
            layers: vec![layer],
            profile,
        }),
        bursts: [0, i64::MAX, 1].map(|min_ns| BurstBin { min_ns, ..BurstBin::default() }).into(),
        matrix: vec![Traffic { bytes: f64::NAN, ..Traffic::default() }],
        ..Detail::default()
    };
    let mut study = study(vec![RunResult { detail: Some(detail), ..run("é", 0) }, run("è", 1)]);
    study.series.clear();
    study.definitions[2].parent = Some("load_balance".into());
    let mut broken = history("a", 3);
    broken.trends[0].median.clear();
    broken.trends[0].changes[0].point = 99;
    let files = files_with_history(&study, &[broken], Thresholds::default());
    assert!(text_of(&files, "report.html").contains("65.00 %"));
}

#[test]
fn runs_of_one_name_and_size_are_headed_by_date_and_commit() {
    let night = |day: u32, commit: &str| {
        let mut result = run("solver", 4);
        result.run.run_id = format!("r{day}");
        result.run.time = format!("2026-03-0{day}T02:00:00Z");
        result.run.labels.insert("commit".into(), commit.repeat(40));
        result
    };
    let page = page(&study(vec![night(1, "a"), night(2, "b"), run("solver", 8)]));
    for heading in ["solver, 2026-03-01 02:00 aaaaaaaaaa", "solver, 2026-03-02 02:00 bbbbbbbbbb", "solver"] {
        assert!(page.contains(&format!("<small>{heading}</small>")), "{heading}");
    }
}

#[test]
fn only_a_page_with_trends_embeds_uplot_and_then_with_its_licence() {
    let study = study(vec![run("a", 4)]);
    let licence = "The MIT License (MIT)\n\nCopyright (c) 2022 Leon Sorokin";
    assert!(html_with_history(&study, &[history("a", 3)], Thresholds::default()).contains(licence));
    assert!(!page(&study).contains("var uPlot"));
}
