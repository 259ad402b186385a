//! `clocktalk`: its flags, and the files that they ask for.

use std::num::NonZeroU32;
use std::path::Path;
use std::time::Instant;

use clap::{Args, ValueEnum};
use poplake_query::legacy::clocktalk::{RankRun, event_monitor, profile, summary, window_monitor};
use poplake_report::clocktalk as layout;

use super::file::write;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::{print, say};
use crate::{Ignored, Result, Size, units};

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
    emon_nevts: NonZeroU32,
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
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.note_idle_flags();
        let started = Instant::now();
        let lake = context.scratch().await?;
        let run = lake.rank_run(&self.trace, self.eager_limit.map(Size), &self.ignore_events).await?;
        let read_s = started.elapsed().as_secs_f64();

        let mut lines = Vec::from_iter(self.show_timings.then(|| format!("Reading Paraver file took {read_s:.1} s")));
        if self.export_profile {
            self.write_beside_trace(".clocktalk.aggregated.txt", &layout::profile(&profile(&run).await?))?;
        }
        if self.monitors.contains(&Monitor::Window) {
            self.write_beside_trace(".wm.dat", &layout::window_monitor(&window_monitor(&run, self.wmon_len).await?))?;
        }
        if self.monitors.contains(&Monitor::Event) {
            lines.push(self.monitor_events(&run).await?);
        }
        let form = if self.pretty_output { layout::long_form } else { layout::short_form };
        lines.push(form(&summary(&run)));
        if self.show_timings {
            let total_s = started.elapsed().as_secs_f64();
            lines.push(format!("Replay took {:.1} s (total {total_s:.1} s)", total_s - read_s));
        }
        print(lines.join("\n"))?;
        Ok(Exit::Done)
    }

    /// Returns the line that says which rank was followed.
    async fn monitor_events(&self, run: &RankRun) -> Result<String> {
        let monitor = event_monitor(run, self.emon_rank, self.emon_nevts.get()).await?;
        self.write_beside_trace(".em.dat", &layout::event_monitor(&monitor.readings))?;
        let change =
            if monitor.rank as i64 == self.emon_rank { String::new() } else { format!(" {} ->", self.emon_rank) };
        Ok(format!("Event-driven monitoring rank:{change} {}", monitor.rank))
    }

    fn write_beside_trace(&self, suffix: &str, text: &str) -> Result<()> {
        write(Path::new(&format!("{}{suffix}", self.trace)), text)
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
