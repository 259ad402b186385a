//! The figures that show a cause, as a sentence.

use poplake_results::Unit;
use poplake_results::structure::{Cause, Evidence, Finding, Part, Quantity};

use crate::code_name::abbreviated;
use crate::number::{counted, duration, format_value};

/// It begins in lower case, and may be empty.
pub fn evidence(finding: &Finding) -> String {
    match finding.evidence {
        Evidence::Metric { ref name } => format!("estimated from {name} alone, without a timeline of this part"),
        Evidence::OutsideLoop { before_ns, after_ns, ref parts } => outside_loop(before_ns, after_ns, parts),
        Evidence::Spent { own_ns } => spent(finding, own_ns),
        Evidence::Serial { serial_ns, threads } => {
            format!("one of {threads} works alone for {}; the gain is that of sharing it", duration(serial_ns))
        }
        Evidence::Excess { fraction, of } => excess(fraction, of),
        Evidence::Moving => "totals are even, but each step waits for its slowest thread, and that changes".to_owned(),
        Evidence::LongBursts { bursts, threads, excess_ns } => format!(
            "{} on {} take {} longer than their like",
            counted(bursts as usize, "burst"),
            counted(threads as usize, "thread"),
            duration(excess_ns)
        ),
        Evidence::Waits { share, is_replayed } => waits(finding, share, is_replayed),
        Evidence::Overhead { instances, each_ns } => {
            format!("the region is entered {}, at {} each", counted(instances as usize, "time"), duration(each_ns))
        }
        Evidence::Growth { reference, value, of } => growth(reference, value, of),
        Evidence::Gaps { busy, kernel_ns, gap_ns } => format!(
            "devices run kernels for {} of the time; the mean kernel takes {}, and the mean gap {}",
            percent(busy),
            duration(kernel_ns),
            duration(gap_ns)
        ),
        Evidence::None => String::new(),
    }
}

fn outside_loop(before_ns: f64, after_ns: f64, parts: &[Part]) -> String {
    let part = |Part { call, is_before, time_ns }: &Part| {
        let place = match call {
            Some(call) => format!("{} {}", if *is_before { "before" } else { "in" }, abbreviated(call)),
            None => "after the last call".to_owned(),
        };
        format!("{} {place}", duration(*time_ns))
    };
    let sides = format!("{} pass before the main loop and {} after it", duration(before_ns), duration(after_ns));
    let parts: Vec<String> = parts.iter().map(part).collect();
    if parts.is_empty() { sides } else { format!("{sides}, of that {}", parts.join(", ")) }
}

fn spent(finding: &Finding, own_ns: f64) -> String {
    if finding.cause == Cause::Untraced {
        return "the whole run's efficiencies count this time as lost, and say little about the program".to_owned();
    }
    if finding.cause == Cause::DeviceTransfers {
        return format!("the mean device spends {} in copies that no kernel overlaps", duration(own_ns));
    }
    let own = format!("the mean rank spends {} on it", duration(own_ns));
    if finding.gain_ns > 1.1 * own_ns { own + ", and the rest waiting for those that do" } else { own }
}

fn excess(fraction: f64, of: Quantity) -> String {
    let amount = percent(fraction);
    match of {
        Quantity::Instructions => format!("the busiest has {amount} more instructions than the mean"),
        Quantity::TimePerInstruction => format!("the slowest takes {amount} longer for each instruction than the rest"),
        _ => format!("the busiest computes {amount} longer than the mean"),
    }
}

fn waits(finding: &Finding, share: f64, is_replayed: bool) -> String {
    let nature = match (finding.cause, is_replayed) {
        (Cause::Network, true) => "this time in MPI would vanish on an ideal network",
        (Cause::Network, false) => "all ranks are in MPI at once for this time; the run has no replay to tell more",
        (_, true) => "these waits would remain with even totals on an ideal network",
        (_, false) => "these waits would remain with even totals; without a replay, some may be the network's",
    };
    match &finding.location.function {
        Some(call) => format!("{nature}; {} of such time is in {}", percent(share), abbreviated(call)),
        None => nature.to_owned(),
    }
}

fn growth(reference: f64, value: f64, of: Quantity) -> String {
    let (what, unit) = match of {
        Quantity::Ipc => ("IPC falls", Unit::Ratio),
        Quantity::Frequency => ("frequency falls", Unit::Ghz),
        Quantity::Instructions => ("instructions per iteration grow", Unit::Count),
        Quantity::Time | Quantity::TimePerInstruction => ("useful time per iteration grows", Unit::Ns),
    };
    format!("in this phase the {what} from {} to {}", format_value(reference, unit), format_value(value, unit))
}

fn percent(fraction: f64) -> String {
    format!("{:.0} %", 100.0 * fraction)
}
