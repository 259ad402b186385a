//! BasicAnalysis's four I/O files.

use super::*;

/// The run lasts 250 µs, of which the tasks are useful for 310 in all, and each call takes 10.
///
/// | Task | Reads | Writes | Opens | Closes | Seeks |
/// |---|---|---|---|---|---|
/// | 1 | | 100 bytes each at 0, 100, 300, 500 and 0 of `out.dat`; 50 to a terminal | 1 | 1 | 4 |
/// | 2 | 400 bytes each at 0 and 400 of `in.dat` | 200 bytes at an unknown offset of `out.dat` | 2 | 2 | |
fn analysed() -> Sandbox {
    let folder = folder();
    let read = |name: &str| std::fs::read_to_string(trace(name)).unwrap();
    folder.write("io.prv", read("worked/io_files.prv").replace(":250_ns:", ":250:"));
    folder.write("io.pcf", read("worked/io_files.pcf"));
    folder.ok(&["modelfactors", "io.prv"]);
    folder
}

fn records(folder: &Sandbox, file: &str) -> Vec<String> {
    folder.read(file).lines().skip(1).map(|line| line.split_once(';').unwrap().1.to_owned()).collect()
}

/// The critical path is 20 + 60 + 20 + 20 + 40. Data access takes 60 and 30, and file management 60 and 40.
#[test]
fn io_metrics_has_every_row() {
    let wanted = r##""Number of processes";2
"I/O Critical-Path Efficiency (%)";49.206349
"I/O Efficiency (%)";62.000000
"Data Access Efficiency (%)";77.500000
"File Management Efficiency (%)";80.000000
"I/O Load Balance (%)";79.365079
"I/O time fraction, average (%)";38.000000
"I/O time fraction, maximum (%)";48.000000
"I/O participation (%)";100.000000
"MPI-IO contribution (%)";0.000000
"POSIX and ANSI C contribution (%)";100.000000
"Read contribution to Data Access (%)";22.222222
"Write contribution to Data Access (%)";77.777778
"Data Access Load Balance (%)";75.000000
"Read Load Balance (%)";100.000000
"Write Load Balance (%)";58.333333
"Open contribution to File Management (%)";30.000000
"Close contribution to File Management (%)";30.000000
"Seek contribution to File Management (%)";40.000000
"Control contribution to File Management (%)";0.000000
"Other calls contribution to File Management (%)";0.000000
"File Management Load Balance (%)";83.333333
"Open Load Balance (%)";75.000000
"Read time (s)";0.000020
"Read operations";2.000000
"Read mean duration (us)";10.000000
"Write time (s)";0.000070
"Write operations";7.000000
"Write mean duration (us)";10.000000
"Open time (s)";0.000030
"Open operations";3.000000
"Open mean duration (us)";10.000000
"Close time (s)";0.000030
"Close operations";3.000000
"Close mean duration (us)";10.000000
"Seek time (s)";0.000040
"Seek operations";4.000000
"Seek mean duration (us)";10.000000
"Control (ioctl) time (s)";Non-Avail
"Control (ioctl) operations";Non-Avail
"Control (ioctl) mean duration (us)";Non-Avail
"Other calls time (s)";Non-Avail
"Other calls operations";Non-Avail
"Other calls mean duration (us)";Non-Avail
"Read volume (bytes)";800.000000
"Read mean request size (bytes)";400.000000
"Read request-size coverage (%)";100.000000
"Write volume (bytes)";750.000000
"Write mean request size (bytes)";107.142857
"Write request-size coverage (%)";100.000000
"Files accessed";2.000000
"Processes per file, maximum";2.000000
"Volume moved by the main process of each file (%)";86.666667
"File-name coverage of the volume (%)";96.774194
"Read volume in consecutive requests (%)";50.000000
"Read volume re-accessed (%)";0.000000
"Read offset coverage (%)";100.000000
"Write volume in consecutive requests (%)";14.285714
"Write volume re-accessed (%)";20.000000
"Write offset coverage (%)";83.333333
"Seeks to the current position (%)";25.000000
#
"##;
    assert_eq!(analysed().read("io_metrics.csv"), wanted);
}

