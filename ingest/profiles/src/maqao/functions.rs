//! One thread's time by function and by loop.

use std::collections::BTreeMap;
use std::path::PathBuf;

use poplake_model::{Anomaly, Doubt, ProfileRow, Result, Run, Thread};

use super::categories::Sampled;
use super::table::{Loader, Row, Table};

/// How the columns of exclusive time begin since version 2.21, and before. They end in `_p` and `_s`.
const EXCLUSIVE: [&str; 2] = ["exc_time", "time"];
const INCLUSIVE: &str = "inc_time";
/// Seconds and percent both have two decimals, so below this lifetime the percent is the finer.
const FINER_IN_PERCENT_NS: f64 = 100e9;

const NO_PROFILE: Anomaly =
    Anomaly::warning("maqao_no_thread_profile", Doubt::Regions, "threads have no table of functions");

pub struct Tables {
    functions: Option<Table>,
    loops: Option<Table>,
}

/// A serial run may have only the tables that sum over all threads.
pub fn load(
    files: &BTreeMap<String, PathBuf>,
    thread: &Sampled,
    is_serial: bool,
    loader: &mut Loader,
) -> Result<Tables> {
    let mut load = |kind: &str| {
        let own = files.get(&format!("lprof_{kind}_{}_{}_{}.csv", thread.node, thread.process, thread.id));
        let of_all = files.get(&format!("lprof_{kind}.csv")).filter(|_| is_serial);
        own.or(of_all).map(|path| loader.load(path, &["function_name"])).transpose()
    };
    Ok(Tables { functions: load("functions")?, loops: load("loops")? })
}

pub fn add_rows(tables: &Tables, thread: &Thread, lifetime_ns: f64, run: &mut Run) -> Result<()> {
    run.diagnostics.add(&NO_PROFILE, tables.functions.is_none().into());
    for row in tables.functions.iter().flat_map(Table::rows) {
        let name = row.text("function_name").unwrap_or("unknown function").to_owned();
        run.profile.push(ProfileRow { kind: "function".to_owned(), name, ..times(row, thread, lifetime_ns)? });
    }
    for row in tables.loops.iter().flat_map(Table::rows) {
        let name = loop_name(row.text("loop_id").unwrap_or("?"), row.text("function_name"));
        run.profile.push(ProfileRow { kind: "loop".to_owned(), name, ..times(row, thread, lifetime_ns)? });
    }
    Ok(())
}

pub fn loop_name(id: &str, function: Option<&str>) -> String {
    function.map_or_else(|| format!("Loop {id}"), |function| format!("Loop {id} in {function}"))
}

fn times(row: Row, thread: &Thread, lifetime_ns: f64) -> Result<ProfileRow> {
    let [new_name, old_name] = EXCLUSIVE;
    let exclusive = time_ns(row, new_name, lifetime_ns)?.or(time_ns(row, old_name, lifetime_ns)?);
    let no_time = || row.fault(format!("there is no number under \"{new_name}_p\" or \"{old_name}_p\""));
    Ok(ProfileRow {
        task: thread.task,
        thread: thread.thread,
        module: row.text("module").map(str::to_owned),
        source: row.text("source_info").map(str::to_owned),
        measure: "time".to_owned(),
        exclusive: exclusive.ok_or_else(no_time)?,
        inclusive: time_ns(row, INCLUSIVE, lifetime_ns)?,
        ..ProfileRow::default()
    })
}

fn time_ns(row: Row, name: &str, lifetime_ns: f64) -> Result<Option<f64>> {
    let by_percent = row.number(&format!("{name}_p"))?.map(|percent| percent / 100.0 * lifetime_ns);
    let by_seconds = row.number(&format!("{name}_s"))?.map(|seconds| seconds * 1e9);
    Ok(if lifetime_ns < FINER_IN_PERCENT_NS { by_percent.or(by_seconds) } else { by_seconds.or(by_percent) })
}
