//! ClockTalk's output forms and files.

use super::*;

const LONG_FORM: &str = "\
==============================================
       runtime= 1.20 us
traced-runtime= 1.20 us
 ideal-runtime= 1.00 us
    max-useful= 0.90 us
    avg-useful= 0.80 us
==============================================
Overview of the Efficiency metrics:
==============================================
                       Trace mode |        MPI
          Processes [Trace Order] |       2[1]
==============================================
Global efficiency                 |     66.67% ( 67%)
-- Parallel efficiency            |     66.67% ( 67%)
   -- Load balance                |     88.89%
   -- Communication efficiency    |     75.00% ( 75%)
      -- Serialization efficiency |     90.00%
      -- Transfer efficiency      |     83.33% ( 83%)
-- Computation scalability        |  Non-Avail
   -- IPC scalability             |  Non-Avail
   -- Instruction scalability     |  Non-Avail
   -- Frequency scalability       |  Non-Avail
==============================================
";

#[test]
fn clocktalk_prints_both_forms() {
    let folder = folder();
    assert_eq!(folder.ok(&line("clocktalk late.prv", &[])), SHORT_FORM);
    assert_eq!(folder.ok(&line("clocktalk -P late.prv", &[])), LONG_FORM);
    // A bare limit is in KiB, and below it the send does not wait.
    assert!(folder.ok(&line("clocktalk --eager-limit=65 late.prv", &[])).contains("  ideal= 0.90 us\n"));
    assert!(!folder.path("lake").exists() && folder.files("tmp").is_empty());
}

#[test]
fn clocktalk_can_count_flushes_as_useful() {
    let folder = folder();
    let flush = "1:1:1:1:1:600:800:12\n2:1:1:1:1:600:40000003:1\n";
    let trace = LATE_RECEIVER
        .replace("1:1:1:1:1:600:1200:1\n2:1:1:1:1:600:50000001:0\n", &format!("2:1:1:1:1:600:50000001:0\n{flush}"))
        .replace("2:1:1:1:1:1200:", "1:1:1:1:1:800:1200:1\n2:1:1:1:1:800:40000003:0\n2:1:1:1:1:1200:");
    folder.write("flush.prv", trace);
    assert_eq!(folder.ok(&line("clocktalk --ignore-events=flush flush.prv", &[])), SHORT_FORM);
    assert!(folder.ok(&line("clocktalk flush.prv", &[])).contains("   uavg= 0.70 us\n"));
}

#[test]
fn clocktalk_writes_its_profile_and_monitors() {
    let folder = folder();
    let printed = folder.ok(&line("clocktalk -X -m window,event --wmon-len=300 late.prv", &[]));
    assert_eq!(printed, format!("Event-driven monitoring rank: 0\n{SHORT_FORM}"));
    let lines = |name: &str| folder.read(name).lines().map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(
        lines("late.prv.clocktalk.aggregated.txt"),
        [
            "rank Outside-MPI MPI Useful Flush Disabled start end nevts nsends nrecvs ncolls",
            "   0        0.70 0.50   0.70  0.00     0.00  0.00 1.20     2      1      0      0",
            "   1        0.90 0.30   0.90  0.00     0.00  0.00 1.20     2      0      1      0",
            "",
            "     Outside-MPI MPI Useful Flush Disabled start end nevts nsends nrecvs ncolls",
            " Tot        1.60 0.80   1.60  0.00     0.00  0.00 2.40  4.00   1.00   1.00   0.00",
            " Avg        0.80 0.40   0.80  0.00     0.00  0.00 1.20  2.00   0.50   0.50   0.00",
            " Max        0.90 0.50   0.90  0.00     0.00  0.00 1.20  2.00   1.00   1.00   0.00",
            " Min        0.70 0.30   0.70  0.00     0.00  0.00 1.20  2.00   0.00   0.00   0.00",
            "  LB         89% 80%    89% -nan%    -nan% -nan% 100%  100%    50%    50%  -nan%",
        ]
    );
    // Only at 900 has each rank had two events. By then they have worked 400 and 600, and rank 0 has waited 300.
    assert_eq!(
        lines("late.prv.wm.dat"),
        [
            "     #elapsed-1     max-ideal-2     avg-ideal-3    max-useful-4    avg-useful-5   elapsed-loc-6     ideal-loc-7     min-nevts-8",
            "9.000000000e+02 7.000000000e+02 6.500000000e+02 6.000000000e+02 5.000000000e+02 9.000000000e+02 7.000000000e+02 2.000000000e+00",
            "1.200000000e+03 3.000000000e+02 3.000000000e+02 3.000000000e+02 3.000000000e+02 3.000000000e+02 3.000000000e+02 0.000000000e+00",
        ]
    );
    // Rank 0 returns to work at 600, which is 400 on its ideal clock. The ranks have worked 100 and 400.
    assert_eq!(
        lines("late.prv.em.dat"),
        [
            "     #elapsed-1        traced-2         ideal-3    max-useful-4    avg-useful-5  cum-load-bal-6   cum-ser-eff-7  cum-xfer-eff-8  loc-load-bal-9  loc-ser-eff-10 loc-xfer-eff-11",
            "0.000000000e+00 0.000000000e+00 0.000000000e+00 0.000000000e+00 0.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00 1.000000000e+00",
            "6.000000000e-07 6.000000000e-07 4.000000000e-07 4.000000000e-07 2.500000000e-07 6.250000000e-01 1.000000000e+00 6.666666667e-01 6.250000000e-01 1.000000000e+00 6.666666667e-01",
        ]
    );
    let printed = folder.ok(&line("clocktalk -m event --emon-rank=7 late.prv", &[]));
    assert!(printed.starts_with("Event-driven monitoring rank: 7 -> 1\n"), "{printed}");
    assert!(lines("late.prv.em.dat")[2].starts_with("7.000000000e-07 7.000000000e-07 4.000000000e-07 "));
}