#[test]
fn every_access_class_is_listed_for_the_run_and_for_each_file() {
    let folder = analysed();
    assert_eq!(
        records(&folder, "io_access_pattern.csv"),
        [
            r#""read";"First";1;400;10.000;50.000000;50.000000;50.000000"#,
            r#""read";"Consecutive";1;400;10.000;50.000000;50.000000;50.000000"#,
            r#""read";"Strided";0;0;0.000;0.000000;0.000000;0.000000"#,
            r#""read";"Forward";0;0;0.000;0.000000;0.000000;0.000000"#,
            r#""read";"Backward";0;0;0.000;0.000000;0.000000;0.000000"#,
            r#""read";"Unknown offset";0;0;0.000;0.000000;0.000000;0.000000"#,
            r#""write";"First";1;100;10.000;16.666667;14.285714;16.666667"#,
            r#""write";"Consecutive";1;100;10.000;16.666667;14.285714;16.666667"#,
            r#""write";"Strided";1;100;10.000;16.666667;14.285714;16.666667"#,
            r#""write";"Forward";1;100;10.000;16.666667;14.285714;16.666667"#,
            r#""write";"Backward";1;100;10.000;16.666667;14.285714;16.666667"#,
            r#""write";"Unknown offset";1;200;10.000;16.666667;28.571429;16.666667"#,
        ]
    );

    let text = folder.read("io_files.csv");
    let headings: Vec<_> = text.lines().next().unwrap().split(';').map(|name| name.trim_matches('"')).collect();
    assert_eq!(headings[16..19], ["Bytes (%)", "Read first requests (%)", "Read first bytes (%)"]);
    assert_eq!(headings[39..], ["Write unknown offset requests (%)", "Write unknown offset bytes (%)"]);
    // Of 190 µs and 1550 bytes.
    let totals = [
        r#""out.dat";2;2;140.000000;0;0;0.000000;0;6;700;60.000000;2;500;71.428571;73.684211;45.161290"#,
        r#""in.dat";1;1;40.000000;2;800;20.000000;1;0;0;0.000000;0;800;100.000000;21.052632;51.612903"#,
        r#""(descriptors without a traced open)";1;0;10.000000;0;0;0.000000;0;1;50;10.000000;1;Non-Avail;Non-Avail;5.263158;3.225806"#,
    ];
    let none = ";Non-Avail".repeat(12);
    let reads = ";50.000000".repeat(4) + &";0.000000".repeat(8);
    let writes = ";16.666667;14.285714".repeat(5) + ";16.666667;28.571429";
    assert_eq!(
        records(&folder, "io_files.csv"),
        [[totals[0], &none, &writes].concat(), [totals[1], &reads, &none].concat(), [totals[2], &none, &none].concat()]
    );
}

/// MPI-IO writes 1000 bytes in 40 ns and 500 in 20. The first makes a POSIX write of 20 ns.
#[test]
fn request_sizes_share_an_operation_between_both_apis() {
    let folder = folder();
    folder.ok(&["modelfactors", &worked("io_mpi")]);
    assert_eq!(
        records(&folder, "io_request_sizes.csv"),
        [
            r#""POSIX/ANSI C";"write";"512-1024 B";512;1024;1;0.020;1000;33.333333;25.000000;40.000000"#,
            r#""MPI-IO";"write";"256-512 B";256;512;1;0.020;500;33.333333;25.000000;20.000000"#,
            r#""MPI-IO";"write";"512-1024 B";512;1024;1;0.040;1000;33.333333;50.000000;40.000000"#,
        ]
    );
}

#[test]
fn a_trace_that_is_merged_twice_keeps_its_io_rows() {
    let folder = folder();
    folder.ok(&["analyze-trace", &worked("io_2")]);
    folder.ok(&["merge-trace-results", "io_2.rawdata.json", "io_2.rawdata.json"]);
    folder.ok(&["compute-metrics-from-merged", "--merged-input", "merged_rawdata.json"]);
    assert!(folder.read("io_metrics.csv").contains("\n\"Open operations\";2.000000\n"));
}

#[test]
fn damaged_details_are_refused() {
    let folder = folder();
    folder.ok(&["analyze-trace", &worked("io_2")]);
    folder.write("bad.json", folder.read("io_2.rawdata.json").replace("\"figures\"", "\"fig\""));
    folder.fails(&["merge-trace-results", "bad.json"], 3, &["bad.json", "poplake_details", "figures"]);
}

#[test]
fn the_tables_of_a_recorded_trace_agree_on_its_volume() {
    let (folder, trace) = (folder(), "posix_io/posix_io_4.prv.gz");
    folder.ok(&line("modelfactors", &[recorded(trace)]));
    let efficiency = 100.0 * known_answer(trace, "io_efficiency");
    assert!(folder.read("io_metrics.csv").contains(&format!("\n\"I/O Efficiency (%)\";{efficiency:.6}\n")));
    let sum = |file: &str, column: &str| -> f64 {
        let mut table = csv::ReaderBuilder::new().delimiter(b';').from_path(folder.path(file)).unwrap();
        let place = table.headers().unwrap().iter().position(|name| name == column).unwrap();
        table.records().map(|record| record.unwrap()[place].parse::<f64>().unwrap()).sum()
    };
    let bytes = sum("io_files.csv", "Read bytes") + sum("io_files.csv", "Write bytes");
    assert!(bytes > 0.0);
    assert_eq!([sum("io_request_sizes.csv", "Bytes"), sum("io_access_pattern.csv", "Bytes")], [bytes; 2]);
}
