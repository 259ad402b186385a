//! One region's times, and the totals that follow from them. Times are nanoseconds.

use std::collections::BTreeMap;

use poplake_model::{Anomaly, Diagnostics, Doubt, Facts, Totals};
use serde_json::Value;

use crate::json;

/// How far the times may add up to more or less than the elapsed time of all CPUs.
const TOLERANCE: f64 = 0.05;

const NEGATIVE_COUNTERS: Anomaly =
    Anomaly::warning("talp_negative_counters", Doubt::Counters, "regions have negative counters, which were dropped");
const REPEATED_TIME: Anomaly = Anomaly::warning(
    "talp_repeated_time",
    Doubt::Openmp,
    "regions give the OpenMP scheduling time as their serialization time too; the processes' own times were used, if listed",
);
const UNACCOUNTED: Anomaly = Anomaly::warning("talp_times_disagree", Doubt::All, "");

pub struct Region {
    pub cpus: u32,
    pub ranks: u32,
    pub nodes: u32,
    pub gpus: u32,
    pub elapsed: f64,
    useful: f64,
    pub mpi: f64,
    /// Only newer files count it, and then their MPI times per CPU include it.
    mpi_worker_idle: Option<f64>,
    imbalance: f64,
    scheduling: f64,
    serialization: f64,
    parallels: f64,
    gpu_runtime: f64,
    instructions: Option<f64>,
    cycles: Option<f64>,
    least_mpi: PerCpu,
    most_useful: PerCpu,
    kernels: Option<f64>,
    transfers: Option<f64>,
    most_kernels: Option<f64>,
    most_active: Option<f64>,
    /// Empty unless every process is listed.
    processes: Vec<Process>,
}

/// An extreme of the time per CPU, among the processes and among the nodes.
struct PerCpu {
    process: Option<f64>,
    node: Option<f64>,
}

struct Process {
    node: Option<String>,
    elapsed: f64,
    useful: f64,
    mpi: f64,
    serialization: Option<f64>,
}

impl Region {
    /// `None` for a region that was registered and never entered.
    pub fn parse(metrics: &Value, resources: &Value, processes: &[Value]) -> Result<Option<Self>, String> {
        let optional = |key: &str| json::number(&metrics[key], key);
        let required = |key: &str| optional(key)?.ok_or_else(|| format!("it has no {key:?}"));
        let or_zero = |key| optional(key).map(|time| time.unwrap_or(0.0));
        let count =
            |key: &str| json::count(metrics.get(key).unwrap_or(&resources[key]), key).map(|count| count.unwrap_or(0));
        let elapsed = required("elapsedTime")?;
        if elapsed == 0.0 {
            return Ok(None);
        }
        let (cpus, ranks) = (count("numCpus")?, count("numMpiRanks")?);
        if cpus < ranks.max(1) {
            return Err(format!("\"numCpus\" is missing or too small: {cpus} CPUs for {ranks} ranks"));
        }
        let mut processes: Vec<Process> =
            processes.iter().filter_map(|process| Process::parse(process).transpose()).collect::<Result<_, _>>()?;
        if processes.len() != ranks.max(1) as usize {
            processes.clear();
        }
        Ok(Some(Self {
            cpus,
            ranks,
            nodes: count("numNodes")?,
            gpus: count("numGpus")?,
            elapsed,
            useful: required("usefulTime")?,
            mpi: or_zero("mpiTime")?,
            mpi_worker_idle: optional("mpiWorkerIdleTime")?,
            imbalance: or_zero("ompLoadImbalanceTime")?,
            scheduling: or_zero("ompSchedulingTime")?,
            serialization: or_zero("ompSerializationTime")?,
            parallels: or_zero("numOmpParallels")?,
            gpu_runtime: or_zero("gpuRuntimeTime")?,
            instructions: optional("instructions")?,
            cycles: optional("cycles")?,
            least_mpi: PerCpu { process: optional("minMpiNormdProc")?, node: optional("minMpiNormdNode")? },
            most_useful: PerCpu { process: optional("maxUsefulNormdProc")?, node: optional("maxUsefulNormdNode")? },
            kernels: optional("gpuUsefulTime")?,
            transfers: optional("gpuCommunicationTime")?,
            most_kernels: optional("maxGpuUsefulTime")?,
            most_active: optional("maxGpuActiveTime")?,
            processes,
        }))
    }

