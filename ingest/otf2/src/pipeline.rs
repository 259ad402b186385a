//! Drives the stages over one archive.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use chrono::DateTime;
use poplake_flatten::{Flattener, Part};
use poplake_model::input::{self, Fingerprint};
use poplake_model::tally::TallyPlan;
use poplake_model::{Batcher, Diagnostics, Error, Facts, Footprint, MAX_THREADS, ReadOptions, Result, Run, Sink};
use rayon::prelude::*;

use crate::archive::Archive;
use crate::communicators::Communicators;
use crate::interpret::output::Output;
use crate::interpret::task::{self, ReadTask};
use crate::layout::Layout;
use crate::messages::pairing::Inbox;
use crate::metrics::Metrics;
use crate::regions::Regions;
use crate::setting::Setting;
use crate::survey::Survey;
use crate::usage::Usage;
use crate::{paths, tracers};

/// What a worker's windows, batches, sums and encoder take when all are full.
const WORKER_BYTES: usize = 28 << 20;

pub fn read(anchor: &Path, options: &ReadOptions, sink: &dyn Sink) -> Result<Run> {
    let archive = Archive::open(anchor)?;
    let layout = Layout::new(&archive.definitions);
    if layout.threads.len() > MAX_THREADS {
        return Err(Error::input(anchor, format!("the archive has more threads than the limit of {MAX_THREADS}")));
    }
    let footprint = Footprint { threads: layout.threads.len(), ..footprint_of_regions(&archive) };
    options.check_room(anchor, footprint)?;
    let survey = Survey::new(&archive, &layout, options)?;
    let setting = Setting {
        options,
        timebase: survey.timebase,
        regions: Regions::new(&archive.definitions),
        metrics: Metrics::new(&archive.definitions),
        communicators: Communicators::new(&archive.definitions, &layout),
        layout,
        archive,
    };
    let mut run = outline(&setting, &survey);
    options.check_room(anchor, Footprint { members: run.communicators.len(), ..footprint })?;

    let workers = worker_count(&setting);
    let plan = TallyPlan::new(&setting.layout.threads, run.facts.duration_ns, workers, options.memory_limit);
    let mut outputs: Vec<_> = (0..workers).map(|_| output(&setting, &plan, sink)).collect();
    let mut tasks = share(&mut outputs, 0..setting.layout.tasks.len(), |out, index| task::read(&setting, index, out))?;
    tasks.sort_unstable_by_key(|task| task.index);
    describe_tasks(&setting, &tasks, &mut run);

    let inboxes = Inbox::of_all(tasks.into_iter().map(|task| task.ends).collect());
    share(&mut outputs, inboxes.into_iter(), |out, inbox| write_messages(inbox, options, out))?;

    let (parts, usage) = finish(&setting, outputs, &mut run.diagnostics)?;
    run.facts.runtimes = usage.runtimes(&setting);
    run.event_labels = usage.labels(&setting);
    poplake_flatten::conclude(parts, Some(&plan), &mut run);
    poplake_flatten::count_resources(&mut run);
    run.facts.no_replay = obstacle_to_replay(&setting, &run.facts).map(str::to_owned);
    tracers::note_peculiarities(&setting, &usage, survey.has_clock_offsets, &mut run);
    Ok(run)
}

fn footprint_of_regions(Archive { definitions, .. }: &Archive) -> Footprint {
    let name_bytes = definitions.regions.values().map(|region| definitions.text(region.name).len()).sum();
    Footprint::of_names(definitions.regions.len(), name_bytes)
}

