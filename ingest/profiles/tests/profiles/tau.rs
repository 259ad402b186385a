use std::fs;

use poplake_model::{Reader, Run, Severity, Totals};
use poplake_profiles::Profiles;
use tempfile::TempDir;

use crate::support::{copy, cut_at, diagnostic, edit, fixture, kinds, partial, samples};
use crate::{error, read, read_all, times};

/// A profile of a thread that lives for 1000 µs: its `N.C.T`, its metadata, and its rows of name, exclusive time
/// and group. The root has the rest of the time.
type Written<'a> = (&'a str, &'a [(&'a str, &'a str)], &'a [(&'a str, u32, &'a str)]);

fn written(profiles: &[Written]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (id, metadata, rows) in profiles {
        let timed: u32 = rows.iter().filter(|(name, ..)| !name.contains("[SAMPLE]")).map(|(_, us, _)| us).sum();
        let mut text = format!("{} templated_functions_MULTI_TIME\n# Name <metadata>", rows.len() + 1);
        for (name, value) in *metadata {
            text += &format!("<attribute><name>{name}</name><value>{value}</value></attribute>");
        }
        text += &format!("</metadata>\n\".TAU application\" 1 1 {} 1000 0 GROUP=\"TAU_DEFAULT\"\n", 1000 - timed);
        for (name, us, group) in *rows {
            text += &format!("\"{name}\" 1 0 {us} {us} 0 GROUP=\"{group}\"\n");
        }
        fs::write(folder.path().join(format!("profile.{id}")), text).unwrap();
    }
    folder
}

fn field(case: &str) -> Run {
    read(&fixture(&format!("field/tau-{case}")))
}

fn useful_us(run: &Run) -> Vec<i64> {
    run.thread_totals.iter().map(|thread| thread.useful_ns / 1000).collect()
}

#[test]
fn mpi_counts_flat_rows_only() {
    let run = read(&fixture("other/tau"));
    let expected = Totals {
        runtime_ns: Some(1000e3),
        useful_total_ns: Some(1400e3),
        useful_avg_ns: Some(700e3),
        useful_max_ns: Some(800e3),
        outside_mpi_total_ns: Some(1400e3),
        outside_mpi_avg_ns: Some(700e3),
        outside_mpi_max_ns: Some(800e3),
        outside_mpi_node_max_ns: Some(800e3),
        mpi_io_ns: Some(50e3),
        mpi_io_max_ns: Some(50e3),
        ..Totals::default()
    };
    assert_eq!(run.totals, [expected]);
    assert_eq!((run.name.as_str(), run.facts.model().as_str(), run.facts.ranks, run.facts.nodes), ("tau", "MPI", 2, 2));
    assert_eq!((run.profile.len(), kinds(&run).len()), (8, 0));
    let solve = &run.profile[1];
    assert_eq!((solve.name.as_str(), solve.source.as_deref()), ("void solve(int, double *) C", Some("solve.c:10-42")));
    assert_eq!((solve.calls, solve.exclusive, solve.measure.as_str()), (Some(4.0), 700e3, "time"));
    assert_eq!(read(&fixture("other/tau/profile.1.0.0")).content_hash, run.content_hash);
}

#[test]
fn barriers_and_idle_workers_are_not_useful() {
    let run = read(&fixture("other/tau-multi"));
    assert_eq!((run.facts.model().as_str(), times(&run, 1e3)), ("OpenMP", [1000.0, 1200.0, 900.0]));
    let Totals { useful_instructions, useful_cycles, cycles_time_ns, .. } = run.totals[0];
    assert_eq!([useful_instructions, useful_cycles, cycles_time_ns], [Some(3.6e6), Some(2.4e6), Some(1.2e6)]);
    assert_eq!((run.profile[1].name.as_str(), run.profile.len()), ("for (loop body) at blur.c:5-9", 18));
    assert_eq!(kinds(&read(&fixture("other/tau-multi/MULTI__PAPI_TOT_INS"))), ["tau_no_clock"]);
}

#[test]
fn times_that_wrapped_are_corrected_only_on_evidence() {
    let folder = copy("other/tau");
    let file = |rank: u32| folder.path().join(format!("profile.{rank}.0.0"));
    edit(&file(0), " 100 1000 ", " 100 4294968296 ");
    edit(&file(0), " 150 150 ", " 4294967446 4294967446 ");
    let run = read(folder.path());
    assert_eq!((times(&run, 1e3), diagnostic(&run, "tau_wrapped_time").unwrap().count), ([1000.0, 1400.0, 800.0], 2));
    for rank in [0, 1] {
        edit(&file(rank), "Starting Timestamp", "Other");
    }
    assert_eq!(kinds(&read(folder.path())), ["tau_suspect_time"]);
}

