//! What is known only after the last byte: the run's length, model and health.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use poplake_model::{CutCall, Diagnostics, EventLabel, Facts, Role, Run, Thread};
use rayon::prelude::*;

use crate::anomalies::*;
use crate::flatten::{Setting, Shard, Signs, Stop, ThreadState};
use crate::header::Header;
use crate::meanings::Meaning;
use crate::parse::Survey;
use crate::pipeline::{Plan, Trace};
use crate::slabs::FileEnd;

const RUNTIMES_OUTERMOST_FIRST: [&str; 6] = ["OpenMP", "Pthreads", "OmpSs", "CUDA", "HIP", "OpenCL"];
/// Dimemas gives up on a deadlock at a multiple of this.
const DIMEMAS_TIME_STEP_NS: i64 = 10_000_000_000;

pub struct Conclusion<'a> {
    pub trace: &'a Trace<'a>,
    pub header: &'a Header,
    pub setting: Setting<'a>,
    pub plan: Plan,
    pub survey: Survey,
    pub shards: Vec<Shard<'a>>,
}

impl Conclusion<'_> {
    /// Why the file seems to end early, if it does.
    pub fn cut_off_evidence(&self, end: &FileEnd) -> Option<&'static str> {
        let ends_early = self.survey.latest_ns < self.header.end_ns;
        let is_unfinished = self.unfinished_tasks() && self.survey.cut_offset.is_none() && !self.is_simulated();
        if end.stream_is_cut {
            Some("the compressed stream ends early")
        } else if end.lacks_line_break && (self.survey.last_line_is_bad || ends_early || is_unfinished) {
            Some("its last line is incomplete")
        } else if ends_early && is_unfinished && self.any(|signs| signs.has_tracing_mode) {
            Some("its records stop before the header's end time, and before all tasks have ended")
        } else {
            None
        }
    }

    pub fn into_run(mut self, cut_off: Option<&str>) -> Result<Run, Stop> {
        if !self.shards.iter().any(|shard| shard.has_records) {
            return Err(Stop::Refused("the trace has a header but no usable records".into()));
        }
        // A cut-off trace is complete up to where its last record begins.
        let last_begin = || self.shards.iter().flat_map(|shard| &shard.tasks).map(|task| task.now).max().unwrap_or(0);
        let duration_ns = if cut_off.is_some() { last_begin() } else { self.header.end_ns.max(self.survey.latest_ns) };
        if self.is_simulated()
            && cut_off.is_none()
            && (self.unfinished_tasks() || duration_ns % DIMEMAS_TIME_STEP_NS == 0)
        {
            return Err(Stop::Refused(format!(
                "this Dimemas simulation ended in a deadlock, so its length of {duration_ns} ns means nothing"
            )));
        }
        self.shards.par_iter_mut().try_for_each(|shard| shard.finish(duration_ns))?;

        let threads = self.threads();
        let mut facts = Facts { duration_ns, partial: cut_off.is_some(), ..self.facts(&threads) };
        let mut diagnostics = self.diagnostics(&facts, &threads);
        let message =
            format!("the trace is cut off ({}), and was analysed up to {duration_ns} ns", cut_off.unwrap_or_default());
        diagnostics.describe(&PARTIAL, u64::from(facts.partial), message);
        let event_labels = self.event_labels();
        let mut communicators = std::mem::take(&mut self.survey.members);
        communicators.sort_unstable_by_key(|member| (member.app, member.communicator, member.task));
        communicators.dedup();
        let name = self.trace.name.to_owned();
        facts.no_replay = self.obstacle_to_replay(&facts).map(str::to_owned);
        let is_cut = self.survey.cut_offset.is_some();
        let tasks =
            (1..).zip(self.shards.iter().flat_map(|shard| &shard.tasks)).take(self.header.applications[0].len());
        let cut_calls =
            tasks.filter_map(|(task, state)| Some(CutCall { task, end_ns: state.cut_call_end_ns? })).collect();
        let parts = self.shards.into_iter().map(|shard| (shard.out.tally, shard.out.dictionary));
        let tallies = self.setting.tally.gather(parts.collect()).map(Arc::new);
        Ok(Run {
            name,
            facts,
            threads,
            event_labels,
            communicators,
            diagnostics,
            tallies,
            is_cut,
            cut_calls,
            ..Run::default()
        })
    }

    fn any(&self, shows: impl Fn(&Signs) -> bool) -> bool {
        self.shards.iter().any(|shard| shows(&shard.signs))
    }

    fn unfinished_tasks(&self) -> bool {
        self.shards.iter().map(|shard| shard.signs.unfinished_tasks).sum::<i64>() > 0
    }

    /// A two-digit year alone is no proof: old tracers wrote it too. Dimemas also takes waiting threads off their CPU.
    fn is_simulated(&self) -> bool {
        let waits_off_cpu = self.header.has_resources && (1..self.survey.states).contains(&self.survey.states_off_cpu);
        let dated_like_dimemas = self.header.has_short_year() && self.header.unit_ns == 1;
        self.trace.rows.is_simulated || dated_like_dimemas && (waits_off_cpu || self.trace.name.ends_with(".sim"))
    }

    fn threads(&self) -> Vec<Thread> {
        let mut threads = self.setting.layout.threads.clone();
        for shard in &self.shards {
            for task in &shard.tasks {
                let states = &shard.threads[task.threads.clone()];
                let has_streams = states.iter().any(|state| state.role == Role::Stream);
                let hosts = states.iter().filter(|state| state.role == Role::Host);
                let driver = hosts.max_by_key(|state| (state.gpu_call_ns, Reverse(state.row))).filter(|_| has_streams);
                for state in states {
                    let thread = &mut threads[state.row as usize];
                    (thread.ever_runs, thread.forks) = (state.timeline.ever_runs, task.forks());
                    (thread.first_record_ns, thread.last_record_ns) = (state.start_ns, Some(state.end_ns));
                    // Without states, a thread that merely exists would look useful throughout.
                    if self.setting.derives_states
                        && state.role == Role::Host
                        && driver.is_none_or(|driver| driver.row != state.row)
                    {
                        thread.role = Role::Ignored;
                    }
                }
            }
        }
        threads
    }

    fn facts(&self, threads: &[Thread]) -> Facts {
        let with_role = |role| threads.iter().filter(move |thread| thread.role == role);
        let hosts: Vec<_> = with_role(Role::Host).collect();
        let tasks = || hosts.chunk_by(|a, b| a.task == b.task);
        let mut runtimes: Vec<_> = self.any(|signs| signs.mpi_calls > 0).then_some("MPI").into_iter().collect();
        runtimes.extend(
            RUNTIMES_OUTERMOST_FIRST.iter().filter(|runtime| self.any(|signs| signs.runtimes.contains(*runtime))),
        );
        if let Some(stream) = with_role(Role::Stream).next()
            && !runtimes.contains(&"CUDA")
            && !runtimes.contains(&"HIP")
        {
            runtimes.push(if stream.name.starts_with("HIP") { "HIP" } else { "CUDA" });
        }
        let format = match (self.setting.derives_states, self.is_simulated()) {
            (true, _) => "nsys2prv",
            (_, true) => "dimemas",
            _ => "paraver",
        };
        let signs = || self.shards.iter().map(|shard| &shard.signs);
        Facts {
            format: format.to_owned(),
            runtimes: runtimes.into_iter().map(str::to_owned).collect(),
            ranks: tasks().count() as u32,
            threads: tasks().map(<[_]>::len).max().unwrap_or(0) as u32,
            host_threads: hosts.len() as u32,
            streams: with_role(Role::Stream).count() as u32,
            devices: threads.iter().filter_map(|thread| thread.device.as_ref()).collect::<BTreeSet<_>>().len() as u32,
            nodes: hosts.iter().map(|thread| &thread.node).collect::<BTreeSet<_>>().len() as u32,
            recorded: self.header.recorded(),
            recorded_text: Some(self.header.date.clone()),
            has_states: self.survey.states > 0 || self.setting.derives_states,
            has_parallel_functions: self.any(|signs| signs.has_parallel_functions),
            burst_mode: self.any(|signs| signs.burst_mode),
            sampled: self.any(|signs| signs.sampled),
            mpi_init_ns: signs().filter_map(|signs| signs.mpi_init_ns).max(),
            mpi_finalize_ns: signs().filter_map(|signs| signs.mpi_finalize_ns).min(),
            ..Facts::default()
        }
    }

    fn diagnostics(&mut self, facts: &Facts, threads: &[Thread]) -> Diagnostics {
        let mut found = std::mem::take(&mut self.survey.diagnostics);
        for shard in &mut self.shards {
            found.merge(std::mem::take(&mut shard.diagnostics), 0);
            found.add(&THREADED_MPI, shard.signs.worker_mpi_calls);
            found.add(&ORPHAN_FUNCTION, shard.tasks.iter().map(|task| task.orphan_functions()).sum());
        }
        found.add(&BAD_LABEL, self.trace.labels.bad_lines);
        found.add(
            &IGNORED_THREADS,
            threads.iter().filter(|thread| thread.app == 1 && thread.role == Role::Ignored).count() as u64,
        );
        let mut tell = |anomaly, applies: bool, message: String| found.describe(anomaly, u64::from(applies), message);
        let (end, latest) = (self.header.end_ns, self.survey.latest_ns);
        // Converted and simulated traces overshoot by a hair as a matter of course.
        tell(
            &PAST_HEADER_END,
            latest - end > end / 1000,
            format!("the header ends at {end} ns, but records run to {latest} ns, which is taken as the end"),
        );
        tell(&UNSORTED, self.plan.sorts, "the records are not in time order and were sorted".into());
        tell(&NO_STATES, !facts.has_states, "the trace has no states, so useful time is unknown".into());
        let applications = self.header.applications.len();
        tell(
            &SEVERAL_APPLICATIONS,
            applications > 1,
            format!("the trace holds {applications} applications; all are stored, and the metrics cover the first"),
        );
        let offset = self.survey.cut_offset;
        tell(&CUT, offset.is_some(), format!("the trace was cut from a longer one, at offset {}", offset.unwrap_or(0)));
        let (named, declared) = (self.trace.rows.threads.len(), threads.len());
        tell(
            &ROW_MISMATCH,
            named != 0 && named != declared,
            format!("the .row file names {named} threads, but the header declares {declared}"),
        );
        let polls = self.shards.iter().fold(0, |sum: u64, shard| sum.saturating_add(shard.signs.failed_poll_ns));
        tell(&FAILED_POLLS, polls > 0, format!("{polls} ns of failed MPI polls count as useful time"));
        let is_first = |state: &&ThreadState| matches!(threads[state.row as usize], Thread { app: 1, thread: 1, .. });
        let firsts = self.shards.iter().flat_map(|shard| &shard.threads).filter(is_first);
        let (gaps, span) = firsts.fold((0, 0), |(gaps, span), state| (gaps + state.gap_ns, span + state.end_ns));
        let should_have_none = facts.format == "paraver" && facts.has_states && !facts.burst_mode && facts.ranks > 1;
        let share = 100.0 * gaps as f64 / span.max(1) as f64;
        tell(
            &STATE_GAPS,
            should_have_none && share > 5.0,
            format!("{share:.0} % of the ranks' time has no state: if the trace was filtered, its metrics are wrong"),
        );
        found
    }

    fn event_labels(&self) -> Vec<EventLabel> {
        let (labels, meanings) = (self.trace.labels, &self.setting.meanings.by_type);
        let meaning = |event_type: &u32| match meanings.get(event_type)? {
            Meaning::Stored(name) => Some((*name).to_owned()),
            Meaning::Counter(slot) => Some(["instructions", "cycles"][usize::from(*slot)].to_owned()),
            _ => None,
        };
        let types: BTreeSet<_> =
            labels.types.keys().chain(meanings.keys().filter(|number| meaning(number).is_some())).collect();
        let mut rows = Vec::new();
        for &event_type in types {
            let entry = labels.types.get(&event_type);
            let (precision, meaning) = (entry.and_then(|entry| entry.precision), meaning(&event_type));
            let label = entry.map(|entry| entry.label.clone()).or(meaning.clone()).unwrap_or_default();
            rows.push(EventLabel { event_type, value: None, label, precision, meaning });
            let value_row = |(value, label): (u64, &str)| EventLabel {
                event_type,
                value: Some(value),
                label: label.to_owned(),
                ..EventLabel::default()
            };
            rows.extend(entry.into_iter().flat_map(|entry| entry.values()).map(value_row));
        }
        rows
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
