//! The anomalies that only the whole trace shows: one small check for each.

use std::collections::{BTreeMap, BTreeSet};

use poplake_flatten::ThreadSummary;
use poplake_model::{Activity, Anomaly, Diagnostics, Doubt, Role, Run, Thread};

use crate::layout::has_device_uuid;
use crate::setting::{Setting, StateSource};
use crate::shard::{EarlyEffects, Signs};
use crate::survey::Survey;

/// Clocks that agree this well spoil no figure.
const SMALL_OFFSET_NS: i64 = 1000;
const MAX_LISTED_DEVICES: usize = 8;

pub struct Checkup<'a> {
    pub setting: &'a Setting<'a>,
    pub survey: &'a Survey,
    pub signs: &'a Signs,
    pub summaries: &'a [ThreadSummary],
    pub run: &'a Run,
    pub cut_off: Option<&'a str>,
}

struct Found {
    anomaly: Anomaly,
    count: u64,
    message: String,
}

fn warning(kind: &'static str, doubt: Doubt, message: impl Into<String>) -> Found {
    Found { anomaly: Anomaly::warning(kind, doubt, ""), count: 1, message: message.into() }
}

fn note(kind: &'static str, doubt: Doubt, message: impl Into<String>) -> Found {
    Found { anomaly: Anomaly::note(kind, doubt, ""), count: 1, message: message.into() }
}

