//! The JSON report of DLB's TALP.

mod region;

use std::path::Path;

use chrono::NaiveDateTime;
use poplake_model::input::{self, Fingerprint};
use poplake_model::{Anomaly, Doubt, Error, Facts, Result, Run, Totals};
use serde_json::Value;

use crate::json;
use region::Region;

/// The whole run's name since DLB 3.5, and before.
const WHOLE_RUN: [&str; 2] = ["Global", "Application"];

const NO_DATE: Anomaly = Anomaly::note("talp_timestamp", Doubt::None, "");
const NO_WHOLE_RUN: Anomaly = Anomaly::warning("talp_no_global_region", Doubt::All, "");
const NEGATIVE_TIMES: Anomaly =
    Anomaly::warning("talp_negative_time", Doubt::Regions, "regions have a negative time and were dropped");

pub fn looks_like(start: &str) -> bool {
    start.contains("\"dlbVersion\"") || (start.contains("\"Application\"") && start.contains("\"elapsedTime\""))
}

pub fn is_document(document: &Value) -> bool {
    document.get("dlbVersion").or(document.get("Application")).is_some()
}

pub fn read(path: &Path, document: &Value) -> Result<Run> {
    let mut run = Run { name: crate::stem(path, ".json"), ..Run::default() };
    fill(document, &mut run).map_err(|cause| Error::input(path, cause))?;
    let mut fingerprint = Fingerprint::default();
    fingerprint.add(document.to_string().as_bytes());
    run.content_hash = fingerprint.finish();
    Ok(run)
}

fn fill(document: &Value, run: &mut Run) -> Result<(), String> {
    let no_metrics = "it has no \"Application\" regions; run DLB 3.5 or later with --talp-summary=pop-metrics";
    let listed = document["Application"].as_object().ok_or(no_metrics)?;
    let whole_name = WHOLE_RUN.into_iter().find(|name| listed.contains_key(*name));
    let mut regions = Vec::new();
    for (name, metrics) in listed {
        let region = Region::parse(metrics, &document["resources"], process_list(document, name))
            .map_err(|cause| format!("region {name:?}: {cause}"))?;
        let is_whole = whole_name == Some(name);
        match region {
            Some(region) if region.has_negative_time() && is_whole => {
                return Err(format!("region {name:?} has a negative time"));
            }
            Some(region) if region.has_negative_time() => run.diagnostics.add(&NEGATIVE_TIMES, 1),
            Some(region) => regions.push(((!is_whole).then(|| name.clone()), region)),
            None => {}
        }
    }
    regions.sort_by(|one, other| one.0.cmp(&other.0));
    let (name, main) = match regions.first() {
        Some(whole @ (None, _)) => whole,
        _ => regions
            .iter()
            .max_by(|one, other| one.1.elapsed.total_cmp(&other.1.elapsed))
            .ok_or("no region took any time")?,
    };
    run.facts = facts(document, main)?;
    if let (None, Some(text)) = (run.facts.recorded, &run.facts.recorded_text) {
        run.diagnostics.describe(
            &NO_DATE,
            1,
            format!("the timestamp {text:?} is not a plausible ISO date, and is not used"),
        );
    }
    if name.is_some() {
        let message = "the report has no Global region, so only the regions that it names have metrics";
        run.diagnostics.describe(&NO_WHOLE_RUN, 1, message.to_owned());
        run.totals.push(Totals::default());
    }
    for (name, region) in &regions {
        let totals = region.totals(&run.facts, name.is_none(), &mut run.diagnostics);
        run.totals.push(Totals { region: name.clone(), ..totals });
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
    let recorded_text = document["timestamp"].as_str();
    let recorded = recorded_text.and_then(|text| {
        ["%FT%T", "%F %T"].into_iter().find_map(|layout| NaiveDateTime::parse_and_remainder(text, layout).ok())
    });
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
        recorded: recorded.and_then(|(time, _)| input::plausible(time)),
        recorded_text: recorded_text.map(str::to_owned),
        no_replay: Some("a TALP report has no timeline to replay".to_owned()),
        ..Facts::default()
    })
}
