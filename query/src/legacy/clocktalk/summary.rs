//! The figures that ClockTalk prints.

use poplake_results::legacy::RankSummary;

use super::run::RankRun;

pub fn summary(run: &RankRun) -> RankSummary {
    let (metric_prefix, useful) = if run.is_hybrid() { ("mpi_", "outside_mpi") } else { ("", "useful") };
    let quantity = |name: &str| run.results.quantities.get(name).copied();
    let efficiency = |name: &str| *run.results.metrics.get(&format!("{metric_prefix}{name}"))?;

    let untraced_ns = run.ranks.iter().map(|rank| rank.untraced_ns).min().unwrap_or(0) as f64;
    let runtime_ns = quantity("runtime_ns");
    let traced_ns = runtime_ns.map(|ns| ns - untraced_ns);
    let ideal_ns = quantity("ideal_runtime_ns");
    let useful_avg_ns = quantity(&format!("{useful}_avg_ns"));
    let useful_max_ns = quantity(&format!("{useful}_max_ns"));
    let percent_of_traced = |ns: Option<f64>| Some(100.0 * ns? / traced_ns.filter(|traced| *traced > 0.0)?);
    RankSummary {
        ranks: run.ranks.len(),
        runtime_ns,
        traced_ns,
        ideal_ns,
        useful_avg_ns,
        useful_max_ns,
        parallel_efficiency: efficiency("parallel_efficiency"),
        load_balance: efficiency("load_balance"),
        communication_efficiency: efficiency("communication_efficiency"),
        serialization_efficiency: efficiency("serialization_efficiency"),
        transfer_efficiency: efficiency("transfer_efficiency"),
        useful_avg_percent: percent_of_traced(useful_avg_ns),
        useful_max_percent: percent_of_traced(useful_max_ns),
        // The replay keeps untraced time, so it leaves both sides.
        ideal_percent: percent_of_traced(ideal_ns.map(|ns| ns - untraced_ns)),
    }
}
