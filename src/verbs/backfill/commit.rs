//! Takes the table's rows into the lake.

use std::path::Path;

use chrono::Utc;
use futures::StreamExt;
use poplake_lake::schema::RUNS;
use poplake_lake::{Arrival, Edit, Entry, Manifest, Results};
use poplake_model::Facts;
use poplake_query::DEFINITIONS_VERSION;
use poplake_query::engine::run_row;
use poplake_query::select::configuration;

use super::table::{self, Row};
use crate::{Given, IngestOptions, Ingested, IngestedRun, Label, Lake, Outcome, Result, Run};

const ROWS_AT_ONCE: usize = 16;

impl Lake {
    /// Adds a run for each row of a CSV file: a trace with its labels and time, or only its numbers.
    ///
    /// A column of numbers is a metric, unless `label_columns` names it. The options hold for every row.
    pub async fn backfill(&self, file: &Path, label_columns: &[String], options: &IngestOptions) -> Result<Ingested> {
        let mut rows = table::read(file, label_columns)?;
        for Label { key, value } in &options.label {
            rows.iter_mut().for_each(|row| _ = row.labels.entry(key.clone()).or_insert_with(|| value.clone()));
        }
        let (with_trace, numbers_only): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.input.is_some());
        let mut ingested = Ingested::default();
        for row in with_trace {
            let more = self.ingest_row(row, file, options).await?;
            ingested.runs.extend(more.runs);
            ingested.failures.extend(more.failures);
        }

        let catalog = if self.engine.lake.exists() { self.catalog().await? } else { Vec::new() };
        let _staging = self.interruption.defer().await;
        let commits: Vec<_> =
            numbers_only.into_iter().map(|row| self.commit_numbers(manifest(row, file, &catalog))).collect();
        for outcome in futures::stream::iter(commits).buffered(ROWS_AT_ONCE).collect::<Vec<_>>().await {
            match outcome {
                Ok(run) => ingested.runs.push(run),
                Err(error) => self.fail(error, &mut ingested.failures),
            }
        }
        if !options.no_compact && !ingested.runs.is_empty() {
            self.engine.lake.compact(true).await?;
        }
        Ok(ingested)
    }

    /// A relative path starts from the table's folder.
    async fn ingest_row(&self, row: Row, file: &Path, options: &IngestOptions) -> Result<Ingested> {
        let mut input = row.input.unwrap_or_default();
        if !poplake_lake::is_url(&input) {
            input = file.with_file_name("").join(input).to_string_lossy().into_owned();
        }
        let options = IngestOptions {
            label: row.labels.into_iter().map(|(key, value)| Label { key, value }).collect(),
            value: row.values.into_iter().map(|(metric, value)| Given { metric, value }).collect(),
            time: row.time,
            no_compact: true,
            ..options.clone()
        };
        self.ingest_past(&input, &options).await
    }

    async fn commit_numbers(&self, mut manifest: Manifest) -> Result<IngestedRun> {
        let storage = &self.engine.lake;
        let source = manifest.source.clone();
        let staging = storage.stage();
        manifest.run_id.clone_from(&staging.run_id);
        let row = RUNS.rows(&[run_row(&Entry::new(String::new(), manifest.clone()))])?;
        manifest.files.extend(staging.put_table(&RUNS, &row).await?);
        let (entry, outcome) = match storage.commit(staging, manifest).await? {
            poplake_lake::Outcome::Committed(entry) => (entry, Outcome::Ingested),
            poplake_lake::Outcome::Duplicate(entry) => (entry, Outcome::AlreadyIngested),
        };
        Ok(IngestedRun { run: Run(entry), source, outcome, warnings: Vec::new(), differences: Vec::new() })
    }
}

/// The row's content is its identity, so a table can be read again with more rows.
fn manifest(row: Row, file: &Path, catalog: &[Entry]) -> Manifest {
    let time = row.time.map_or_else(Utc::now, |date| date.0);
    let content = serde_json::json!([time, row.name, row.model, row.ranks, row.threads, row.labels, row.values]);
    let table_name = file.file_stem().unwrap_or_default().to_string_lossy();
    Manifest {
        name: row.name.clone().unwrap_or_else(|| format!("{table_name}_{}", row.line)),
        content_hash: poplake_model::input::digest(&content.to_string()),
        source: file.display().to_string(),
        time,
        ingested: Utc::now(),
        arrival: Arrival::Backfilled,
        facts: facts(&row, catalog),
        labels: row.labels,
        given: row.values,
        marks: vec![Edit::DropIntervals],
        results: Results { version: DEFINITIONS_VERSION, ..Results::default() },
        ..Manifest::default()
    }
}

/// What the row leaves open is as in the lake's runs that agree with it, so that it joins their history.
fn facts(row: &Row, catalog: &[Entry]) -> Facts {
    let agrees = |entry: &&Entry| {
        let facts = &entry.manifest.facts;
        entry.label("app") == row.labels.get("app").map(String::as_str)
            && row.ranks.is_none_or(|ranks| ranks == facts.ranks)
            && row.threads.is_none_or(|threads| threads == facts.threads)
            && row.model.as_ref().is_none_or(|model| model.eq_ignore_ascii_case(&facts.model()))
    };
    let kin: Vec<&Entry> = catalog.iter().filter(agrees).collect();
    let are_alike = kin.iter().all(|entry| configuration(entry) == configuration(kin[0]));
    let shape = match kin.last().filter(|_| are_alike) {
        Some(entry) => entry.manifest.facts.clone(),
        None => stated_shape(row),
    };
    let Facts { runtimes, ranks, threads, host_threads, streams, devices, .. } = shape;
    Facts {
        format: "results".to_owned(),
        duration_ns: row.values.get("runtime_ns").map_or(0, |ns| *ns as i64),
        no_replay: Some("it has only numbers".to_owned()),
        runtimes,
        ranks,
        threads,
        host_threads,
        streams,
        devices,
        ..Facts::default()
    }
}

fn stated_shape(row: &Row) -> Facts {
    let ranks = row.ranks.unwrap_or(1);
    let threads = row.threads.unwrap_or(1);
    let implied = [(ranks > 1).then_some("MPI"), (threads > 1).then_some("OpenMP")];
    let runtimes: Vec<&str> = match &row.model {
        Some(model) => model.split('+').map(str::trim).filter(|name| !name.eq_ignore_ascii_case("serial")).collect(),
        None => implied.into_iter().flatten().collect(),
    };
    let runtimes = runtimes.into_iter().map(str::to_owned).collect();
    Facts { runtimes, ranks, threads, host_threads: ranks.saturating_mul(threads), ..Facts::default() }
}
