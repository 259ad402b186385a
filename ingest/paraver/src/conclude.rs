//! What is known only after the last byte: whether the guesses held, and the run's length and model.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use poplake_flatten::{Counter, ThreadSummary, count_resources};
use poplake_model::tally::TallyPlan;
use poplake_model::{EventLabel, Facts, Role, Run, Thread};
use rayon::prelude::*;

use crate::health::Checkup;
use crate::meanings::Meaning;
use crate::setting::{Setting, StateSource};
use crate::shard::{Finished, Shard, Signs};
use crate::slabs::FileEnd;
use crate::stop::Stop;
use crate::survey::Survey;
use crate::task_runtime::COMPSS;

pub const INCOMPLETE_LINE: &str = "its last line is incomplete";

const RUNTIMES_OUTERMOST_FIRST: [&str; 8] = [COMPSS, "OpenMP", "Pthreads", "OmpSs", "OmpSs-2", "CUDA", "HIP", "OpenCL"];
/// Dimemas gives up on a deadlock at a multiple of this.
const DIMEMAS_TIME_STEP_NS: i64 = 10_000_000_000;

pub struct Conclusion<'a> {
    pub setting: &'a Setting<'a>,
    pub survey: Survey,
    signs: Signs,
    shards: Vec<Shard<'a>>,
}

impl<'a> Conclusion<'a> {
    pub fn new(setting: &'a Setting<'a>, survey: Survey, shards: Vec<Shard<'a>>) -> Self {
        let signs = shards.iter().map(|shard| &shard.signs).fold(Signs::default(), Signs::merged);
        Self { setting, survey, signs, shards }
    }

    /// What the records show the source of states to be, if it is not the one that was used.
    pub fn better_source(&self) -> Option<StateSource> {
        let used = self.setting.source;
        let shown = match used {
            _ if self.setting.layout.has_streams && self.survey.states == 0 => StateSource::GpuCalls,
            StateSource::Tasks if self.signs.runs_tasks => StateSource::Tasks,
            StateSource::GpuCalls if self.setting.task_runtime.is_some() => StateSource::Tasks,
            _ => StateSource::Records,
        };
        // Dropping the last line may take the only evidence away, which must not start the passes over.
        (shown != used && !self.setting.plan.drops_tail).then_some(shown)
    }

