//! ONE View's own tables: whichever of them a version wrote.

use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDateTime};
use poplake_model::{Anomaly, Doubt, Facts, Result, Run, input};

use super::hints;
use super::table::{Loader, Table};

/// Sampling less of the wall time than this is worth a warning.
const SAMPLED_SHARE: f64 = 0.9;
/// The Lua files that hold the wall time, with its name there.
const WALL_TIMES_IN_LUA: [(&str, &str); 2] = [("global_metrics.lua", "application_time"), ("time.lua", "time")];

const PARTLY_SAMPLED: Anomaly = Anomaly::warning("maqao_partly_sampled", Doubt::All, "");

/// The run must have its duration.
pub fn read(folder: &Path, loader: &mut Loader, run: &mut Run) -> Result<()> {
    let mut wall_s = None;
    if let Some(path) = existing(folder, "global_metrics.csv") {
        let metrics = loader.load_pairs(&path)?;
        run.hints.extend(hints::of_global_metrics(&metrics)?);
        wall_s = metrics.metric("application_time").map(|row| row.number("value")).transpose()?.flatten();
    } else if let Some(path) = existing(folder, "static_speedup_if.csv") {
        run.hints.extend(hints::of_cumulative_speedups(&loader.load(&path, &[])?)?);
    }
    if let Some(path) = existing(folder, "expert_loops.csv") {
        run.hints.extend(hints::of_loops(&loader.load(&path, &["ID"])?)?);
    }
    if let Some(path) = existing(folder, "local_vars.csv") {
        add_date(&loader.load_pairs(&path)?, &mut run.facts);
    }
    for (file, name) in WALL_TIMES_IN_LUA {
        if let Some(path) = existing(folder, file).filter(|_| wall_s.is_none()) {
            wall_s = lua_number(&input::read_text(&path)?, name);
        }
    }
    let sampled_s = run.facts.duration_ns as f64 / 1e9;
    if let Some(wall_s) = wall_s.filter(|wall_s| sampled_s < SAMPLED_SHARE * wall_s) {
        let message = format!(
            "the longest thread was sampled for {sampled_s:.2} s of the run's {wall_s:.2} s; the metrics cover that time only"
        );
        run.diagnostics.describe(&PARTLY_SAMPLED, 1, message);
    }
    Ok(())
}

fn existing(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|path| path.exists())
}

fn add_date(variables: &Table, facts: &mut Facts) {
    let value = |name| variables.metric(name).and_then(|row| row.text("value"));
    let universal = value("universal_timestamp").and_then(|seconds| DateTime::from_timestamp(seconds.parse().ok()?, 0));
    let local = || NaiveDateTime::parse_from_str(value("timestamp")?, "%Y-%m-%d %H:%M:%S").ok();
    facts.recorded = universal.map(|time| time.naive_utc()).or_else(local).and_then(input::plausible);
    facts.recorded_text = value("timestamp").map(str::to_owned);
}

/// The number assigned to a name, as in `name = 5`, `["name"] = "5"` or `name = { value = 5 }`.
fn lua_number(text: &str, name: &str) -> Option<f64> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty() && *word != "value").collect();
    let mut values = words.array_windows().filter(|[key, _]| *key == name).map(|[_, value]| value);
    values.find_map(|value| value.parse().ok().filter(|number: &f64| number.is_finite()))
}
