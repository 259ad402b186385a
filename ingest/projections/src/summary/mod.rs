//! Summaries (`-tracemode summary`): each PE's utilisation in time bins, and its total for each entry method.

mod file;

use std::path::Path;

use poplake_model::input::{self, Fingerprint};
use poplake_model::{
    Anomaly, Batcher, Context, Diagnostics, Doubt, Error, Interval, ProfileRow, Result, Run, Sink, max_time_ns, state,
};

use crate::{CUT_OFF, Input};
use file::{Summary, nanoseconds};

const DEFAULT_BIN_NS: i64 = 1_000_000;

const BINNED: Anomaly = Anomaly::note("summary_bins", Doubt::None, "");
const REBINNED: Anomaly = Anomaly::warning("summary_rebinned", Doubt::Regions, "");
const OVERFULL: Anomaly =
    Anomaly::warning("summary_overfull", Doubt::All, "bins add up to more than 100 % and were cut to that");

pub fn read(input: &Input, sink: &dyn Sink, fingerprint: &mut Fingerprint, run: &mut Run) -> Result<()> {
    let load = |path: &Path| {
        input.options.check_interrupt()?;
        let text = input::read_text(path)?;
        let summary = Summary::parse(path, &text, max_time_ns(input.files.len()), input.options.allow_partial)?;
        Ok::<_, Error>((text, summary))
    };
    let (mut duration_ns, mut widest_bin_ns) = (0, 0);
    for file in input.files {
        let (text, summary) = load(&file.path)?;
        fingerprint.add(&file.pe.to_le_bytes());
        fingerprint.add(text.as_bytes());
        duration_ns = duration_ns.max(summary.bin_ns * summary.useful.len() as i64);
        widest_bin_ns = widest_bin_ns.max(summary.bin_ns);
        run.diagnostics.add(&CUT_OFF, u64::from(summary.cut_off));
    }
    run.facts.duration_ns = duration_ns;
    describe_bins(&input.sts.command_line, widest_bin_ns, duration_ns, &mut run.diagnostics);

    let mut batcher = Batcher::new(sink, &run.threads);
    batcher.dictionary.state_names.insert(state::OTHERS, "Idle or overhead".to_owned());
    for (file, thread) in input.files.iter().zip(0..) {
        let (_, summary) = load(&file.path)?;
        write_intervals(&summary, thread, duration_ns, &mut batcher, &mut run.diagnostics)?;
        for (&time_us, id) in summary.entry_us.iter().zip(0..) {
            let calls = summary.entry_calls.get(id as usize).copied();
            if time_us > 0 || calls > Some(0) {
                run.profile.push(ProfileRow {
                    task: file.pe + 1,
                    thread: 1,
                    kind: "function".to_owned(),
                    name: input.sts.entries.get(&id).map_or_else(|| format!("Entry {id}"), |entry| entry.name.clone()),
                    calls: calls.map(|calls| calls as f64),
                    measure: "time".to_owned(),
                    exclusive: time_us as f64 * 1e3,
                    ..ProfileRow::default()
                });
            }
        }
    }
    batcher.finish()
}

/// Each bin is useful first and idle last; neighbours in one state become one interval.
fn write_intervals(
    summary: &Summary,
    thread: u32,
    duration_ns: i64,
    batcher: &mut Batcher,
    found: &mut Diagnostics,
) -> Result<()> {
    let mut open: Option<Interval> = None;
    let mut extend = |state: u32, end_ns: i64| {
        let start_ns = open.map_or(0, |interval| interval.end_ns);
        if end_ns > start_ns {
            let context = batcher.dictionary.contexts.intern(&Context { state, ..Context::default() });
            match &mut open {
                Some(interval) if interval.context == context => interval.end_ns = end_ns,
                _ => batcher.intervals.extend(open.replace(Interval::new(thread, context, start_ns, end_ns))),
            }
        }
        batcher.write_full()
    };
    for (bin, &useful) in summary.useful.iter().enumerate() {
        let idle = summary.idle.get(bin).copied();
        found.add(&OVERFULL, u64::from(useful.saturating_add(idle.unwrap_or(0)) > 100));
        let at = |percent: u64| {
            bin as i64 * summary.bin_ns + (i128::from(summary.bin_ns) * i128::from(percent.min(100)) / 100) as i64
        };
        extend(state::RUNNING, at(useful))?;
        match idle {
            Some(idle) => {
                extend(state::OVERHEAD, at(100_u64.saturating_sub(idle)))?;
                extend(state::IDLE, at(100))?;
            }
            None => extend(state::OTHERS, at(100))?,
        }
    }
    extend(if summary.cut_off { state::TRACING_DISABLED } else { state::NOT_CREATED }, duration_ns)?;
    batcher.intervals.extend(open);
    Ok(())
}

fn describe_bins(command_line: &str, bin_ns: i64, duration_ns: i64, diagnostics: &mut Diagnostics) {
    let ms = |ns: i64| ns as f64 / 1e6;
    let message = format!(
        "a summary gives whole percents of bins of {} ms; the order of the states inside a bin is made up",
        ms(bin_ns)
    );
    diagnostics.describe(&BINNED, 1, message);

    let asked = command_line.split_whitespace().skip_while(|&word| word != "+binsize").nth(1);
    let first_ns = asked.and_then(nanoseconds).unwrap_or(DEFAULT_BIN_NS);
    // Each time the bins run out, their length doubles.
    if bin_ns > first_ns && bin_ns % first_ns == 0 && (bin_ns / first_ns).count_ones() == 1 {
        let message = format!(
            "the bins ran out and were merged from {} ms to {} ms; run with +bincount {} or more to keep them",
            ms(first_ns),
            ms(bin_ns),
            duration_ns / first_ns + 2
        );
        diagnostics.describe(&REBINNED, 1, message);
    }
}