    /// Why the file seems to end early, if it does.
    pub fn cut_off_evidence(&self, end: &FileEnd) -> Option<&'static str> {
        let ends_early = self.survey.latest_ns < self.setting.header.end_ns;
        let is_unfinished = self.signs.unfinished_tasks > 0 && self.survey.cut_offset.is_none() && !self.is_simulated();
        if end.stream_is_cut {
            Some("the compressed stream ends early")
        } else if end.lacks_line_break && (self.survey.last_line_is_bad || ends_early || is_unfinished) {
            Some(INCOMPLETE_LINE)
        } else if ends_early && is_unfinished && self.signs.has_tracing_mode {
            Some("its records stop before the header's end time, and before all tasks have ended")
        } else {
            None
        }
    }

    pub fn check_usable(&self, cut_off: Option<&str>) -> Result<(), Stop> {
        if !self.shards.iter().any(|shard| shard.has_records) {
            return Err(Stop::Refused("the trace has a header but no usable records".into()));
        }
        let duration_ns = self.duration_ns(cut_off);
        let gave_up = self.signs.unfinished_tasks > 0 || duration_ns % DIMEMAS_TIME_STEP_NS == 0;
        if self.is_simulated() && cut_off.is_none() && gave_up {
            return Err(Stop::Refused(format!(
                "this Dimemas simulation ended in a deadlock, so its length of {duration_ns} ns means nothing"
            )));
        }
        Ok(())
    }

    /// Whether the trace simulates tasks on fewer CPUs, as Tareador's do, and the CPUs have no rows yet.
    pub fn should_follow_cpus(&self) -> bool {
        let Setting { header, layout, plan, .. } = self.setting;
        let has_fewer_cpus = (1..layout.threads.len() as u64).contains(&header.cpus);
        let is_plain = !self.signs.has_mpi && !layout.has_streams && header.applications.len() == 1;
        self.is_simulated() && has_fewer_cpus && is_plain && !plan.follows_cpus
    }

    pub fn into_run(mut self, cut_off: Option<&str>, tally: &TallyPlan) -> Result<Run, Stop> {
        let duration_ns = self.duration_ns(cut_off);
        let shards = std::mem::take(&mut self.shards).into_par_iter();
        let finished: Vec<Finished> = shards.map(|shard| shard.finish(duration_ns)).collect::<Result<_, _>>()?;
        let mut run = Run {
            facts: Facts { duration_ns, partial: cut_off.is_some(), ..self.facts() },
            threads: self.setting.layout.threads.clone(),
            event_labels: event_labels(self.setting),
            communicators: self.survey.communicators(),
            is_cut: self.survey.cut_offset.is_some(),
            diagnostics: std::mem::take(&mut self.survey.diagnostics),
            ..Run::default()
        };
        let summaries = gather(finished, tally, &mut run);
        self.choose_threads(&mut run.threads, &summaries);
        count_resources(&mut run);
        run.facts.no_replay = self.obstacle_to_replay(&run.facts).map(str::to_owned);

        let Self { setting, survey, signs, .. } = &self;
        let found = Checkup { setting, survey, signs, summaries: &summaries, run: &run, cut_off }.diagnostics();
        run.diagnostics.merge(found, 0);
        Ok(run)
    }

    /// A cut-off trace is complete up to where its last record begins.
    fn duration_ns(&self, cut_off: Option<&str>) -> i64 {
        match cut_off {
            Some(_) => self.shards.iter().map(Shard::latest_begin_ns).max().unwrap_or(0),
            None => self.setting.header.end_ns.max(self.survey.latest_ns),
        }
    }

    /// A two-digit year alone is no proof: old tracers wrote it too. Dimemas also takes waiting threads off their CPU.
    fn is_simulated(&self) -> bool {
        let header = &self.setting.header;
        let waits_off_cpu = header.cpus > 0 && (1..self.survey.states).contains(&self.survey.states_off_cpu);
        let dated_like_dimemas = header.has_short_year() && header.unit_ns == 1;
        self.setting.rows.is_simulated || dated_like_dimemas && (waits_off_cpu || self.setting.name.ends_with(".sim"))
    }

    fn facts(&self) -> Facts {
        let format = match self.setting.source {
            StateSource::GpuCalls => "nsys2prv",
            _ if self.is_simulated() => "dimemas",
            _ => "paraver",
        };
        Facts {
            format: format.to_owned(),
            runtimes: self.runtimes().into_iter().map(str::to_owned).collect(),
            recorded: self.setting.header.recorded(),
            recorded_text: Some(self.setting.header.date.clone()),
            has_states: self.survey.states > 0 || self.setting.source != StateSource::Records,
            burst_mode: self.signs.burst_mode,
            sampled: self.signs.sampled,
            ..Facts::default()
        }
    }

    /// All but MPI, which flattening adds.
    fn runtimes(&self) -> Vec<&'static str> {
        let mut used = self.signs.runtimes.clone();
        used.extend(self.task_runtime());
        let first_stream = self.setting.layout.threads.iter().find(|thread| thread.role == Role::Stream);
        if let Some(stream) = first_stream.filter(|_| !used.contains("CUDA") && !used.contains("HIP")) {
            used.insert(if stream.name.starts_with("HIP") { "HIP" } else { "CUDA" });
        }
        RUNTIMES_OUTERMOST_FIRST.into_iter().filter(|runtime| used.contains(runtime)).collect()
    }

    fn task_runtime(&self) -> Option<&'static str> {
        self.setting.task_runtime.as_ref().filter(|_| self.signs.runs_tasks).map(|runtime| runtime.name)
    }

    /// Decides which threads are the run's resources.
    fn choose_threads(&self, threads: &mut [Thread], summaries: &[ThreadSummary]) {
        if self.setting.source == StateSource::GpuCalls {
            for task in &self.setting.layout.tasks {
                let rows = task.rows().start as usize..task.rows().end as usize;
                keep_only_the_driver(&mut threads[rows.clone()], &summaries[rows]);
            }
        }
        // The others are the master's, and the runtime's own on each worker.
        if self.task_runtime() == Some(COMPSS) {
            let never_works = |thread: &&mut Thread| thread.role == Role::Host && !thread.ever_runs;
            threads.iter_mut().filter(never_works).for_each(|thread| thread.role = Role::Ignored);
        }
        // A CPU that gets no task is imbalance.
        threads[..self.setting.layout.cpu_rows as usize].iter_mut().for_each(|cpu| cpu.ever_runs = true);
    }

    fn obstacle_to_replay(&self, facts: &Facts) -> Option<&'static str> {
        let obstacles = [
            (!facts.uses("MPI"), "the trace has no MPI calls"),
            (facts.burst_mode, "a burst-mode trace has no MPI calls or messages to replay"),
            (self.survey.states == 0, "a converted trace has no states, communicators or MPI messages to replay"),
            (facts.is_simulated(), "the trace is itself a simulation"),
        ];
        obstacles.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
    }
}

