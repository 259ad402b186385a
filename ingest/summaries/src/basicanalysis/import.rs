//! From BasicAnalysis's raw values to facts and totals.

use std::path::Path;

use poplake_model::input::{self, Fingerprint};
use poplake_model::{Anomaly, CUT_OFF, Doubt, Error, Facts, Result, Run, Totals};

use super::record::{RawRun, Record};
use crate::values::whole;

const GPU_RUNTIMES: [&str; 3] = ["CUDA", "HIP", "OpenCL"];
/// Paraver's sums are rounded to 0.01 µs.
const ROUNDING_NS: f64 = 10.0;

const INFERRED: Anomaly = Anomaly::note("model_inferred", Doubt::None, "");
const IMPOSSIBLE: Anomaly = Anomaly::warning("impossible_totals", Doubt::All, "");

impl Record {
    pub fn to_run(&self, path: &Path) -> Result<Run> {
        let RawRun { trace, facts, totals } = self.to_raw_run(path)?;
        let mut diagnostics = self.diagnostics.clone();
        diagnostics.add(&CUT_OFF, facts.partial.into());
        if self.mode.is_none() {
            let message = format!("the file does not name the programming model; its values suggest {}", facts.model());
            diagnostics.describe(&INFERRED, 1, message);
        }
        let ordered = [
            (totals.useful_avg_ns, totals.useful_max_ns, "the average useful time is above the largest"),
            (totals.useful_max_ns, totals.runtime_ns, "the largest useful time is above the runtime"),
            (totals.useful_max_ns, totals.useful_total_ns, "the largest useful time is above the total"),
        ];
        for (smaller, larger, fault) in ordered {
            if smaller.zip(larger).is_some_and(|(smaller, larger)| smaller > larger + ROUNDING_NS) {
                diagnostics.describe(&IMPOSSIBLE, 1, fault.to_owned());
            }
        }
        // Traces from Windows keep their backslashes.
        let file_name = trace.rsplit(['/', '\\']).next().unwrap_or(&trace);
        Ok(Run {
            name: input::stem(Path::new(file_name), ".prv").unwrap_or_else(|| file_name.to_owned()),
            content_hash: self.fingerprint(),
            facts: Facts { format: "basicanalysis".to_owned(), has_states: false, ..facts },
            totals: vec![Totals { region: None, ..totals }],
            diagnostics,
            ..Run::default()
        })
    }

    pub fn to_raw_run(&self, path: &Path) -> Result<RawRun> {
        // Our own copy counts only while nobody has edited the values beside it.
        if let Some(exact) = self.exact.as_ref().filter(|exact| self.says_the_same_as(&Self::from(*exact))) {
            return Ok(RawRun { trace: self.trace.clone(), ..exact.clone() });
        }
        let convert = || {
            let facts = self.facts()?;
            Ok(RawRun { trace: self.trace.clone(), totals: self.totals(&facts)?, facts })
        };
        convert().map_err(|cause: String| Error::input(path, format!("{}: {cause}", self.trace)))
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        (&self.mode, self.processes, self.tasks, &self.values)
            == (&other.mode, other.processes, other.tasks, &other.values)
    }

    /// A value that does not apply may be 0, a marker or absent, so only the others count.
    fn fingerprint(&self) -> String {
        let mut fingerprint = Fingerprint::default();
        fingerprint.add(&self.processes.to_le_bytes());
        for (key, value) in self.values.iter().filter(|(_, value)| **value != 0.0) {
            fingerprint.add(key.as_bytes());
            fingerprint.add(&value.to_le_bytes());
        }
        fingerprint.finish()
    }

    fn positive(&self, key: &str) -> Option<f64> {
        self.values.get(key).copied().filter(|&value| value > 0.0)
    }

    fn count(&self, key: &str) -> Result<Option<u32>, String> {
        self.positive(key).map(|value| whole(value, key)).transpose()
    }

    fn facts(&self) -> Result<Facts, String> {
        let processes = self.processes;
        let mode = self.mode.clone().unwrap_or_else(|| self.inferred_mode());
        let (base, runtimes) = mode.split_once('+').unwrap_or((&mode, ""));
        let runtimes: Vec<String> = runtimes.split_terminator('+').map(str::to_owned).collect();
        let uses = |runtime: &str| runtimes.iter().any(|used| used == runtime);
        let ranks = self.tasks.unwrap_or_else(|| if uses("MPI") { self.inferred_ranks() } else { 1 });
        let devices = self.count("count_devices")?.unwrap_or(0);
        let has_gpus = devices > 0 || GPU_RUNTIMES.into_iter().any(uses);
        let streams = match (self.count("count_gpu_streams")?, self.count("count_host_threads")?) {
            (Some(streams), _) => streams,
            (None, hosts) if has_gpus => processes.saturating_sub(hosts.unwrap_or(ranks)),
            (None, _) => 0,
        };
        let host_threads = processes.saturating_sub(streams);
        if ranks == 0 || host_threads < ranks {
            return Err(format!("{processes} processes cannot be {ranks} tasks with {streams} GPU streams"));
        }
        let runtime_us = self.positive("runtime").ok_or("it has no runtime above 0")?;
        let no_replay = if uses("MPI") {
            "BasicAnalysis did not simulate this trace, and its result has no timeline to replay"
        } else {
            "the run has no MPI calls to replay"
        };
        Ok(Facts {
            format: "basicanalysis".to_owned(),
            ranks,
            threads: host_threads.div_ceil(ranks),
            host_threads,
            streams,
            devices,
            nodes: self.nodes.unwrap_or(0),
            duration_ns: (runtime_us * 1e3).round() as i64,
            burst_mode: base == "Burst",
            sampled: base == "Sampling",
            partial: self.partial,
            no_replay: self.positive("runtime_dim").is_none().then(|| no_replay.to_owned()),
            runtimes,
            ..Facts::default()
        })
    }

