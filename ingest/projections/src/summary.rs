//! Summaries (`-tracemode summary`): each PE's utilisation in time bins, and its total for each entry method.

use std::path::Path;

use poplake_flatten::Flattener;
use poplake_model::input::{self, Fingerprint};
use poplake_model::{
    Activity, Anomaly, Batcher, CUT_OFF, Diagnostics, Doubt, ProfileRow, Result, Run, Sink, max_time_ns,
};

use crate::source::Source;
use crate::sts::Sts;
use crate::sum_file::{Summary, nanoseconds};
use crate::threads::conclude;

const DEFAULT_BIN_NS: i64 = 1_000_000;

const BINNED: Anomaly = Anomaly::note("summary_bins", Doubt::None, "");
const REBINNED: Anomaly = Anomaly::warning("summary_rebinned", Doubt::Regions, "");
const OVERFULL: Anomaly =
    Anomaly::warning("summary_overfull", Doubt::All, "bins add up to more than 100 % and were cut to that");

pub fn read(input: &Source, sink: &dyn Sink, fingerprint: &mut Fingerprint, run: &mut Run) -> Result<()> {
    let mut batcher = Batcher::new(sink, &run.threads);
    batcher.dictionary.state_names.insert(Activity::Other.id(), "Idle or overhead".to_owned());
    let mut flattener = Flattener::new(batcher);
    flattener.begin_tasks(0..run.threads.len() as u32);
    let mut widest_bin_ns = 0;
    for (file, thread) in input.files.iter().zip(0..) {
        fingerprint.add(&file.pe.to_le_bytes());
        let summary = load(input, &file.path, fingerprint)?;
        widest_bin_ns = widest_bin_ns.max(summary.bin_ns);
        run.facts.duration_ns = run.facts.duration_ns.max(summary.bin_ns * summary.useful.len() as i64);
        run.diagnostics.add(&CUT_OFF, u64::from(summary.cut_off));
        run.profile.extend(profile(&summary, file.pe + 1, input.sts));
        flatten(&summary, thread, &mut flattener, &mut run.diagnostics)?;
    }
    describe_bins(&input.sts.command_line, widest_bin_ns, run.facts.duration_ns, &mut run.diagnostics);
    flattener.end_tasks(run.facts.duration_ns)?;
    let part = flattener.finish()?;
    conclude(part, run);
    Ok(())
}

fn load(input: &Source, path: &Path, fingerprint: &mut Fingerprint) -> Result<Summary> {
    input.options.check_interrupt()?;
    let text = input::read_text(path)?;
    fingerprint.add(text.as_bytes());
    Summary::parse(path, &text, max_time_ns(input.files.len()), input.options.allow_partial)
}

fn profile(summary: &Summary, task: u32, sts: &Sts) -> impl Iterator<Item = ProfileRow> {
    summary.entry_us.iter().zip(0..).filter_map(move |(&time_us, id)| {
        let calls = summary.entry_calls.get(id as usize).copied();
        (time_us > 0 || calls > Some(0)).then(|| ProfileRow {
            task,
            thread: 1,
            kind: "function".to_owned(),
            name: sts.entries.get(&id).map_or_else(|| format!("Entry {id}"), |entry| entry.name.clone()),
            calls: calls.map(|calls| calls as f64),
            measure: "time".to_owned(),
            exclusive: time_us as f64 * 1e3,
            ..ProfileRow::default()
        })
    })
}

/// Each bin is useful first and idle last.
fn flatten(summary: &Summary, thread: u32, flattener: &mut Flattener, found: &mut Diagnostics) -> Result<()> {
    let mut now_ns = 0;
    for (bin, &useful) in summary.useful.iter().enumerate() {
        let idle = summary.idle.get(bin).copied();
        let idle_from = 100_u64.saturating_sub(idle.unwrap_or(0));
        found.add(&OVERFULL, u64::from(useful.saturating_add(idle.unwrap_or(0)) > 100));
        let between = if idle.is_some() { Activity::Overhead } else { Activity::Other };
        for (activity, end_percent) in [(Activity::Useful, useful), (between, idle_from), (Activity::Idle, 100)] {
            let offset_ns = i128::from(summary.bin_ns) * i128::from(end_percent.min(100)) / 100;
            let end_ns = bin as i64 * summary.bin_ns + offset_ns as i64;
            if end_ns > now_ns {
                flattener.set_activity(thread, now_ns, activity);
                now_ns = end_ns;
            }
        }
        flattener.write_full()?;
    }
    flattener.set_activity(thread, now_ns, if summary.cut_off { Activity::Untraced } else { Activity::NotCreated });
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