    pub fn has_negative_time(&self) -> bool {
        let host = [
            self.elapsed,
            self.useful,
            self.mpi,
            self.imbalance,
            self.scheduling,
            self.serialization,
            self.gpu_runtime,
        ];
        let others = [self.mpi_worker_idle, self.kernels, self.transfers, self.most_kernels, self.most_active];
        let extremes = [self.least_mpi.process, self.least_mpi.node, self.most_useful.process, self.most_useful.node];
        let optional = others.into_iter().chain(extremes).flatten();
        host.into_iter().chain(optional).any(|time| time < 0.0)
    }

    pub fn uses_openmp(&self) -> bool {
        self.parallels + self.imbalance + self.scheduling + self.serialization > 0.0
    }

    pub fn totals(&self, facts: &Facts, is_whole_run: bool, diagnostics: &mut Diagnostics) -> Totals {
        let mut totals = Totals {
            runtime_ns: Some(self.elapsed),
            useful_total_ns: Some(self.useful),
            useful_avg_ns: Some(self.useful / f64::from(self.cpus)),
            useful_max_ns: self.useful_max(),
            ..Totals::default()
        };
        if self.instructions.into_iter().chain(self.cycles).any(|count| count < 0.0) {
            diagnostics.add(&NEGATIVE_COUNTERS, 1);
        } else {
            totals.useful_instructions = self.instructions.filter(|&count| count > 0.0);
            totals.instruction_threads = totals.useful_instructions.map(|_| self.cpus.into());
            totals.useful_cycles = self.cycles.filter(|&count| count > 0.0);
            totals.cycles_time_ns = totals.useful_cycles.map(|_| self.useful);
        }
        let serialization = self.serialization(diagnostics);
        let work = self.useful + self.mpi + self.gpu_runtime;
        if facts.uses("OpenMP") && serialization.is_some() {
            totals.omp_work_ns = Some(work);
            totals.omp_serial_ns = serialization;
            totals.omp_imbalance_ns = Some(self.imbalance);
            totals.omp_scheduling_ns = Some(self.scheduling);
        }
        let accounted = work + self.imbalance + self.scheduling + serialization.unwrap_or(0.0);
        let share = accounted / (self.elapsed * f64::from(self.cpus));
        if is_whole_run && (share - 1.0).abs() > TOLERANCE {
            let message = format!(
                "the times add up to {:.1} % of the elapsed time of all CPUs, so TALP's own efficiencies differ from these",
                share * 100.0
            );
            diagnostics.describe(&UNACCOUNTED, 1, message);
        }
        if facts.uses("MPI") {
            self.add_outside_mpi(&mut totals);
        }
        if facts.devices > 0 {
            self.add_devices(facts.devices, &mut totals);
        }
        totals
    }

    fn has_one_cpu_a_process(&self) -> bool {
        self.cpus == self.ranks.max(1)
    }

    /// Whatever is outside MPI is useful.
    fn is_pure_mpi(&self) -> bool {
        self.has_one_cpu_a_process() && !self.uses_openmp() && self.gpu_runtime == 0.0
    }

    /// TALP keeps no time for a single thread, so this is known only where a process has just one.
    fn useful_max(&self) -> Option<f64> {
        if self.cpus == 1 {
            return Some(self.useful);
        }
        let listed = self.processes.iter().map(|process| process.useful).reduce(f64::max);
        let implied = self.least_mpi.process.filter(|_| self.is_pure_mpi()).map(|mpi| self.elapsed - mpi);
        listed.or(self.most_useful.process).or(implied).filter(|_| self.has_one_cpu_a_process())
    }