    /// The mode of a CSV column, by which values it has.
    fn inferred_mode(&self) -> String {
        let has = |key| self.positive(key).is_some();
        let threaded = has("time_no_omp");
        let gpus = has("count_devices") || has("useful_device");
        // Without any sign of another model, several processes are MPI ranks: early versions knew nothing else.
        let mpi = has("outsidempi_avg") || has("runtime_dim") || (self.processes > 1 && !threaded && !gpus);
        let parts = [
            (if has("burst_useful_tot") { "Burst" } else { "Detailed" }, true),
            ("MPI", mpi),
            ("OpenMP", threaded),
            ("GPU", gpus),
        ];
        parts.iter().filter(|(_, applies)| *applies).map(|(part, _)| *part).collect::<Vec<_>>().join("+")
    }

    /// Time outside MPI is summed over ranks, not threads.
    fn inferred_ranks(&self) -> u32 {
        match (self.positive("outsidempi_tot"), self.positive("outsidempi_avg")) {
            (Some(total), Some(average)) => ((total / average).round() as u32).min(self.processes).max(1),
            _ => self.processes,
        }
    }

    fn totals(&self, facts: &Facts) -> Result<Totals, String> {
        // Burst mode's sums keep negative terms, and -1 stands for uneven.
        let may_be_negative = |key: &str| key.starts_with("burst_") || key == "gpu_streams_per_rank";
        if let Some((key, value)) = self.values.iter().find(|(key, value)| **value < 0.0 && !may_be_negative(key)) {
            return Err(format!("{key} is negative: {value}"));
        }
        let positive_ns = |key: &str| self.positive(key).map(|us| us * 1e3);
        let ns_if = |applies: bool, key: &str| self.values.get(key).filter(|_| applies).map(|us| us * 1e3);
        let prefix = if facts.burst_mode && self.positive("burst_useful_tot").is_some() { "burst_" } else { "" };
        let useful = |statistic: &str| positive_ns(&format!("{prefix}useful_{statistic}"));
        let (openmp, gpus) = (self.positive("time_no_omp").is_some(), facts.devices > 0);
        let host_useful_ns = positive_ns("useful_host");
        let useful_cycles = self.positive("useful_cyc");
        let counted_ns =
            positive_ns("useful_not_0_tot").or(host_useful_ns.filter(|_| gpus)).or(positive_ns("useful_tot"));
        let mut totals = Totals {
            runtime_ns: positive_ns("runtime"),
            ideal_runtime_ns: positive_ns("runtime_dim"),
            useful_total_ns: useful("tot"),
            useful_avg_ns: useful("avg"),
            useful_max_ns: useful("max"),
            useful_instructions: self.positive("useful_ins"),
            useful_cycles,
            cycles_time_ns: useful_cycles.and(counted_ns),
            instruction_threads: self
                .positive("useful_ins")
                .map(|_| self.positive("procs_ins").unwrap_or(facts.host_threads.into())),
            outside_mpi_total_ns: positive_ns("outsidempi_tot"),
            outside_mpi_avg_ns: positive_ns("outsidempi_avg"),
            outside_mpi_max_ns: positive_ns("outsidempi_max"),
            ideal_outside_mpi_ns: positive_ns("outsidempi_dim"),
            omp_work_ns: positive_ns("time_no_omp"),
            omp_serial_ns: ns_if(openmp, "time_omp_serial"),
            omp_imbalance_ns: ns_if(openmp, "time_omp_imbalance"),
            omp_scheduling_ns: ns_if(openmp, "time_omp_schedule"),
            host_useful_ns,
            host_useful_max_ns: positive_ns("useful_host_max"),
            device_kernel_ns: ns_if(gpus, "useful_device"),
            device_kernel_max_ns: ns_if(gpus, "useful_device_max"),
            device_active_ns: ns_if(gpus, "useful_memtransf_device"),
            device_active_max_ns: ns_if(gpus, "useful_memtransf_device_max"),
            flush_ns: ns_if(true, "flushing_tot"),
            posix_io_ns: ns_if(true, "io_tot"),
            posix_io_max_ns: ns_if(true, "io_max"),
            mpi_io_ns: ns_if(true, "mpiio_tot"),
            mpi_io_max_ns: ns_if(true, "mpiio_max"),
            ..Totals::default()
        };
        // The file's useful times count each stream, but the units of MPI+GPU are host threads and devices.
        if let (true, Some(host), Some(device)) = (facts.uses("MPI"), host_useful_ns, totals.device_kernel_ns) {
            totals.useful_total_ns = Some(host + device);
            totals.useful_avg_ns = Some((host + device) / f64::from(facts.host_threads + facts.devices));
            let largest = totals.host_useful_max_ns.zip(totals.device_kernel_max_ns);
            totals.useful_max_ns = largest.map(|(host, device)| host.max(device));
        }
        if totals.useful_avg_ns.or(totals.useful_max_ns).or(totals.useful_total_ns).is_none() {
            return Err("it has no useful time above 0".to_owned());
        }
        Ok(totals)
    }
}
