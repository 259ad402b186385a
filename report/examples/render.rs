//! Renders a study without a lake, for work on the report's looks.
//!
//! `poplake report --study-json > study.json`, then `cargo run -p poplake-report --example render study.json OUT`.
//! With the JSON of `history` as a third argument, the report gains its History view and `OUT` the site; the JSON of
//! `check` may be a fourth.

use std::error::Error;
use std::path::Path;

use poplake_report::{Thresholds, files_with_history, site};
use poplake_results::{History, Study, Verdict};
use serde::de::DeserializeOwned;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [study, out, rest @ ..] = arguments.as_slice() else {
        return Err("usage: render STUDY.json OUT [HISTORIES.json [VERDICTS.json]]".into());
    };
    let study: Study = read(study)?;
    let histories: Vec<History> = rest.first().map(|path| read(path)).transpose()?.unwrap_or_default();
    let verdicts: Vec<Verdict> = rest.get(1).map(|path| read(path)).transpose()?.unwrap_or_default();
    let mut files = files_with_history(&study, &histories, Thresholds::default());
    if !histories.is_empty() {
        files.extend(site(&histories, &verdicts, &study.definitions));
    }
    std::fs::create_dir_all(out)?;
    for file in files {
        std::fs::write(Path::new(out).join(file.name), file.bytes)?;
    }
    print!("{}", poplake_report::tree(&study, false, 120));
    Ok(())
}

fn read<T: DeserializeOwned>(path: &str) -> Result<T, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    serde_json::from_str(&text).map_err(|error| format!("{path}: {error}"))
}
