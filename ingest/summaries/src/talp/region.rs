//! One region's figures as the report has them. Times are nanoseconds.

use serde_json::Value;

use crate::json;

/// How the figures of single processes add up to a region's.
#[derive(Clone, Copy)]
pub enum Reduction {
    Sum,
    Largest,
    Least,
    /// It takes more than this figure of each process.
    None,
}

/// The keys of a region that are read.
pub const KEYS: [(&str, Reduction); 23] = [
    ("numCpus", Reduction::Sum),
    ("numGpus", Reduction::Sum),
    ("numOmpParallels", Reduction::Sum),
    ("cycles", Reduction::Sum),
    ("instructions", Reduction::Sum),
    ("numMpiRanks", Reduction::None),
    ("numNodes", Reduction::None),
    ("elapsedTime", Reduction::Largest),
    ("usefulTime", Reduction::Sum),
    ("mpiTime", Reduction::Sum),
    ("mpiWorkerIdleTime", Reduction::Sum),
    ("ompLoadImbalanceTime", Reduction::Sum),
    ("ompSchedulingTime", Reduction::Sum),
    ("ompSerializationTime", Reduction::Sum),
    ("gpuRuntimeTime", Reduction::Sum),
    ("minMpiNormdProc", Reduction::Least),
    ("minMpiNormdNode", Reduction::None),
    ("maxUsefulNormdProc", Reduction::Largest),
    ("maxUsefulNormdNode", Reduction::None),
    ("gpuUsefulTime", Reduction::Sum),
    ("gpuCommunicationTime", Reduction::Sum),
    ("maxGpuUsefulTime", Reduction::Largest),
    ("maxGpuActiveTime", Reduction::Largest),
];

pub struct Region {
    pub cpus: u32,
    /// The ranks that enter it, as far as the report tells; 0 without MPI.
    pub ranks: u32,
    pub ranks_of_run: u32,
    pub nodes: u32,
    pub gpus: u32,
    pub elapsed: f64,
    pub useful: f64,
    pub mpi: f64,
    /// Only newer files count it, and then their MPI times per CPU include it.
    pub mpi_worker_idle: Option<f64>,
    pub imbalance: f64,
    pub scheduling: f64,
    pub serialization: f64,
    pub parallels: f64,
    pub gpu_runtime: f64,
    pub instructions: Option<f64>,
    pub cycles: Option<f64>,
    pub least_mpi: PerCpu,
    pub most_useful: PerCpu,
    pub kernels: Option<f64>,
    pub transfers: Option<f64>,
    pub most_kernels: Option<f64>,
    pub most_active: Option<f64>,
    /// Empty unless every process that enters it is listed.
    pub processes: Vec<Process>,
}

/// An extreme of the time per CPU, among the processes and among the nodes.
pub struct PerCpu {
    pub process: Option<f64>,
    pub node: Option<f64>,
}

pub struct Process {
    pub node: Option<String>,
    pub elapsed: f64,
    pub useful: f64,
    pub mpi: f64,
    pub serialization: Option<f64>,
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
        let cpus = count("numCpus")?;
        if cpus == 0 {
            return Err("\"numCpus\" is missing or 0".to_owned());
        }
        let ranks_of_run = count("numMpiRanks")?;
        let processes = Process::those_entering(processes, ranks_of_run.max(1))?;
        // TALP counts every rank in a region, but only the CPUs that enter it.
        let listed_ranks = if processes.is_empty() { ranks_of_run } else { processes.len() as u32 };
        let ranks = ranks_of_run.min(listed_ranks).min(cpus);
        Ok(Some(Self {
            cpus,
            ranks,
            ranks_of_run,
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

    pub fn has_one_cpu_a_process(&self) -> bool {
        self.cpus == self.ranks.max(1)
    }

    /// Whatever is outside MPI is useful.
    pub fn is_pure_mpi(&self) -> bool {
        self.has_one_cpu_a_process() && !self.uses_openmp() && self.gpu_runtime == 0.0
    }
}

impl Process {
    /// None, unless the list has all `count` processes.
    fn those_entering(list: &[Value], count: u32) -> Result<Vec<Self>, String> {
        let parsed: Vec<Option<Self>> = list.iter().map(Self::parse).collect::<Result<_, _>>()?;
        let processes: Vec<Self> = parsed.into_iter().flatten().collect();
        let is_complete = processes.len() == count as usize;
        Ok(processes.into_iter().filter(|process| is_complete && process.elapsed != 0.0).collect())
    }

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
