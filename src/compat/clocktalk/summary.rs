//! ClockTalk's two output forms.

use super::Replayed;
use super::profile::Rank;

const RULE: &str = "==============================================";
const MISSING: &str = "Non-Avail";

pub struct Summary<'a> {
    run: &'a Replayed,
    ranks: usize,
    /// The time for which even the longest-traced rank had tracing switched off.
    untraced_ns: f64,
}

impl<'a> Summary<'a> {
    pub fn new(run: &'a Replayed, ranks: &[Rank]) -> Self {
        let untraced_ns = ranks.iter().map(|rank| rank.disabled_ns).min().unwrap_or(0) as f64;
        Self { run, ranks: ranks.len(), untraced_ns }
    }

    pub fn short(&self) -> String {
        let [runtime, traced, ideal, average, largest] = self.times().map(microseconds);
        let [pe, lb, ser, trf] =
            ["parallel_efficiency", "load_balance", "serialization_efficiency", "transfer_efficiency"]
                .map(|metric| self.efficiency(metric).map_or(MISSING.to_owned(), |value| format!("{value:.4}")));
        format!(
            "runtime= {runtime}\n traced= {traced}\n  ideal= {ideal}\n   uavg= {average}\n   umax= {largest}\n\
            pe= {pe}, lb= {lb}, ser= {ser}, trf= {trf}"
        )
    }

    pub fn long(&self) -> String {
        let [_, traced_ns, ideal_ns, average_ns, largest_ns] = self.times();
        let row = |label: &str, metric: &str, part_ns: Option<f64>| {
            let value = self.efficiency(metric).map_or(MISSING.to_owned(), |value| format!("{:.2}%", 100.0 * value));
            let of_traced = part_ns.zip(traced_ns.filter(|ns| *ns > 0.0));
            let of_traced = of_traced.map(|(part, traced)| format!(" ({:3.0}%)", 100.0 * part / traced));
            format!("{label:33} | {value:>10}{}", of_traced.unwrap_or_default())
        };
        let [runtime, traced, ideal, average, largest] = self.times().map(microseconds);
        [
            RULE,
            &format!("       runtime= {runtime}"),
            &format!("traced-runtime= {traced}"),
            &format!(" ideal-runtime= {ideal}"),
            &format!("    max-useful= {largest}"),
            &format!("    avg-useful= {average}"),
            RULE,
            "Overview of the Efficiency metrics:",
            RULE,
            "                       Trace mode |        MPI",
            &format!("          Processes [Trace Order] |  {:6}[1]", self.ranks),
            RULE,
            &row("Global efficiency", "parallel_efficiency", average_ns),
            &row("-- Parallel efficiency", "parallel_efficiency", average_ns),
            &row("   -- Load balance", "load_balance", None),
            &row("   -- Communication efficiency", "communication_efficiency", largest_ns),
            &row("      -- Serialization efficiency", "serialization_efficiency", None),
            // The replay keeps untraced time, so it leaves both sides.
            &row("      -- Transfer efficiency", "transfer_efficiency", ideal_ns.map(|ns| ns - self.untraced_ns)),
            &row("-- Computation scalability", "computation_scalability", None),
            &row("   -- IPC scalability", "ipc_scalability", None),
            &row("   -- Instruction scalability", "instruction_scalability", None),
            &row("   -- Frequency scalability", "frequency_scalability", None),
            RULE,
        ]
        .join("\n")
    }

    /// The runtime, the traced and the ideal one, and the mean and the largest useful time.
    fn times(&self) -> [Option<f64>; 5] {
        let quantity = |name: &str| self.run.results.quantities.get(name).copied();
        let useful = |statistic: &str| match self.run.is_hybrid() {
            true => quantity(&format!("outside_mpi_{statistic}_ns")),
            false => quantity(&format!("useful_{statistic}_ns")),
        };
        let runtime = quantity("runtime_ns");
        [runtime, runtime.map(|ns| ns - self.untraced_ns), quantity("ideal_runtime_ns"), useful("avg"), useful("max")]
    }

    fn efficiency(&self, metric: &str) -> Option<f64> {
        *self.run.results.metrics.get(&format!("{}{metric}", if self.run.is_hybrid() { "mpi_" } else { "" }))?
    }
}

fn microseconds(ns: Option<f64>) -> String {
    ns.map_or(MISSING.to_owned(), |ns| format!("{:.2} us", ns * 1e-3))
}