#[test]
fn damage_is_named() {
    let folder = copy("other/tau");
    let file = folder.path().join("profile.1.0.0");
    fs::remove_file(folder.path().join("profile.0.0.0")).unwrap();
    edit(&file, " 400 400 ", " 300 300 ");
    assert_eq!(kinds(&read(folder.path())), ["missing_ranks", "tau_times_disagree"]);
    cut_at(&file, "GROUP");
    assert!(error(folder.path()).contains("profile.1.0.0, line 7: the file is cut off (it has 4 of 5 functions)"));
    assert!(read_all(folder.path(), &partial()).unwrap()[0].facts.partial);
    edit(&file, " 300 300 ", " 3o0 300 ");
    assert!(error(folder.path()).contains("line 6: function 4 of 5: expected a number, found \"3o0\""));
}

/// The expected values were summed from the files by a separate script.
#[test]
fn public_tau_profiles() {
    let Some(folder) = samples() else { return };
    let cases: [(_, _, _, &[&str]); 5] = [
        ("tau-mpi-cpi", 4, [55_329.0, 1706.0, 449.0], &[]),
        ("tau-mpi-series/np4", 4, [41_567_924.0, 31_262_160.0, 26_215_918.0], &[]),
        ("tau-mpi-series/np16", 16, [44_198_329.0, 34_042_872.0, 26_246_604.0], &[]),
        ("tau-mpi-series/np40", 40, [59_713_937.0, 39_086_292.0, 25_273_537.0], &[]),
        ("tau-openmp-multi", 12, [90_386.0, 11_789.0, 2276.0], &["tau_untimed_workers", "tau_wrapped_time_unused"]),
    ];
    for (name, threads, us, anomalies) in cases {
        let run = read(&folder.join(name));
        assert_eq!((run.facts.host_threads, times(&run, 1e3)), (threads, us), "{name}");
        assert_eq!(kinds(&run), anomalies, "{name}");
    }
}

#[test]
fn ranks_of_an_earlier_run_are_left_out() {
    let run = field("leftover-files");
    assert_eq!((useful_us(&run), kinds(&run)), (vec![600, 800], vec!["tau_leftover_files".to_owned()]));
    assert_eq!(run.thread_totals[0].mpi_ns, 400_000);
}

#[test]
fn threads_of_an_earlier_run_are_left_out_and_a_skewed_node_is_not() {
    const NOW: [(&str, &str); 2] = [("Hostname", "a"), ("Starting Timestamp", "1750000000500000")];
    let barrier = [("MPI_Barrier()", 100, "MPI")];
    let folder = written(&[
        ("0.0.0", &NOW, &barrier),
        ("0.0.1", &[("Ending Timestamp", "1750000000400000")], &[]),
        ("1.0.0", &[("Hostname", "b"), ("Starting Timestamp", "1750000000300000")], &barrier),
        ("2.0.0", &[("Hostname", "a"), ("Starting Timestamp", "1750000000300000")], &barrier),
        ("2.0.1", &[], &[]),
    ]);
    let run = read(folder.path());
    assert_eq!((useful_us(&run), diagnostic(&run, "tau_leftover_files").unwrap().count), (vec![900, 900], 3));
}

#[test]
fn metric_folders_of_an_earlier_run_are_left_out() {
    let folder = written(&[("0.0.0", &[("Starting Timestamp", "1750000009000000")], &[])]);
    let earlier = written(&[("0.0.0", &[("Starting Timestamp", "1750000000000000")], &[("MPI_Wait()", 1, "MPI")])]);
    fs::rename(earlier.path(), folder.path().join("MULTI__TIME")).unwrap();
    let run = read(folder.path());
    assert_eq!((useful_us(&run), kinds(&run)), (vec![1000], vec!["tau_leftover_files".to_owned()]));
}

#[test]
fn throttled_waits_are_named() {
    let message = diagnostic(&field("throttled-mpi"), "tau_throttled").unwrap().message;
    assert!(["MPI_Wait,", "upper bounds", "TAU_THROTTLE=0"].iter().all(|words| message.contains(words)), "{message}");
    let barrier = "for (barrier enter/exit) [OpenMP location: file:a.c <1, 2>] [THROTTLED]";
    let rows = [(barrier, 100, "TAU_DISABLE"), ("small() [THROTTLED]", 50, "TAU_DISABLE")];
    let run = read(written(&[("0.0.0", &[], &rows)]).path());
    assert_eq!((useful_us(&run), diagnostic(&run, "tau_throttled").unwrap().count), (vec![900], 1));
}

#[test]
fn waiting_in_any_runtime_is_not_useful() {
    assert_eq!(useful_us(&field("ompt-lock-wait")), [800, 400]);
    let cases = [
        ("OpenMP_Mutex_Waiting_Nest_Lock f [{a.c} {7, 0}]", 900),
        ("OpenMP_CRITICAL_REGION_WAIT: f", 900),
        ("OpenMP_Sync_Region_Taskgroup f", 900),
        ("void shmem_barrier_all(void) C", 900),
        ("cudaDeviceSynchronize", 900),
        ("hipError_t hipMemcpy(void *) C", 900),
        ("OpenMP_Mutex_Acquired_Lock spin_wait [{a.c} {7, 0}]", 1000),
        ("for (loop body) [OpenMP location: file:barrier.c <1, 2>]", 1000),
        ("cutMemcpyCost", 1000),
    ];
    for (name, useful) in cases {
        assert_eq!(useful_us(&read(written(&[("0.0.0", &[], &[(name, 100, "TAU_USER")])]).path())), [useful], "{name}");
    }
}