/// Puts what the shards have found into the run.
fn gather(shards: Vec<Finished>, tally: &TallyPlan, run: &mut Run) -> Vec<ThreadSummary> {
    for (thread, notes) in run.threads.iter_mut().zip(shards.iter().flat_map(|shard| &shard.threads)) {
        thread.first_record_ns = notes.first_ns;
        thread.last_record_ns = Some(notes.last_ns);
    }
    let mut parts = Vec::new();
    for shard in shards {
        run.cut_calls.extend(shard.cut_calls);
        run.diagnostics.merge(shard.diagnostics, 0);
        parts.push(shard.part);
    }
    run.cut_calls.sort_unstable_by_key(|call| call.task);
    poplake_flatten::conclude(parts, Some(tally), run)
}

/// Without states, a host thread that merely exists would look useful throughout. So a task counts only the one
/// that calls its GPU most.
fn keep_only_the_driver(task: &mut [Thread], summaries: &[ThreadSummary]) {
    let has_streams = task.iter().any(|thread| thread.role == Role::Stream);
    let hosts: Vec<usize> = (0..task.len()).filter(|index| task[*index].role == Role::Host).collect();
    let driver = hosts.iter().copied().max_by_key(|index| (summaries[*index].gpu_call_ns, Reverse(*index)));
    for index in hosts.into_iter().filter(|index| !has_streams || Some(*index) != driver) {
        task[index].role = Role::Ignored;
    }
}

fn event_labels(setting: &Setting) -> Vec<EventLabel> {
    let meanings = &setting.meanings.by_type;
    let meaning_of = |event_type: &u32| match meanings.get(event_type)? {
        Meaning::Stored(name) => Some((*name).to_owned()),
        Meaning::Counter(Counter::Instructions) => Some("instructions".to_owned()),
        Meaning::Counter(Counter::Cycles) => Some("cycles".to_owned()),
        _ => None,
    };
    let meaningful = meanings.keys().filter(|event_type| meaning_of(event_type).is_some());
    let types: BTreeSet<_> = setting.labels.types.keys().chain(meaningful).collect();
    let mut rows = Vec::new();
    for &event_type in types {
        let entry = setting.labels.types.get(&event_type);
        let meaning = meaning_of(&event_type);
        let label = entry.map(|entry| entry.label.clone()).or(meaning.clone()).unwrap_or_default();
        let precision = entry.and_then(|entry| entry.precision);
        rows.push(EventLabel { event_type, value: None, label, precision, meaning });
        for (value, label) in entry.into_iter().flat_map(|entry| entry.values()) {
            rows.push(EventLabel { event_type, value: Some(value), label: label.to_owned(), ..EventLabel::default() });
        }
    }
    rows
}
