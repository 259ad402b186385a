//! From facts and totals to BasicAnalysis's raw values.

use poplake_model::Facts;

use super::record::{RawRun, Record};

impl From<&RawRun> for Record {
    fn from(RawRun { trace, facts, totals }: &RawRun) -> Self {
        let per_host_thread = |ns: Option<f64>| ns.map(|ns| ns / f64::from(facts.host_threads.max(1)));
        let burst = |ns: Option<f64>| ns.filter(|_| facts.burst_mode);
        let rescaled = if is_even(facts.host_threads, facts) || facts.streams > 0 {
            totals.outside_mpi_total_ns
        } else {
            totals.outside_mpi_avg_ns.map(|ns| ns * f64::from(facts.host_threads))
        };
        let times = [
            ("runtime", totals.runtime_ns),
            ("runtime_dim", totals.ideal_runtime_ns),
            ("useful_avg", totals.useful_avg_ns),
            ("useful_max", totals.useful_max_ns),
            ("useful_tot", totals.useful_total_ns),
            // The replay keeps useful time as it is.
            ("useful_dim", totals.ideal_runtime_ns.and(totals.useful_max_ns)),
            ("outsidempi_avg", totals.outside_mpi_avg_ns),
            ("outsidempi_max", totals.outside_mpi_max_ns),
            ("outsidempi_dim", totals.ideal_outside_mpi_ns),
            ("outsidempi_tot", totals.outside_mpi_total_ns),
            ("outsidempi_tot_diff", rescaled),
            ("flushing_tot", totals.flush_ns),
            ("io_tot", totals.posix_io_ns),
            ("io_max", totals.posix_io_max_ns),
            ("io_avg", per_host_thread(totals.posix_io_ns)),
            ("mpiio_tot", totals.mpi_io_ns),
            ("mpiio_max", totals.mpi_io_max_ns),
            ("mpiio_avg", per_host_thread(totals.mpi_io_ns)),
            ("burst_useful_tot", burst(totals.useful_total_ns)),
            ("burst_useful_max", burst(totals.useful_max_ns)),
            ("burst_useful_avg", burst(totals.useful_avg_ns)),
            ("useful_not_0_tot", totals.cycles_time_ns),
            ("useful_host", totals.host_useful_ns),
            ("useful_host_max", totals.host_useful_max_ns),
            ("useful_device", totals.device_kernel_ns),
            ("useful_device_max", totals.device_kernel_max_ns),
            ("useful_memtransf_device", totals.device_active_ns),
            ("useful_memtransf_device_max", totals.device_active_max_ns),
            ("time_no_omp", totals.omp_work_ns),
            ("time_omp_imbalance", totals.omp_imbalance_ns),
            ("time_omp_schedule", totals.omp_scheduling_ns),
            ("time_omp_serial", totals.omp_serial_ns),
        ];
        let counts = [
            ("useful_ins", totals.useful_instructions),
            ("useful_cyc", totals.useful_cycles),
            ("frequency", totals.useful_cycles.zip(totals.cycles_time_ns).map(|(cycles, ns)| cycles / ns * 1e3)),
            ("procs_ins", totals.instruction_threads),
            ("count_devices", Some(facts.devices.into())),
            ("count_host_threads", Some(facts.host_threads.into())),
            ("count_gpu_streams", Some(facts.streams.into())),
            ("gpu_streams_per_rank", Some(share(facts.streams, facts.ranks) as f64)),
        ];
        let values = times.into_iter().map(|(key, ns)| (key, ns.map(|ns| ns / 1e3))).chain(counts);
        Self {
            trace: trace.clone(),
            mode: Some(mode(facts)),
            processes: facts.processes(),
            tasks: Some(facts.ranks),
            nodes: Some(facts.nodes).filter(|&nodes| nodes > 0),
            values: values.filter_map(|(key, value)| Some((key, value.filter(|value| value.is_finite())?))).collect(),
            ..Self::default()
        }
    }
}

/// BasicAnalysis's name for the kind of run, such as `Detailed+MPI`.
pub fn mode(facts: &Facts) -> String {
    let base = match facts {
        Facts { burst_mode: true, .. } => "Burst",
        Facts { sampled: true, runtimes, .. } if runtimes.is_empty() => "Sampling",
        Facts { format, .. } if format == "nsys2prv" => "nsys2prv",
        _ => "Detailed",
    };
    [base].into_iter().chain(facts.runtimes.iter().map(String::as_str)).collect::<Vec<_>>().join("+")
}

pub fn is_even(threads: u32, facts: &Facts) -> bool {
    u64::from(threads) == u64::from(facts.threads) * u64::from(facts.ranks)
}

/// How many of `count` each of `owners` has, or -1 if they cannot all have the same.
pub fn share(count: u32, owners: u32) -> i64 {
    if count.is_multiple_of(owners) { (count / owners.max(1)).into() } else { -1 }
}
