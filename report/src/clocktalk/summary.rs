//! What ClockTalk prints.

use poplake_results::legacy::RankSummary;

const RULE: &str = "==============================================";
const MISSING: &str = "Non-Avail";

pub fn short_form(run: &RankSummary) -> String {
    [
        format!("runtime= {}", microseconds(run.runtime_ns)),
        format!(" traced= {}", microseconds(run.traced_ns)),
        format!("  ideal= {}", microseconds(run.ideal_ns)),
        format!("   uavg= {}", microseconds(run.useful_avg_ns)),
        format!("   umax= {}", microseconds(run.useful_max_ns)),
        format!(
            "pe= {}, lb= {}, ser= {}, trf= {}",
            fraction(run.parallel_efficiency),
            fraction(run.load_balance),
            fraction(run.serialization_efficiency),
            fraction(run.transfer_efficiency),
        ),
    ]
    .join("\n")
}

pub fn long_form(run: &RankSummary) -> String {
    [
        RULE,
        &format!("       runtime= {}", microseconds(run.runtime_ns)),
        &format!("traced-runtime= {}", microseconds(run.traced_ns)),
        &format!(" ideal-runtime= {}", microseconds(run.ideal_ns)),
        &format!("    max-useful= {}", microseconds(run.useful_max_ns)),
        &format!("    avg-useful= {}", microseconds(run.useful_avg_ns)),
        RULE,
        "Overview of the Efficiency metrics:",
        RULE,
        "                       Trace mode |        MPI",
        &format!("          Processes [Trace Order] |  {:6}[1]", run.ranks),
        RULE,
        &row("Global efficiency", run.parallel_efficiency, run.useful_avg_percent),
        &row("-- Parallel efficiency", run.parallel_efficiency, run.useful_avg_percent),
        &row("   -- Load balance", run.load_balance, None),
        &row("   -- Communication efficiency", run.communication_efficiency, run.useful_max_percent),
        &row("      -- Serialization efficiency", run.serialization_efficiency, None),
        &row("      -- Transfer efficiency", run.transfer_efficiency, run.ideal_percent),
        // One run has nothing to scale against.
        &row("-- Computation scalability", None, None),
        &row("   -- IPC scalability", None, None),
        &row("   -- Instruction scalability", None, None),
        &row("   -- Frequency scalability", None, None),
        RULE,
    ]
    .join("\n")
}

fn row(label: &str, efficiency: Option<f64>, percent_of_traced: Option<f64>) -> String {
    let efficiency = efficiency.map_or(MISSING.to_owned(), |value| format!("{:.2}%", 100.0 * value));
    let of_traced = percent_of_traced.map(|percent| format!(" ({percent:3.0}%)")).unwrap_or_default();
    format!("{label:33} | {efficiency:>10}{of_traced}")
}

fn fraction(value: Option<f64>) -> String {
    value.map_or(MISSING.to_owned(), |value| format!("{value:.4}"))
}

fn microseconds(ns: Option<f64>) -> String {
    ns.map_or(MISSING.to_owned(), |ns| format!("{:.2} us", ns * 1e-3))
}