#[test]
fn every_wall_clock_tells_the_time() {
    assert_eq!(useful_us(&field("other-wall-clocks")), [600, 800]);
    for (metric, is_clock) in [("CRAY_TIMERS", true), ("Time", true), ("PAPI_TIME", true), ("CPU_TIME", false)] {
        let folder = written(&[("0.0.0", &[], &[])]);
        edit(&folder.path().join("profile.0.0.0"), "MULTI_TIME", &format!("MULTI_{metric}"));
        assert_eq!(read(folder.path()).totals[0].runtime_ns, is_clock.then_some(1e6), "{metric}");
    }
}

#[test]
fn a_folder_claims_only_its_own_profiles() {
    let folder = fixture("field/tau-folder-hides-subfolders");
    let claimed = ["profile.0.0.0", "MULTI__TIME/profile.0.0.0", "spawn-1", "spawn-1/profile.0.0.0", "t.prv"]
        .map(|name| Profiles.includes(&folder, &folder.join(name)));
    assert_eq!(claimed, [true, true, false, false, false]);
    assert!(Profiles.includes(&folder.join("profile.0.0.0"), &folder.join("profile.1.0.0")));
}

#[test]
fn a_thread_with_a_bad_counter_gives_none() {
    let for_good_rank = (Some(3.2e6), Some(1.6e6), Some(800e3), Some(1.0));
    let folder = copy("field/tau-negative-counter");
    let file = folder.path().join("MULTI__PAPI_TOT_INS/profile.1.0.0");
    let mut counts = "-2900000 -2800000";
    for other in ["-2900000 -2800000", "1.8446744e19 1.8446744e19", "0 100000"] {
        edit(&file, std::mem::replace(&mut counts, other), other);
        let run = read(folder.path());
        let it = &run.totals[0];
        assert_eq!(
            (it.useful_instructions, it.useful_cycles, it.cycles_time_ns, it.instruction_threads),
            for_good_rank
        );
        assert_eq!(kinds(&run), ["tau_bad_counters"]);
    }
}

#[test]
fn a_runtime_that_nothing_sees_is_warned_of() {
    assert_eq!(diagnostic(&field("no-mpi-timers"), "tau_mpi_not_measured").unwrap().count, 2);
    let threads = written(&[("0.0.0", &[], &[]), ("0.0.1", &[], &[])]);
    assert_eq!(kinds(&read(threads.path())), ["tau_waits_not_measured"]);
}

#[test]
fn samples_show_the_waiting_that_no_timer_sees() {
    let run = field("sampled-threads");
    assert_eq!((useful_us(&run), run.facts.model().as_str()), (vec![800_000, 400_000], "OpenMP"));
    assert!(diagnostic(&run, "tau_waits_from_samples").unwrap().message.starts_with("40 %"));

    // The samples in the MPI timer have been counted with it.
    let rows = [
        ("MPI_Wait()", 200, "MPI"),
        ("MPI_Wait() => [CONTEXT] MPI_Wait() => [SAMPLE] sched_yield", 200, "TAU_SAMPLE|TAU_CALLPATH"),
        (".TAU application => [CONTEXT] .TAU application => [SAMPLE] UNRESOLVED /lib/libomp.so", 300, "TAU_SAMPLE"),
        ("[SAMPLE] UNRESOLVED /lib/libomp.so", 300, "TAU_SAMPLE"),
    ];
    let run = read(written(&[("0.0.0", &[], &rows), ("0.0.1", &[], &rows[2..])]).path());
    assert_eq!((useful_us(&run), run.facts.model().as_str()), (vec![500, 700], "MPI+OpenMP"));
    assert!(diagnostic(&run, "tau_unsampled_time").unwrap().message.starts_with("60 %"));
}

#[test]
fn helpers_streams_and_files_are_not_taken_for_work_in_silence() {
    let folder = written(&[
        ("0.0.0", &[], &[("MPI_Init()", 100, "MPI"), ("write()", 200, "TAU_WRITE|TAU_IO")]),
        ("0.0.1", &[], &[("[PTHREAD] progress_engine [{p.c} {1, 0}]", 1000, "TAU_USER")]),
        ("0.0.2", &[("CUDA Stream", "7")], &[("saxpy", 300, "TAU_USER")]),
    ]);
    let run = read(folder.path());
    assert_eq!(useful_us(&run), [900, 300]);
    assert_eq!(kinds(&run), ["helper_threads", "io_counts_as_useful", "tau_gpu_threads", "tau_untimed_workers"]);
    let files = diagnostic(&run, "io_counts_as_useful").unwrap();
    assert_eq!((files.count, files.severity), (200_000, Severity::Warning));
}
