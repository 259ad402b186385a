//! Runs prv2dim and Dimemas on a trace.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use chrono::TimeDelta;
use poplake_lake::Entry;
use poplake_model::input;

use super::inputs::{Input, Place};
use crate::{Age, Error, IngestOptions, Result, scratch};

const PROGRAMS: [&str; 2] = ["prv2dim", "Dimemas"];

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

/// The trace of the run on an ideal network.
pub async fn simulate(input: &Input, measured: &Entry, options: &IngestOptions) -> Result<Input> {
    let folder = scratch::folder()?;
    let name = format!("{}.sim.prv", measured.manifest.name);
    prepare(&input.path, folder.path(), measured)?;
    run_program(options, folder.path(), &["prv2dim", "trace.prv", "trace.dim"]).await?;
    let limit = options.eager_limit_bytes().to_string();
    let facts = &measured.manifest.facts;
    let ties = [(facts.uses("OpenMP"), "--disable-openmp"), (facts.uses("CUDA"), "--disable-cuda")];
    let mut arguments = vec!["Dimemas", "-S", &limit];
    arguments.extend(ties.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag));
    arguments.extend(["--dim", "trace.dim", "-p", "ideal.sim.prv", "ideal.cfg"]);
    run_program(options, folder.path(), &arguments).await?;
    // The programs only ever see plain names of ours.
    let path = folder.path().join(&name);
    for extension in ["prv", "pcf", "row"] {
        let written = folder.path().join("ideal.sim.prv");
        std::fs::rename(written.with_extension(extension), path.with_extension(extension)).ok();
    }
    let place = Place { local: path.clone(), shown_as: name, _scratch: Some(folder) };
    Ok(Input::new(path, input.reader, Arc::new(place)))
}

/// The unpacked trace, and an ideal machine with a node for each task.
fn prepare(trace: &Path, folder: &Path, measured: &Entry) -> Result<()> {
    let name = input::stem(trace, ".prv").unwrap_or_default();
    for (source, target) in [
        (trace.to_owned(), "trace.prv"),
        (trace.with_file_name(format!("{name}.pcf")), "trace.pcf"),
        (trace.with_file_name(format!("{name}.row")), "trace.row"),
    ] {
        if source.exists() {
            let (mut reader, target) = (input::open(&source, &Arc::default())?, folder.join(target));
            std::fs::File::create(&target)
                .and_then(|mut file| std::io::copy(&mut reader, &mut file))
                .map_err(Error::at(&target))?;
        }
    }
    let (nodes, cores) =
        (measured.manifest.facts.ranks, measured.manifest.facts.threads + measured.manifest.facts.streams);
    let machine = format!(
        "#DIMEMAS_CONFIGURATION\n\
        \"wide area network information\" {{\"\", 1, 0, 4, 0.0, 0.0, 1}};;\n\
        \"environment information\" {{\"\", 0, \"\", {nodes}, 0.0, 0, 1}};;\n\
        \"multi node information\" {{0, {nodes}, \"ideal\", {cores}, 1.0, 0.0, 0.0, 0, 1, 0, 0.0, 1, 1, 0.0}};;\n\
        \"predefined mapping information\" {{\"\", \"1 TASKS_PER_NODE\"}};;\n\
        \"configuration files\" {{\"\", \"\", \"\", \"\"}};;\n"
    );
    std::fs::write(folder.join("ideal.cfg"), machine).map_err(Error::at(folder))
}

async fn run_program(options: &IngestOptions, folder: &Path, arguments: &[&str]) -> Result<()> {
    let (program, limit) = (arguments[0], options.dimemas_timeout.unwrap_or(Age(TimeDelta::hours(1))).duration());
    let mut command = tokio::process::Command::new(program);
    command.args(&arguments[1..]).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    let too_slow = |_| {
        Error::unusable(format!(
            "{program} did not finish in {} s; --dimemas-timeout gives it longer",
            limit.as_secs_f64()
        ))
    };
    let output = tokio::time::timeout(limit, command.output())
        .await
        .map_err(too_slow)?
        .map_err(Error::at(Path::new(program)))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // Dimemas exits with 0 when it is stuck, and only warns.
    let stuck = said
        .lines()
        .find(|line| ["deadlock", "finished with", "blocked"].iter().any(|sign| line.to_lowercase().contains(sign)));
    match (output.status.success(), stuck.filter(|_| program == "Dimemas")) {
        (true, None) => Ok(()),
        (true, Some(line)) => {
            Err(Error::unusable(format!("Dimemas ended in a deadlock, so its result is refused: {}", line.trim())))
        }
        (false, _) => Err(Error::unusable(format!(
            "{program} failed ({}): {}",
            output.status,
            said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("")
        ))),
    }
}
