//! One run's file I/O: operations, request sizes, access patterns and files.

use poplake_results::{Detail, IoFile, IoOperation, IoPattern, IoSizeBin, Unit};

use super::histogram::doublings;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Cell, Column, Table, row};
use crate::number::binary_size;
use crate::outline::distinct;

pub fn cards(detail: &Detail) -> Vec<Card<'_>> {
    vec![
        operations(&detail.io_operations),
        sizes(&detail.io_sizes),
        patterns(&detail.io_patterns),
        files(&detail.io_files),
    ]
}

fn api_name(api: &str) -> &str {
    match api {
        "posix" => "POSIX",
        "mpi" => "MPI-IO",
        other => other,
    }
}

fn operations(operations: &[IoOperation]) -> Card<'_> {
    let columns = vec![
        Column::text("api", "API"),
        Column::text("operation", "Operation"),
        Column::number("time_ns", "Time", Unit::Ns).with_bars(),
        Column::number("calls", "Calls", Unit::Count),
        Column::number("bytes", "Volume", Unit::Bytes),
        Column::number("bytes_per_second", "Bandwidth", Unit::BytesPerSecond),
    ];
    let rows = operations.iter().map(|kind| {
        row![api_name(&kind.api), &kind.operation, kind.time_ns, kind.calls, kind.bytes, kind.bytes_per_second]
    });
    Card::new("io", "Time by operation").caption("Summed over all threads.").table(Table::new(
        "io_operations",
        columns,
        rows,
    ))
}

fn sizes(bins: &[IoSizeBin]) -> Card<'_> {
    let starts = doublings(bins.iter().map(|bin| bin.min_bytes));
    let curve = |(api, operation): (&String, &String)| {
        let own = |start: i64| {
            bins.iter().find(|bin| bin.api == *api && bin.operation == *operation && bin.min_bytes == start)
        };
        let requests = starts.iter().map(|&start| own(start).map(|bin| bin.requests as f64));
        Curve::new(&format!("{} {operation}", api_name(api)), requests)
    };
    let chart = Chart::Columns {
        labels: starts.iter().map(|&start| binary_size(start as f64)).collect(),
        x_title: "Request size, up to twice this",
        unit: Unit::Count,
        stacked: false,
        series: distinct(bins.iter().map(|bin| (&bin.api, &bin.operation))).into_iter().map(curve).collect(),
    };
    let columns = vec![
        Column::text("api", "API"),
        Column::text("operation", "Operation"),
        Column::number("min_bytes", "Size from", Unit::Bytes),
        Column::number("requests", "Requests", Unit::Count),
        Column::number("time_ns", "Time", Unit::Ns),
        Column::number("bytes", "Volume", Unit::Bytes),
    ];
    let rows = bins.iter().map(|bin| {
        let size = Cell::Worded(bin.min_bytes as f64, binary_size(bin.min_bytes as f64));
        row![api_name(&bin.api), &bin.operation, size, bin.requests, bin.time_ns, bin.bytes]
    });
    Card::new("io", "Requests by size")
        .caption("Many small requests pay the file system's latency many times.")
        .half()
        .chart(chart)
        .table(Table::new("io_sizes", columns, rows))
}

fn patterns(patterns: &[IoPattern]) -> Card<'_> {
    let columns = vec![
        Column::text("operation", "Operation"),
        Column::text("pattern", "Pattern"),
        Column::number("requests", "Requests", Unit::Count).with_bars(),
        Column::number("bytes", "Volume", Unit::Bytes),
        Column::number("time_ns", "Time", Unit::Ns),
    ];
    let rows =
        patterns.iter().map(|kind| row![&kind.operation, &kind.pattern, kind.requests, kind.bytes, kind.time_ns]);
    Card::new("io", "Access patterns")
        .caption("Where each request lies relative to the one before. Consecutive is the cheapest.")
        .half()
        .table(Table::new("io_patterns", columns, rows))
}

fn files(files: &[IoFile]) -> Card<'_> {
    let mut columns = vec![
        Column::text("file", "File"),
        Column::number("time_ns", "Time", Unit::Ns).with_bars(),
        Column::number("tasks", "Ranks", Unit::Count),
        Column::number("opens", "Opens", Unit::Count),
        Column::number("read_requests", "Reads", Unit::Count),
        Column::number("read_bytes", "Read", Unit::Bytes),
        Column::number("write_requests", "Writes", Unit::Count),
        Column::number("write_bytes", "Written", Unit::Bytes),
    ];
    columns.extend(["read_ns", "write_ns", "reading_tasks", "writing_tasks", "main_task_bytes"].map(Column::csv_only));
    let rows = files.iter().map(|file| {
        let mut cells =
            row![file.file.as_deref().unwrap_or("(unnamed descriptors)"), file.time_ns, file.tasks, file.opens];
        cells.extend(row![file.read_requests, file.read_bytes, file.write_requests, file.write_bytes]);
        cells.extend(row![file.read_ns, file.write_ns, file.reading_tasks, file.writing_tasks, file.main_task_bytes]);
        cells
    });
    Card::new("io", "Files").table(Table::new("io_files", columns, rows).showing(20))
}
