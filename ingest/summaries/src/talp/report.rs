//! From one execution's report to its run.

use std::path::Path;

use chrono::{DateTime, NaiveDateTime};
use poplake_model::{Anomaly, CUT_OFF, Diagnostics, Doubt, Error, Facts, Result, Run, Totals, input};
use serde_json::Value;

use super::region::Region;
use super::totals;
use crate::json;

/// The whole run's name since DLB 3.5, and before.
pub const WHOLE_RUN: [&str; 2] = ["Global", "Application"];

const NO_DATE: Anomaly = Anomaly::note("talp_timestamp", Doubt::None, "");
const NO_WHOLE_RUN: Anomaly = Anomaly::warning("talp_no_global_region", Doubt::All, "");
const NEGATIVE_TIMES: Anomaly =
    Anomaly::warning("talp_negative_time", Doubt::Regions, "regions have a negative time and were dropped");
const ON_SOME_RANKS: Anomaly = Anomaly::note(
    "talp_region_on_some_ranks",
    Doubt::None,
    "regions ran on some ranks only, and their metrics cover those, as TALP's do",
);

pub struct Report {
    pub name: String,
    /// In the layout of TALP's JSON.
    pub document: Value,
    /// What came up while the document was put together.
    pub diagnostics: Diagnostics,
}

impl Report {
    pub fn new(name: String, document: Value) -> Self {
        Self { name, document, diagnostics: Diagnostics::default() }
    }

    pub fn into_run(self, path: &Path) -> Result<Run> {
        let content_hash = input::digest(&self.document.to_string());
        let mut run = Run { name: self.name, content_hash, diagnostics: self.diagnostics, ..Run::default() };
        add_regions(&self.document, &mut run).map_err(|cause| Error::input(path, cause))?;
        add_date(&self.document, &mut run);
        add_git_fields(&self.document["metadata"], &mut run);
        run.facts.partial = run.diagnostics.count(&CUT_OFF) > 0;
        Ok(run)
    }
}

/// A timestamp as TALP writes it, without a zone. Whatever follows the seconds is ignored.
pub fn parse_time(text: &str) -> Option<NaiveDateTime> {
    let parsed =
        ["%FT%T", "%F %T"].into_iter().find_map(|layout| NaiveDateTime::parse_and_remainder(text, layout).ok());
    parsed.map(|(time, _)| time)
}

fn add_regions(document: &Value, run: &mut Run) -> Result<(), String> {
    let (whole, parts) = parse_regions(document, &mut run.diagnostics)?;
    let longest_part =
        || parts.iter().map(|(_, region)| region).max_by(|one, other| one.elapsed.total_cmp(&other.elapsed));
    let main = whole.as_ref().or_else(longest_part).ok_or("no region took any time")?;
    run.facts = facts(document, main)?;
    if let Some(whole) = &whole {
        run.totals.push(totals::of(whole, &run.facts, &mut run.diagnostics));
        totals::check_coverage(whole, &mut run.diagnostics);
        run.thread_totals = totals::of_threads(whole);
    } else {
        let message = "the report has no Global region, so only the regions that it names have metrics";
        run.diagnostics.describe(&NO_WHOLE_RUN, 1, message.to_owned());
        run.totals.push(Totals::default());
    }
    for (name, region) in parts {
        run.diagnostics.add(&ON_SOME_RANKS, u64::from(region.ranks < region.ranks_of_run));
        run.totals.push(Totals { region: Some(name), ..totals::of(&region, &run.facts, &mut run.diagnostics) });
    }
    Ok(())
}

type NamedRegions = Vec<(String, Region)>;

/// The whole run, and the other regions that ran, by name.
fn parse_regions(document: &Value, diagnostics: &mut Diagnostics) -> Result<(Option<Region>, NamedRegions), String> {
    let no_metrics = "it has no \"Application\" regions; run DLB 3.5 or later with --talp-summary=pop-metrics";
    let listed = document["Application"].as_object().ok_or(no_metrics)?;
    let whole_name = WHOLE_RUN.into_iter().find(|name| listed.contains_key(*name));
    let mut whole = None;
    let mut parts = Vec::new();
    for (name, metrics) in listed {
        let parsed = Region::parse(metrics, &document["resources"], process_list(document, name));
        let Some(region) = parsed.map_err(|cause| format!("region {name:?}: {cause}"))? else { continue };
        if whole_name == Some(name) {
            check_whole(&region).map_err(|cause| format!("region {name:?}{cause}"))?;
            whole = Some(region);
        } else if region.has_negative_time() {
            diagnostics.add(&NEGATIVE_TIMES, 1);
        } else {
            parts.push((name.clone(), region));
        }
    }
    parts.sort_by(|one, other| one.0.cmp(&other.0));
    Ok((whole, parts))
}

fn check_whole(region: &Region) -> Result<(), String> {
    if region.has_negative_time() {
        return Err(" has a negative time".to_owned());
    }
    if region.cpus < region.ranks_of_run {
        return Err(format!(": \"numCpus\" is too small: {} CPUs for {} ranks", region.cpus, region.ranks_of_run));
    }
    Ok(())
}

/// The region's times for each process, under either of their two layouts.
fn process_list<'a>(document: &'a Value, region: &str) -> &'a [Value] {
    let old = || document["region"].as_array()?.iter().find(|entry| entry["name"] == region)?["process"].as_array();
    document["Process"][region].as_array().or_else(old).map_or(&[], Vec::as_slice)
}

fn facts(document: &Value, main: &Region) -> Result<Facts, String> {
    let ranks = main.ranks.max(1);
    let runtimes = [("MPI", main.ranks > 0 || main.mpi > 0.0), ("OpenMP", main.uses_openmp()), ("GPU", main.gpus > 0)];
    Ok(Facts {
        format: "talp".to_owned(),
        runtimes: runtimes.iter().filter(|(_, used)| *used).map(|(name, _)| (*name).to_owned()).collect(),
        ranks,
        threads: main.cpus.div_ceil(ranks),
        host_threads: main.cpus,
        // TALP merges a device's streams.
        streams: main.gpus,
        devices: main.gpus,
        nodes: json::count(&document["resources"]["numNodes"], "numNodes")?.unwrap_or(main.nodes),
        duration_ns: main.elapsed as i64,
        no_replay: Some("a TALP report has no timeline to replay".to_owned()),
        ..Facts::default()
    })
}

fn add_date(document: &Value, run: &mut Run) {
    let Some(text) = document["timestamp"].as_str() else { return };
    run.facts.recorded_text = Some(text.to_owned());
    run.facts.recorded = parse_time(text).and_then(input::plausible);
    if run.facts.recorded.is_none() {
        let message = format!("the timestamp {text:?} is not a plausible ISO date, and is not used");
        run.diagnostics.describe(&NO_DATE, 1, message);
    }
}

/// What `talp metadata` of TALP-Pages adds. Outside a CI job it writes placeholders such as "unkown commit".
fn add_git_fields(metadata: &Value, run: &mut Run) {
    for (key, label) in [("gitCommit", "commit"), ("gitBranch", "branch")] {
        // Git allows no space in either.
        let is_real = |value: &&str| !value.is_empty() && !value.contains(char::is_whitespace);
        if let Some(value) = metadata[key].as_str().map(str::trim).filter(is_real) {
            run.labels.insert(label.to_owned(), value.to_owned());
        }
    }
    if let Some(text) = metadata["gitTimestamp"].as_str() {
        let with_zone = DateTime::parse_from_rfc3339(text).ok().map(|time| time.naive_utc());
        run.commit_time = with_zone.or_else(|| parse_time(text)).and_then(input::plausible);
    }
}
