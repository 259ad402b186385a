//! Runs prv2dim and Dimemas on a trace, and ingests the simulation.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use chrono::TimeDelta;
use poplake_lake::Entry;
use poplake_model::input;

use super::inputs::Input;
use super::{Ingested, Ingester};
use crate::context::scratch_folder;
use crate::failure::{Failure, Result, at};

const PROGRAMS: [&str; 2] = ["prv2dim", "Dimemas"];

pub fn check_installed() -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    match PROGRAMS.iter().find(|program| std::env::split_paths(&path).all(|folder| !folder.join(program).is_file())) {
        Some(missing) => Err(Failure::unusable(format!("--dimemas needs {missing} on the PATH"))),
        None => Ok(()),
    }
}

pub fn can_simulate(entry: &Entry, input: &Input) -> bool {
    let facts = &entry.manifest.facts;
    let is_this_input = entry.manifest.source == input.source
        || input::stem(&input.path, ".prv").as_ref() == Some(&entry.manifest.name);
    is_this_input && facts.format == "paraver" && facts.uses("MPI") && !facts.burst_mode
}

pub async fn simulate(ingester: &Arc<Ingester>, input: &Input, measured: &Entry, ingested: &mut Ingested) {
    let run = async {
        let folder = scratch_folder()?;
        let name = format!("{}.sim.prv", measured.manifest.name);
        prepare(&input.path, folder.path(), measured)?;
        run_program(ingester, folder.path(), &["prv2dim", "trace.prv", "trace.dim"]).await?;
        let limit = ingester.flags.eager_limit.unwrap_or(poplake_replay::DEFAULT_EAGER_LIMIT).to_string();
        let facts = &measured.manifest.facts;
        let ties = [(facts.uses("OpenMP"), "--disable-openmp"), (facts.uses("CUDA"), "--disable-cuda")];
        let mut arguments = vec!["Dimemas", "-S", &limit];
        arguments.extend(ties.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag));
        arguments.extend(["--dim", "trace.dim", "-p", "ideal.sim.prv", "ideal.cfg"]);
        run_program(ingester, folder.path(), &arguments).await?;
        // The programs only ever see plain names of ours.
        for extension in ["prv", "pcf", "row"] {
            let (from, to) = (folder.path().join("ideal.sim.prv"), folder.path().join(&name));
            std::fs::rename(from.with_extension(extension), to.with_extension(extension)).ok();
        }
        let simulation = Input { path: folder.path().join(&name), source: name, ..input.clone() };
        Ok((simulation, folder))
    };
    match run.await {
        Ok((simulation, _folder)) => {
            ingester.ingest_batch(&[simulation], Some(measured.manifest.run_id.clone()), ingested).await
        }
        Err(Failure::Unusable(cause)) => ingested.fail(Failure::unusable(format!("{}: {cause}", input.source))),
        Err(failure) => ingested.fail(failure),
    }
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
                .map_err(at(&target))?;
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
    std::fs::write(folder.join("ideal.cfg"), machine).map_err(at(folder))
}

async fn run_program(ingester: &Ingester, folder: &Path, arguments: &[&str]) -> Result<()> {
    let (program, limit) =
        (arguments[0], ingester.flags.dimemas_timeout.unwrap_or(TimeDelta::hours(1)).to_std().unwrap_or_default());
    let mut command = tokio::process::Command::new(program);
    command.args(&arguments[1..]).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    let too_slow = |_| {
        Failure::unusable(format!(
            "{program} did not finish in {} s; --dimemas-timeout gives it longer",
            limit.as_secs_f64()
        ))
    };
    let output =
        tokio::time::timeout(limit, command.output()).await.map_err(too_slow)?.map_err(at(Path::new(program)))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // Dimemas exits with 0 when it is stuck, and only warns.
    let stuck = said
        .lines()
        .find(|line| ["deadlock", "finished with", "blocked"].iter().any(|sign| line.to_lowercase().contains(sign)));
    match (output.status.success(), stuck.filter(|_| program == "Dimemas")) {
        (true, None) => Ok(()),
        (true, Some(line)) => {
            Err(Failure::unusable(format!("Dimemas ended in a deadlock, so its result is refused: {}", line.trim())))
        }
        (false, _) => Err(Failure::unusable(format!(
            "{program} failed ({}): {}",
            output.status,
            said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("")
        ))),
    }
}