/// The run as far as it is known without its events.
fn outline(setting: &Setting, survey: &Survey) -> Run {
    let date_ns = setting.archive.definitions.date_ns.and_then(|date| i64::try_from(date).ok());
    let date = date_ns.map(DateTime::from_timestamp_nanos);
    let facts = Facts {
        format: "otf2".to_owned(),
        duration_ns: setting.timebase.duration_ns(),
        recorded: date.and_then(|date| input::plausible(date.naive_utc())),
        recorded_text: date.map(|date| date.to_rfc3339()),
        has_states: true,
        partial: survey.is_partial,
        ..Facts::default()
    };
    Run {
        name: paths::run_name(&setting.archive.anchor_path),
        facts,
        threads: setting.layout.threads.clone(),
        communicators: setting.communicators.members(),
        diagnostics: survey.diagnostics.clone(),
        ..Run::default()
    }
}

/// Two thirds of a memory limit are left to the program, the messages and the replay.
fn worker_count(setting: &Setting) -> usize {
    let affordable = setting.options.memory_limit.map_or(usize::MAX, |bytes| bytes / 3 / WORKER_BYTES);
    rayon::current_num_threads().min(setting.layout.tasks.len()).min(affordable).max(1)
}

fn output<'a>(setting: &'a Setting, plan: &'a TallyPlan, sink: &'a dyn Sink) -> Output<'a> {
    let batcher = Batcher::new(sink, &setting.layout.threads).tallying(plan);
    let has_counters = setting.metrics.all.iter().any(|metric| metric.counter.is_some());
    let flattener = Flattener::new(batcher).expecting_counters(has_counters);
    Output { flattener, usage: Usage::new(setting), diagnostics: Diagnostics::default() }
}

/// Gives each job to the next worker that is free. The results are in no order, and a failure ends all work.
fn share<'a, Job, Done: Send>(
    outputs: &mut [Output<'a>],
    jobs: impl Iterator<Item = Job> + Send,
    work: impl Fn(&mut Output<'a>, Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    let jobs = Mutex::new(Some(jobs));
    let remaining = || jobs.lock().unwrap_or_else(PoisonError::into_inner);
    let drain = |out: &mut Output<'a>| {
        let taken = std::iter::from_fn(|| remaining().as_mut()?.next());
        taken.map(|job| work(out, job)).collect::<Result<Vec<_>>>().inspect_err(|_| *remaining() = None)
    };
    let by_worker = outputs.par_iter_mut().with_max_len(1).map(drain).collect::<Result<Vec<_>>>()?;
    Ok(by_worker.into_iter().flatten().collect())
}

fn describe_tasks(setting: &Setting, tasks: &[ReadTask], run: &mut Run) {
    let mut content = Fingerprint::default();
    content.add(setting.archive.content_hash.as_bytes());
    for task in tasks {
        content.add(task.content_hash.as_bytes());
        for &(row, first_ns, last_ns) in &task.spans {
            let thread = &mut run.threads[row as usize];
            thread.first_record_ns = Some(first_ns);
            thread.last_record_ns = Some(last_ns);
        }
    }
    run.content_hash = content.finish();
}

fn write_messages(inbox: Inbox, options: &ReadOptions, out: &mut Output) -> Result<()> {
    inbox.pair(&mut out.diagnostics, |messages| {
        options.check_interrupt()?;
        out.flattener.add_messages(messages);
        out.flattener.write_full()
    })
}

fn finish(setting: &Setting, outputs: Vec<Output>, diagnostics: &mut Diagnostics) -> Result<(Vec<Part>, Usage)> {
    let mut usage = Usage::new(setting);
    let mut flatteners = Vec::new();
    for out in outputs {
        usage.merge(out.usage);
        diagnostics.merge(out.diagnostics, 0);
        flatteners.push(out.flattener);
    }
    Ok((flatteners.into_par_iter().map(Flattener::finish).collect::<Result<_>>()?, usage))
}

fn obstacle_to_replay(setting: &Setting, facts: &Facts) -> Option<&'static str> {
    if !facts.uses("MPI") {
        Some("the trace has no MPI calls")
    } else if setting.layout.ranks.is_empty() && facts.ranks > 1 {
        Some("the archive does not say which locations are MPI's ranks")
    } else {
        None
    }
}
