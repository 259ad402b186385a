//! `clocktalk`: its flags, and the files that they ask for.

mod monitors;
mod profile;
mod summary;

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use clap::{Args, ValueEnum};
use poplake_lake::{Entry, Results};
use poplake_query::engine::Engine;
use poplake_query::measure::{Depth, Measurement, Scope, Windows, measure};

use super::write;
use crate::cli::{IngestFlags, units};
use crate::commands::replay::Ignored;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::into_scratch;
use crate::output::{print, say};
use summary::Summary;

/// The events that ClockTalk follows: MPI calls, the tracer's start-up, flushes and tracing switched on or off.
const EVENTS: &str = "SELECT task, time_ns FROM _marks WHERE app = 1 AND thread = 1 \
    AND (event_type BETWEEN 50000001 AND 50000005 OR event_type IN (40000002, 40000003, 40000012))";

#[derive(Args)]
#[command(version, infer_long_args = true, args_override_self = true)]
pub struct ClockTalk {
    /// A Paraver trace of an MPI run
    #[arg(value_name = "TRACE")]
    trace: String,
    /// Messages of this size or more wait for their receiver; a bare number is KiB [default: 32k]
    #[arg(long, value_parser = kibibytes, value_name = "N[B,k,M,G]")]
    eager_limit: Option<u64>,
    /// Counts this time of the tracer's as useful
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KIND,...")]
    ignore_events: Vec<Ignored>,
    /// Writes TRACE.wm.dat, TRACE.em.dat or both
    #[arg(short, long, value_enum, value_delimiter = ',', value_name = "KIND,...")]
    monitors: Vec<Monitor>,
    /// The window monitor's shortest window
    #[arg(long, value_parser = window_length, default_value = "1e9", value_name = "NS")]
    wmon_len: i64,
    /// Has no effect, as in ClockTalk
    #[arg(long, value_name = "N")]
    wmon_sma: Option<u32>,
    /// The rank that the event monitor follows; one out of range picks the busiest
    #[arg(long, default_value_t = 0, allow_negative_numbers = true, value_name = "RANK")]
    emon_rank: i64,
    /// How many rows the event monitor's local ratios look back
    #[arg(long, default_value = "1", value_name = "N")]
    emon_nevts: NonZeroUsize,
    /// Prints the long form
    #[arg(short = 'P', long)]
    pretty_output: bool,
    /// Writes TRACE.clocktalk.aggregated.txt
    #[arg(short = 'X', long)]
    export_profile: bool,
    /// Prints how long the steps took
    #[arg(short = 'T', long)]
    show_timings: bool,
    /// Has no effect: warnings always go to standard error
    #[arg(short = 'E', long, require_equals = true, value_name = "N")]
    show_errors: Option<Option<u32>>,
    /// Has no effect: there are no debugging lines
    #[arg(short = 'R', long, require_equals = true, value_name = "N")]
    show_reviews: Option<Option<u32>>,
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Monitor {
    Window,
    Event,
}

fn kibibytes(text: &str) -> Result<u64, String> {
    units::bytes(&format!("{text}{}", if text.ends_with(char::is_alphabetic) { "" } else { "k" }))
}

fn window_length(text: &str) -> Result<i64, String> {
    units::length(&format!("{text}{}", if text.ends_with(char::is_alphabetic) { "" } else { "ns" }))
}

impl ClockTalk {
    pub async fn run(self, context: &Context) -> Result<()> {
        self.note_idle_flags();
        let started = Instant::now();
        let flags = IngestFlags { eager_limit: self.eager_limit, ..IngestFlags::default() };
        let (engine, runs, _scratch) = into_scratch(context, std::slice::from_ref(&self.trace), flags).await?;
        let read_s = started.elapsed().as_secs_f64();
        let also_useful = self.ignore_events.iter().map(|&ignored| ignored.into()).collect();
        let run = Replayed::new(engine, runs, Scope { also_useful, ..Scope::default() }, &self.trace).await?;
        let ranks = profile::ranks(&run).await?;

        let mut lines = Vec::from_iter(self.show_timings.then(|| format!("Reading Paraver file took {read_s:.1} s")));
        let beside_trace = |suffix: &str, text: String| write(Path::new(&format!("{}{suffix}", self.trace)), &text);
        if self.export_profile {
            beside_trace(".clocktalk.aggregated.txt", profile::text(&run, &ranks).await?)?;
        }
        if self.monitors.contains(&Monitor::Window) {
            beside_trace(".wm.dat", monitors::by_window(&run, &ranks, self.wmon_len).await?)?;
        }
        if self.monitors.contains(&Monitor::Event) {
            let asked = usize::try_from(self.emon_rank).ok().filter(|rank| *rank < ranks.len());
            let busiest = || (0..ranks.len()).rev().max_by_key(|rank| ranks[*rank].useful_ns).unwrap_or(0);
            let rank = asked.unwrap_or_else(busiest);
            let change = if asked.is_none() { format!(" {} ->", self.emon_rank) } else { String::new() };
            lines.push(format!("Event-driven monitoring rank:{change} {rank}"));
            beside_trace(".em.dat", monitors::by_event(&run, &ranks, rank, self.emon_nevts.get()).await?)?;
        }
        let summary = Summary::new(&run, &ranks);
        lines.push(if self.pretty_output { summary.long() } else { summary.short() });
        if self.show_timings {
            let total_s = started.elapsed().as_secs_f64();
            lines.push(format!("Replay took {:.1} s (total {total_s:.1} s)", total_s - read_s));
        }
        print(lines.join("\n"))
    }