    /// DLB 3.5a wrote the scheduling time twice, but got each process's own time right.
    fn serialization(&self, diagnostics: &mut Diagnostics) -> Option<f64> {
        if self.serialization == 0.0 || self.serialization != self.scheduling {
            return Some(self.serialization);
        }
        let listed: Option<f64> = self.processes.iter().map(|process| process.serialization).sum();
        let listed = listed.filter(|&time| !self.processes.is_empty() && time >= 0.0);
        diagnostics.add(&REPEATED_TIME, u64::from(listed != Some(self.serialization)));
        listed
    }

    fn add_outside_mpi(&self, totals: &mut Totals) {
        let (cpus, ranks) = (f64::from(self.cpus), f64::from(self.ranks.max(1)));
        let (average, largest, node) = if !self.processes.is_empty() {
            self.listed_outside_mpi()
        } else if self.is_pure_mpi() && self.most_useful.process.is_some() {
            (self.useful / cpus, self.most_useful.process, self.most_useful.node)
        } else {
            // Older files spread the calling thread's MPI time over all CPUs, although the whole rank waits.
            let scale = if self.mpi_worker_idle.is_some() { 1.0 } else { cpus / ranks };
            let average = self.elapsed - scale * (self.mpi + self.mpi_worker_idle.unwrap_or(0.0)) / cpus;
            // The file rounds its times per CPU to whole nanoseconds.
            let outside =
                |least: Option<f64>| Some(self.elapsed - scale * least?).filter(|&most| most + scale >= average);
            let largest = outside(self.least_mpi.process).or((ranks == 1.0).then_some(average));
            (average, largest, outside(self.least_mpi.node))
        };
        if average >= 0.0 {
            // Offload efficiency compares this sum with the useful time of all host threads.
            totals.outside_mpi_total_ns = Some(average * if self.gpus > 0 { cpus } else { ranks });
            totals.outside_mpi_avg_ns = Some(average);
            totals.outside_mpi_max_ns = largest;
            totals.outside_mpi_node_max_ns = node;
        }
    }

    /// The mean, the largest, and the largest mean of a node.
    fn listed_outside_mpi(&self) -> (f64, Option<f64>, Option<f64>) {
        let mut nodes: BTreeMap<Option<&str>, Vec<f64>> = BTreeMap::new();
        for process in &self.processes {
            nodes.entry(process.node.as_deref()).or_default().push(process.elapsed - process.mpi);
        }
        let mean = |times: &Vec<f64>| times.iter().sum::<f64>() / times.len() as f64;
        let all: Vec<f64> = nodes.values().flatten().copied().collect();
        let node = nodes.values().map(mean).reduce(f64::max).filter(|_| !nodes.contains_key(&None));
        (mean(&all), all.into_iter().reduce(f64::max), node)
    }

    /// With GPUs, the application's units are host threads and devices, as in a trace.
    fn add_devices(&self, devices: u32, totals: &mut Totals) {
        totals.host_useful_ns = Some(self.useful);
        totals.host_useful_max_ns = totals.useful_max_ns;
        let Some(kernels) = self.kernels else { return };
        totals.device_kernel_ns = Some(kernels);
        totals.device_kernel_max_ns = self.most_kernels;
        totals.device_active_ns = self.transfers.map(|transfers| kernels + transfers);
        totals.device_active_max_ns = self.most_active;
        totals.useful_total_ns = Some(self.useful + kernels);
        totals.useful_avg_ns = Some((self.useful + kernels) / f64::from(self.cpus + devices));
        totals.useful_max_ns = totals.useful_max_ns.zip(self.most_kernels).map(|(host, device)| host.max(device));
    }
}

impl Process {
    fn parse(process: &Value) -> Result<Option<Self>, String> {
        let time = |key: &str, old_key: &str| json::number(process.get(key).unwrap_or(&process[old_key]), key);
        let node = process.get("hostname").or(process.get("nodeId")).map(Value::to_string);
        let serialization = time("ompSerializationTime", "notUsefulOMPSerialization")?;
        Ok(match (time("elapsedTime", "elapsed")?, time("usefulTime", "useful")?, time("mpiTime", "notUsefulMPI")?) {
            (Some(elapsed), Some(useful), Some(mpi)) => Some(Self { node, elapsed, useful, mpi, serialization }),
            _ => None,
        })
    }
}
