//! The totals that follow from a region's figures.

use poplake_model::{Anomaly, Diagnostics, Doubt, Facts, OutsideMpi, ThreadTotals, Totals};

use super::region::Region;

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

pub fn of(region: &Region, facts: &Facts, diagnostics: &mut Diagnostics) -> Totals {
    let mut totals = Totals {
        runtime_ns: Some(region.elapsed),
        useful_total_ns: Some(region.useful),
        useful_avg_ns: Some(region.useful / f64::from(region.cpus)),
        useful_max_ns: useful_max(region),
        ..Totals::default()
    };
    add_counters(region, &mut totals, diagnostics);
    let serialization = serialization(region);
    diagnostics.add(&REPEATED_TIME, u64::from(serialization != Some(region.serialization)));
    if facts.uses("OpenMP") && serialization.is_some() {
        totals.omp_work_ns = Some(work(region));
        totals.omp_serial_ns = serialization;
        totals.omp_imbalance_ns = Some(region.imbalance);
        totals.omp_scheduling_ns = Some(region.scheduling);
    }
    if facts.uses("MPI") {
        add_outside_mpi(region, &mut totals);
    }
    if facts.devices > 0 {
        add_devices(region, facts.devices, &mut totals);
    }
    totals
}

/// TALP keeps no time for a single thread, so this is known only where a process has just one.
pub fn of_threads(whole: &Region) -> Vec<ThreadTotals> {
    let thread = |task, useful: f64, mpi: f64| ThreadTotals {
        task,
        thread: 1,
        useful_ns: useful as i64,
        mpi_ns: mpi as i64,
        ..ThreadTotals::default()
    };
    if whole.cpus == 1 {
        return vec![thread(1, whole.useful, whole.mpi)];
    }
    let listed = (1..).zip(&whole.processes).filter(|_| whole.has_one_cpu_a_process());
    listed.map(|(task, process)| thread(task, process.useful, process.mpi)).collect()
}

/// Warns if the times leave some of the elapsed time of all CPUs unaccounted for, or exceed it.
pub fn check_coverage(whole: &Region, diagnostics: &mut Diagnostics) {
    let accounted = work(whole) + whole.imbalance + whole.scheduling + serialization(whole).unwrap_or(0.0);
    let share = accounted / (whole.elapsed * f64::from(whole.cpus));
    if (share - 1.0).abs() > TOLERANCE {
        let rest = if share < 1.0 { "; the rest counts as idle" } else { "" };
        let message = format!(
            "the times add up to {:.1} % of the elapsed time of all CPUs, so TALP's own efficiencies differ from these{rest}",
            share * 100.0
        );
        diagnostics.describe(&UNACCOUNTED, 1, message);
    }
}

/// All but OpenMP's losses.
fn work(region: &Region) -> f64 {
    region.useful + region.mpi + region.gpu_runtime
}

/// Known only where a process has one CPU.
fn useful_max(region: &Region) -> Option<f64> {
    if region.cpus == 1 {
        return Some(region.useful);
    }
    let listed = region.processes.iter().map(|process| process.useful).reduce(f64::max);
    let implied = region.least_mpi.process.filter(|_| region.is_pure_mpi()).map(|mpi| region.elapsed - mpi);
    listed.or(region.most_useful.process).or(implied).filter(|_| region.has_one_cpu_a_process())
}

/// DLB 3.5a wrote the scheduling time twice, but got each process's own time right.
fn serialization(region: &Region) -> Option<f64> {
    if region.serialization == 0.0 || region.serialization != region.scheduling {
        return Some(region.serialization);
    }
    let listed: Option<f64> = region.processes.iter().map(|process| process.serialization).sum();
    listed.filter(|&time| !region.processes.is_empty() && time >= 0.0)
}

fn add_counters(region: &Region, totals: &mut Totals, diagnostics: &mut Diagnostics) {
    if region.instructions.into_iter().chain(region.cycles).any(|count| count < 0.0) {
        return diagnostics.add(&NEGATIVE_COUNTERS, 1);
    }
    totals.useful_instructions = region.instructions.filter(|&count| count > 0.0);
    totals.instruction_threads = totals.useful_instructions.map(|_| region.cpus.into());
    totals.useful_cycles = region.cycles.filter(|&count| count > 0.0);
    totals.cycles_time_ns = totals.useful_cycles.map(|_| region.useful);
}

fn add_outside_mpi(region: &Region, totals: &mut Totals) {
    let mut outside = Totals::default();
    if !region.processes.is_empty() {
        let processes = region.processes.iter();
        let ranks =
            processes.map(|rank| OutsideMpi { node: rank.node.as_deref(), threads: 1, ns: rank.elapsed - rank.mpi });
        outside.set_outside_mpi(&ranks.collect::<Vec<_>>());
    } else if region.is_pure_mpi() && region.most_useful.process.is_some() {
        outside.outside_mpi_avg_ns = totals.useful_avg_ns;
        outside.outside_mpi_max_ns = region.most_useful.process;
        outside.outside_mpi_node_max_ns = region.most_useful.node;
    } else {
        outside = outside_mpi_from_extremes(region);
    }
    let Some(average) = outside.outside_mpi_avg_ns.filter(|average| *average >= 0.0) else { return };
    // With GPUs, this sum is compared with the useful time of all host threads.
    let units = if region.gpus > 0 { region.cpus } else { region.ranks.max(1) };
    totals.outside_mpi_total_ns = Some(average * f64::from(units));
    totals.outside_mpi_avg_ns = Some(average);
    totals.outside_mpi_max_ns = outside.outside_mpi_max_ns;
    totals.outside_mpi_node_max_ns = outside.outside_mpi_node_max_ns;
}

/// The mean and the largest times outside MPI, from the sum and the least of the MPI times per CPU.
fn outside_mpi_from_extremes(region: &Region) -> Totals {
    let cpus = f64::from(region.cpus);
    // Older files spread the calling thread's MPI time over all CPUs, although the whole rank waits.
    let scale = if region.mpi_worker_idle.is_some() { 1.0 } else { cpus / f64::from(region.ranks.max(1)) };
    let average = region.elapsed - scale * (region.mpi + region.mpi_worker_idle.unwrap_or(0.0)) / cpus;
    // The file rounds its times per CPU to whole nanoseconds.
    let largest =
        |least_mpi: Option<f64>| Some(region.elapsed - scale * least_mpi?).filter(|&most| most + scale >= average);
    Totals {
        outside_mpi_avg_ns: Some(average),
        outside_mpi_max_ns: largest(region.least_mpi.process).or((region.ranks <= 1).then_some(average)),
        outside_mpi_node_max_ns: largest(region.least_mpi.node),
        ..Totals::default()
    }
}

/// With GPUs, the application's units are host threads and devices, as in a trace.
fn add_devices(region: &Region, devices: u32, totals: &mut Totals) {
    totals.host_useful_ns = Some(region.useful);
    totals.host_useful_max_ns = totals.useful_max_ns;
    totals.host_gpu_call_ns = Some(region.gpu_runtime);
    let Some(kernels) = region.kernels else { return };
    totals.device_kernel_ns = Some(kernels);
    totals.device_kernel_max_ns = region.most_kernels;
    totals.device_active_ns = region.transfers.map(|transfers| kernels + transfers);
    totals.device_active_max_ns = region.most_active;
    totals.useful_total_ns = Some(region.useful + kernels);
    totals.useful_avg_ns = Some((region.useful + kernels) / f64::from(region.cpus + devices));
    totals.useful_max_ns = totals.useful_max_ns.zip(region.most_kernels).map(|(host, device)| host.max(device));
}