impl Checkup<'_> {
    pub fn diagnostics(&self) -> Diagnostics {
        let checks = [
            self.partial(),
            self.past_header_end(),
            self.unsorted(),
            self.cut(),
            self.several_applications(),
            self.bad_labels(),
            self.row_mismatch(),
            self.no_states(),
            self.state_gaps(),
            self.renumbered_states(),
            self.failed_polls(),
            self.task_time(),
            self.tasks_unseen(),
            self.cpus_as_rows(),
            self.shared_cpus(),
            self.ignored_threads(),
            self.shared_devices(),
            self.device_clocks(),
            self.unknown_stream_work(),
        ];
        let mut diagnostics = Diagnostics::default();
        for found in checks.into_iter().flatten() {
            diagnostics.describe(&found.anomaly, found.count, found.message);
        }
        self.add_unaccounted_time(&mut diagnostics);
        diagnostics
    }

    fn add_unaccounted_time(&self, diagnostics: &mut Diagnostics) {
        const UNKNOWN_STATES: Anomaly =
            Anomaly::warning("unknown_states", Doubt::All, "is in states of unknown meaning, and counts as not useful");
        let hosts = || self.threads().filter(|(thread, _)| thread.role == Role::Host).map(|(_, summary)| summary);
        let all_ns = self.run.facts.duration_ns * i64::from(self.run.facts.host_threads);
        diagnostics.add_time(&UNKNOWN_STATES, hosts().map(|host| host.unknown_state_ns).sum(), all_ns);
    }

    fn partial(&self) -> Option<Found> {
        let end_ns = self.run.facts.duration_ns;
        let message = format!("the trace is cut off ({}), and was analysed up to {end_ns} ns", self.cut_off?);
        Some(warning("partial", Doubt::All, message))
    }

    fn past_header_end(&self) -> Option<Found> {
        let end_ns = self.setting.header.end_ns;
        let latest_ns = self.survey.latest_ns;
        let message =
            format!("the header ends at {end_ns} ns, but records run to {latest_ns} ns, which is taken as the end");
        // Converted and simulated traces overshoot by a hair as a matter of course.
        (latest_ns - end_ns > end_ns / 1000).then(|| warning("past_header_end", Doubt::None, message))
    }

    fn unsorted(&self) -> Option<Found> {
        let message = "the records are not in time order and were sorted";
        self.setting.plan.sorts.then(|| note("unsorted", Doubt::None, message))
    }

    fn cut(&self) -> Option<Found> {
        let message = format!("the trace was cut from a longer one, at offset {}", self.survey.cut_offset?);
        Some(note("cut", Doubt::None, message))
    }

    fn several_applications(&self) -> Option<Found> {
        let count = self.setting.header.applications.len();
        let message = format!("the trace holds {count} applications; all are stored, and the metrics cover the first");
        (count > 1).then(|| warning("several_applications", Doubt::None, message))
    }

    fn bad_labels(&self) -> Option<Found> {
        let count = self.setting.labels.bad_lines;
        let message = format!("{count} lines of the .pcf file were not understood");
        (count > 0).then(|| Found { count, ..note("bad_label", Doubt::None, message) })
    }

    fn row_mismatch(&self) -> Option<Found> {
        let named = self.setting.rows.threads.len();
        let declared = self.run.threads.len() - self.setting.layout.cpu_rows as usize;
        let message = format!("the .row file names {named} threads, but the header declares {declared}");
        (named != 0 && named != declared).then(|| warning("row_file_mismatch", Doubt::Devices, message))
    }

    fn no_states(&self) -> Option<Found> {
        let message = "the trace has no states, so useful time is unknown";
        (!self.run.facts.has_states).then(|| warning("no_states", Doubt::None, message))
    }

    /// Extrae leaves no gaps on the first thread of an MPI rank.
    fn state_gaps(&self) -> Option<Found> {
        let facts = &self.run.facts;
        let is_detailed = facts.format == "paraver" && facts.has_states && !facts.burst_mode;
        if self.setting.source != StateSource::Records || !is_detailed || facts.ranks <= 1 {
            return None;
        }
        let firsts = || self.threads().filter(|(thread, _)| (thread.app, thread.thread) == (1, 1));
        let gaps_ns: i64 = firsts().map(|(_, summary)| summary.stateless_ns).sum();
        let span_ns: i64 = firsts().filter_map(|(thread, _)| thread.last_record_ns).sum();
        let percent = 100.0 * gaps_ns as f64 / span_ns.max(1) as f64;
        let message =
            format!("{percent:.0} % of the ranks' time has no state: if the trace was filtered, its metrics are wrong");
        (percent > 5.0).then(|| warning("state_gaps", Doubt::All, message))
    }

    fn renumbered_states(&self) -> Option<Found> {
        let states = &self.setting.labels.states;
        let is_running = |label: &String| label.eq_ignore_ascii_case(Activity::Useful.label());
        let first = states.get(&Activity::Useful.id()).filter(|label| !is_running(label))?;
        let (running, _) = states.iter().find(|(_, label)| is_running(label))?;
        let message = format!("state 1 counts as useful, but the .pcf calls it {first:?} and state {running} Running");
        Some(warning("renumbered_states", Doubt::All, message))
    }

    fn failed_polls(&self) -> Option<Found> {
        let polls_ns = self.signs.failed_poll_ns;
        let message = format!("{polls_ns} ns of failed MPI polls count as useful time");
        (polls_ns > 0).then(|| note("failed_polls", Doubt::All, message))
    }

    fn task_time(&self) -> Option<Found> {
        let runtime = self.setting.task_runtime.as_ref().filter(|_| self.signs.runs_tasks)?.name;
        let message = format!("useful time is that inside {runtime} tasks, on the threads that run any");
        Some(note("task_time", Doubt::None, message))
    }

    fn tasks_unseen(&self) -> Option<Found> {
        let declared = self.setting.task_runtime.as_ref().map(|runtime| runtime.name);
        let runtime = declared.or(self.signs.runtimes.get("OmpSs").copied())?;
        let message = format!(
            "{runtime} threads are Running even without work, and no event with a label in the .pcf shows their \
             tasks, so useful time is an upper bound"
        );
        (!self.signs.runs_tasks && self.run.facts.has_states).then(|| warning("tasks_unseen", Doubt::All, message))
    }

    fn cpus_as_rows(&self) -> Option<Found> {
        let cpus = self.setting.layout.cpu_rows as usize;
        let threads = self.run.threads.len() - cpus;
        let message = format!(
            "{threads} threads are simulated on {cpus} CPUs: the metrics cover the CPUs, and the threads are stored \
             as application 2"
        );
        (cpus > 0).then(|| note("cpus_as_rows", Doubt::None, message))
    }

    fn shared_cpus(&self) -> Option<Found> {
        let (cpus, advice) = match self.run.facts.is_simulated() {
            true => (self.setting.header.cpus as usize, ""),
            false => (self.signs.cpus.len(), "; cpu.prv has the same run by CPU"),
        };
        let threads = self.run.threads.iter().filter(|thread| thread.role == Role::Host && thread.ever_runs).count();
        let message = format!("{threads} threads share {cpus} CPUs, and waiting for one counts as a loss{advice}");
        (1..threads).contains(&cpus).then(|| warning("shared_cpus", Doubt::All, message))
    }

    fn ignored_threads(&self) -> Option<Found> {
        let is_left_out = |thread: &&Thread| thread.app == 1 && thread.role == Role::Ignored;
        let count = self.run.threads.iter().filter(is_left_out).count() as u64;
        let (doubt, reason) = match self.setting.source {
            StateSource::GpuCalls => (Doubt::Devices, "each task counts only the one that calls the GPU most"),
            _ => (Doubt::None, "they run no task"),
        };
        let message = format!("{count} host threads are left out of the metrics: {reason}");
        (count > 0).then(|| Found { count, ..note("ignored_host_thread", doubt, message) })
    }

    /// A task numbers the devices that it sees, and nsys2prv puts all tasks on one node.
    fn shared_devices(&self) -> Option<Found> {
        let mut users = BTreeMap::<&str, BTreeSet<u32>>::new();
        for stream in self.run.threads.iter().filter(|thread| !has_device_uuid(&thread.name)) {
            if let Some(device) = &stream.device {
                users.entry(device).or_default().insert(stream.task);
            }
        }
        users.retain(|_, tasks| tasks.len() > 1);
        let (device, tasks) = users.first_key_value()?;
        let message = format!(
            "several tasks name one device ({} name {device}), and were taken to share it; if each has its own, give \
             their streams different device numbers in the .row file",
            tasks.len()
        );
        Some(Found { count: users.len() as u64, ..warning("shared_device", Doubt::Devices, message) })
    }

    fn device_clocks(&self) -> Option<Found> {
        let mut devices = BTreeMap::<&str, EarlyEffects>::new();
        for (row, effects) in &self.signs.early_effects {
            devices.entry(self.run.threads[*row as usize].device.as_deref()?).or_default().add(*effects);
        }
        let mut devices: Vec<_> = devices.into_iter().collect();
        devices.sort_by_key(|(_, effects)| -effects.offset_ns());
        let largest_ns = devices.first()?.1.offset_ns();
        let count = devices.iter().map(|(_, effects)| effects.count).sum();
        let describe = |(device, effects): &(&str, EarlyEffects)| {
            let side = if effects.behind_ns >= effects.ahead_ns { "behind" } else { "ahead" };
            format!("{device} {} ns {side}", effects.offset_ns())
        };
        let offsets: Vec<_> = devices.iter().take(MAX_LISTED_DEVICES).map(describe).collect();
        let message = format!(
            "{count} kernels or copies precede their cause, so device clocks are off by at least: {}; launch \
             latencies and the devices' figures in a window are wrong",
            offsets.join(", ")
        );
        let found = match largest_ns < SMALL_OFFSET_NS {
            true => note("device_clock_skew", Doubt::None, message),
            false => warning("device_clock_skew", Doubt::Devices, message),
        };
        Some(Found { count, ..found })
    }

    fn unknown_stream_work(&self) -> Option<Found> {
        let event_type = self.signs.unknown_stream_type?;
        let unknown_ns = self.signs.unknown_stream_ns;
        let label = self.setting.labels.of_type(event_type).unwrap_or("unlabelled");
        let message = format!(
            "streams spend {unknown_ns} ns in events of unknown meaning, such as type {event_type} ({label}), which \
             count as idle"
        );
        (unknown_ns > 0)
            .then(|| Found { count: unknown_ns as u64, ..warning("unknown_stream_work", Doubt::All, message) })
    }

    fn threads(&self) -> impl Iterator<Item = (&Thread, &ThreadSummary)> {
        self.run.threads.iter().zip(self.summaries)
    }
}
