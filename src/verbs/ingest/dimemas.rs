//! Runs prv2dim and Dimemas on a trace.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use poplake_lake::Entry;
use poplake_model::input;
use poplake_replay::dimemas;

use super::inputs::{Input, Place};
use crate::{Age, Error, IngestOptions, Result, scratch};

const PROGRAMS: [&str; 2] = ["prv2dim", "Dimemas"];
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(3600);

pub fn check_installed() -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    match PROGRAMS.iter().find(|program| std::env::split_paths(&path).all(|folder| !folder.join(program).is_file())) {
        Some(missing) => Err(Error::unusable(format!("--dimemas needs {missing} on the PATH"))),
        None => Ok(()),
    }
}

pub fn can_simulate(entry: &Entry) -> bool {
    let facts = &entry.manifest.facts;
    facts.format == "paraver" && facts.uses("MPI") && !facts.burst_mode
}

/// The trace of the run on an ideal network. The programs only ever see plain names of ours.
pub async fn simulate(input: &Input, measured: &Entry, options: &IngestOptions) -> Result<Input> {
    let facts = &measured.manifest.facts;
    let time_limit = options.dimemas_timeout.map_or(DEFAULT_TIME_LIMIT, Age::duration);
    let scratch = scratch::folder()?;
    let folder = scratch.path();
    unpack(&input.path, &folder.join("trace.prv"))?;
    std::fs::write(folder.join("ideal.cfg"), dimemas::ideal_machine(facts)).map_err(Error::at(folder))?;

    run_program("prv2dim", &["trace.prv", "trace.dim"], folder, time_limit).await?;
    let flags = dimemas::flags(facts, options.eager_limit_bytes());
    let files = ["--dim", "trace.dim", "-p", "ideal.sim.prv", "ideal.cfg"];
    let arguments: Vec<&str> = flags.iter().map(String::as_str).chain(files).collect();
    let said = run_program("Dimemas", &arguments, folder, time_limit).await?;
    if let Some(line) = dimemas::sign_of_deadlock(&said) {
        return Err(Error::unusable(format!("Dimemas ended in a deadlock, so its result is refused: {line}")));
    }

    let name = format!("{}.sim.prv", measured.manifest.name);
    let path = folder.join(&name);
    for extension in ["prv", "pcf", "row"] {
        let written = folder.join("ideal.sim.prv").with_extension(extension);
        std::fs::rename(written, path.with_extension(extension)).ok();
    }
    let place = Place { local: path.clone(), shown_as: name, _scratch: Some(scratch) };
    Ok(Input::new(path, input.reader, Arc::new(place)))
}

/// Copies a trace and its label files, uncompressed.
fn unpack(trace: &Path, target: &Path) -> Result<()> {
    let name = input::stem(trace, ".prv").unwrap_or_default();
    let beside = |extension: &'static str| (trace.with_file_name(format!("{name}.{extension}")), extension);
    for (source, extension) in [(trace.to_owned(), "prv"), beside("pcf"), beside("row")] {
        if source.exists() {
            let mut reader = input::open(&source, &Arc::default())?;
            let copy = target.with_extension(extension);
            File::create(&copy).and_then(|mut file| std::io::copy(&mut reader, &mut file)).map_err(Error::at(&copy))?;
        }
    }
    Ok(())
}

/// Returns all that the program printed.
async fn run_program(program: &str, arguments: &[&str], folder: &Path, time_limit: Duration) -> Result<String> {
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    let Ok(output) = tokio::time::timeout(time_limit, command.output()).await else {
        let seconds = time_limit.as_secs_f64();
        return Err(Error::unusable(format!(
            "{program} did not finish in {seconds} s; --dimemas-timeout gives it longer"
        )));
    };
    let output = output.map_err(Error::at(Path::new(program)))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        let last_line = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        return Err(Error::unusable(format!("{program} failed ({}): {last_line}", output.status)));
    }
    Ok(said)
}