    fn note_idle_flags(&self) {
        let idle = [
            (self.wmon_sma.is_some(), "--wmon-sma has no effect, as in ClockTalk"),
            (self.show_errors.is_some(), "--show-errors has no effect: warnings always go to standard error"),
            (self.show_reviews.is_some(), "--show-reviews has no effect: there are no debugging lines"),
        ];
        idle.into_iter().filter(|(is_given, _)| *is_given).for_each(|(_, note)| say(format!("note: {note}")));
    }
}

/// A run that has an ideal replay, and its results.
struct Replayed {
    engine: Engine,
    runs: [Entry; 1],
    scope: Scope,
    results: Results,
}

impl Replayed {
    async fn new(engine: Engine, runs: Vec<Entry>, scope: Scope, trace: &str) -> Result<Self> {
        let runs =
            <[Entry; 1]>::try_from(runs).map_err(|_| Failure::usage(format!("{trace} holds more than one run")))?;
        let manifest = &runs[0].manifest;
        let no_timeline = (!manifest.facts.has_states).then_some("it has no timeline of states");
        if let Some(reason) = manifest.facts.no_replay.as_deref().or(no_timeline) {
            return Err(Failure::unusable(format!("{trace} cannot be replayed: {reason}")));
        }
        let measured = match scope.is_whole() {
            true => None,
            false => measure(&engine, &runs, &scope, Depth::Metrics).await?.remove(&manifest.run_id),
        };
        let measured = measured.transpose().map_err(|reason| Failure::unusable(format!("{trace}: {reason}")))?;
        let results = measured.map_or_else(|| manifest.results.clone(), |measured| measured.results);
        Ok(Self { engine, runs, scope, results })
    }

    /// ClockTalk knows ranks only, so for a hybrid run it gets the MPI level, where time outside MPI is useful.
    fn is_hybrid(&self) -> bool {
        !self.results.metrics.contains_key("serialization_efficiency")
    }

    /// The column of `_task_totals` with a rank's useful time.
    fn useful_column(&self) -> &'static str {
        if self.is_hybrid() { "outside_mpi_ns" } else { "useful_ns" }
    }

    async fn in_windows(&self, windows: Windows) -> Result<Measurement> {
        Ok(Measurement::new(&self.engine, &self.runs, &Scope { windows, ..self.scope.clone() }, Depth::Metrics).await?)
    }
}
