//! Iterations, phases and findings.

use poplake_results::structure::{
    BurstLengths, Cause, DeviceGap, Evidence, Finding, Iteration, LengthBin, Location, MainLoop, ParallelRegion, Part,
    Phase, Remark, SampledBurst, Structure, Work,
};

use super::*;
use crate::{Thresholds, files_with_history, tree};

/// Half of the run is start-up. Two iterations follow, of which the first warms up.
fn main_loop() -> MainLoop {
    let iteration =
        |iteration, start_ns, end_ns, remark| Iteration { iteration, start_ns, end_ns, remark, ..Iteration::default() };
    let shown = vec![iteration(1, 500, 800, Some(Remark::WarmUp)), iteration(2, 800, 1000, None)];
    MainLoop { iterations: 2, start_ns: 500, end_ns: 1000, typical_ns: 200, warm_up: 1, shown, ..MainLoop::default() }
}

fn start_up() -> Finding {
    let parts = vec![Part { call: Some("MPI_Init".into()), is_before: true, time_ns: 400.0 }];
    let evidence = Evidence::OutsideLoop { before_ns: 500.0, after_ns: 0.0, parts };
    Finding { cause: Cause::StartUp, gain_ns: 500.0, of_ns: 1000.0, evidence, ..Finding::default() }
}

fn structured(ranks: u32, phase: &str, cycles: i64) -> RunResult {
    let work = Work { time_ns: 400, counted_ns: 400, instructions: 1000, cycles };
    let structure = Structure {
        main_loop: Some(main_loop()),
        phases: vec![Phase { name: phase.into(), track: "push".into(), work, share: 1.0, ..Phase::default() }],
        burst_sample: vec![SampledBurst { phase: Some(0), length_ns: 100, instructions: 250, ipc: 2.0 }],
        burst_lengths: vec![BurstLengths {
            first: (1, 1),
            threads: 1,
            bins: vec![LengthBin { min_ns: 90, max_ns: 110, total_ns: 400 }],
        }],
        parallel_regions: vec![ParallelRegion { function: phase.into(), ..ParallelRegion::default() }],
        device_gaps: vec![DeviceGap { host_call: None, idle_ns: 7 }],
        findings: vec![start_up()],
        ..Structure::default()
    };
    RunResult {
        findings: vec![start_up()],
        loop_metrics: vec![measure("runtime_ns", 500.0), measure("parallel_efficiency", 0.935)],
        structure: Some(structure),
        detail: Some(Detail::default()),
        ..run("a", ranks)
    }
}

fn files(runs: Vec<RunResult>) -> Vec<File> {
    files_with_history(&study(runs), &[], Thresholds::default())
}

#[test]
fn the_loop_stands_beside_the_whole_run_only_where_start_up_matters() {
    let result = structured(4, "push", 500);
    let text = tree(&study(vec![result.clone()]), false, 120);
    let block = "Main loop only\n  Runtime                500 ns\n  Parallel              93.50 %\n";
    assert!(text.contains(block), "{text}");
    assert!(
        text.contains("Main loop: 2 iterations of typically 200 ns, from 500 ns to 1.00 µs, with 1 warm-up iteration.")
    );
    assert!(text_of(&files(vec![result.clone()]), "report.html").contains("<b>93.50 %</b> in the main loop"));

    let brief = RunResult { findings: Vec::new(), ..result };
    assert!(!tree(&study(vec![brief.clone()]), false, 120).contains("Main loop only"));
    assert!(!text_of(&files(vec![brief]), "report.html").contains("</b> in the main loop"));
}

#[test]
fn a_phase_is_followed_across_the_series_under_one_name() {
    let files = files(vec![structured(2, "push", 500), structured(4, "push, moved", 800)]);
    let rows: Vec<&str> = text_of(&files, "phase_scaling.csv").lines().skip(1).collect();
    assert_eq!(rows, [",push,push,a,r2,2,1,2,0,,,,", ",push,\"push, moved\",a,r4,4,1,1.25,0,,,,"]);
}

#[test]
fn each_cause_links_to_a_card_that_the_page_has() {
    let cases = [
        (Cause::StartUp, "iterations", "outside_loop"),
        (Cause::SerialCode, "runtime", "parallel_regions"),
        (Cause::UnevenSpeed, "phases", "phase_balance"),
        (Cause::Noise, "usage", "burst_lengths"),
        (Cause::LowerIpc, "phases", "phase_scaling"),
        (Cause::HostBound, "domains", "device_gaps"),
    ];
    for (cause, view, card) in cases {
        let location = Location { phase: Some("push".into()), ..Location::default() };
        let largest = RunResult {
            findings: vec![Finding { cause, location, ..Finding::default() }],
            ..structured(4, "push", 800)
        };
        let files = files(vec![structured(2, "push", 500), largest]);
        let page = text_of(&files, "report.html");
        assert!(page.contains(&format!(r##"<a href="#{view}" data-card="{card}" data-phase="push""##)), "{card}");
        assert!(page.contains(&format!(r#"" data-card="{card}">"#)), "{card}");
    }
}

#[test]
fn the_new_columns_of_the_findings_come_last() {
    let files = files(vec![structured(4, "push", 500)]);
    let mut lines = text_of(&files, "findings.csv").lines();
    assert_eq!(lines.next(), Some("run,run_id,metric,lost_ns,headline,evidence,cause,location,gain_ns"));
    let row = lines.next().unwrap();
    assert!(row.contains(",start_up,") && row.ends_with(",500"), "{row}");
}

#[test]
fn a_phase_named_like_markup_stays_text() {
    let files = files(vec![structured(4, &HOSTILE.repeat(3), 500)]);
    assert!(!text_of(&files, "report.html").contains("<img"));
    assert!(text_of(&files, "phases.csv").contains("\"'=</script>"));
}
