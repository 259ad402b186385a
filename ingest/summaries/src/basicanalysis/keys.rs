//! The raw data's keys in the JSON files, with their labels in the CSV files, in the order of `rawdata.csv`.

pub const KEYS: &[(&str, &str)] = &[
    ("runtime", "Runtime (us)"),
    ("runtime_dim", "Runtime (ideal)"),
    ("hybrid_runtime_dim", "Hybrid Runtime (ideal)"),
    ("useful_avg", "Useful duration (average)"),
    ("useful_max", "Useful duration (maximum)"),
    ("useful_tot", "Useful duration (total)"),
    ("useful_dim", "Useful duration (ideal, max)"),
    ("hybrid_useful_dim", "Hybrid Useful duration (ideal, max)"),
    ("useful_ins", "Useful instructions (total)"),
    ("useful_cyc", "Useful cycles (total)"),
    ("frequency", "Average frequency (cycles/us)"),
    ("outsidempi_avg", "Outside MPI duration (average)"),
    ("outsidempi_max", "Outside MPI duration (maximum)"),
    ("outsidempi_dim", "Outside MPI duration (ideal,maximum)"),
    ("hybrid_outsidempi_dim", "Hybrid Outside MPI duration (ideal,maximum)"),
    ("outsidempi_tot", "Outside MPI duration (total)"),
    ("mpicomm_tot", "Communication MPI duration (total)"),
    ("outsidempi_tot_diff", "Outside MPI duration rescaled (total*threads)"),
    ("flushing_avg", "Flushing duration (average)"),
    ("flushing_max", "Flushing duration (maximum)"),
    ("flushing_tot", "Flushing duration (total)"),
    ("flushing_cyc", "Flushing cycles (total)"),
    ("flushing_ins", "Flushing instructions (total)"),
    ("io_tot", "Posix I/O duration (total)"),
    ("io_max", "Posix I/O duration (maximum)"),
    ("io_avg", "Posix I/O duration (avg)"),
    ("io_std", "Posix I/O duration (std)"),
    ("io_cyc", "Posix I/O cycles (total)"),
    ("io_ins", "Posix I/O instructions (total)"),
    ("useful_plus_io_avg", "Serial I/O plus useful duration (avg)"),
    ("useful_plus_io_max", "Serial I/O plus useful duration (max)"),
    ("io_state_tot", "state I/O duration (total)"),
    ("io_state_avg", "state I/O duration (avg)"),
    ("io_state_max", "state I/O duration (maximum)"),
    ("mpiio_tot", "MPI I/O duration (total)"),
    ("mpiio_max", "MPI I/O duration (maximum)"),
    ("mpiio_avg", "MPI I/O duration (avg)"),
    ("mpiio_std", "MPI I/O duration (std)"),
    ("mpiio_cyc", "MPI I/O cycles (total)"),
    ("mpiio_ins", "MPI I/O instructions (total)"),
    ("burst_useful_tot", "Burst Useful (total)"),
    ("burst_useful_max", "Burst Useful (max)"),
    ("burst_useful_avg", "Burst Useful (avg)"),
    ("useful_not_0_avg", "Useful duration not 0 inst (average)"),
    ("useful_not_0_max", "Useful duration not 0 inst (maximum)"),
    ("useful_not_0_tot", "Useful duration not 0 inst (total)"),
    ("procs_ins", "Procs with instructions (total)"),
    ("useful_host", "Useful Total duration on the Host"),
    ("useful_host_max", "Useful duration on the Host (maximum)"),
    ("useful_hybrid_gpu_tot", "Hybrid MPI+GPU useful duration (total)"),
    ("useful_hybrid_gpu_avg", "Hybrid MPI+GPU useful duration (average)"),
    ("useful_hybrid_gpu_max", "Hybrid MPI+GPU useful duration (maximum)"),
    ("useful_device", "Useful duration on the device"),
    ("useful_device_max", "Useful duration on the device (maximum)"),
    ("useful_memtransf_device", "Useful+MemoryTransfer on the device"),
    ("useful_memtransf_device_max", "Useful+MemoryTransfer on the device (maximum)"),
    ("count_devices", "Count of Devices"),
    ("count_host_threads", "Count of Host Threads"),
    ("count_gpu_streams", "Count of GPU streams"),
    ("gpu_streams_per_rank", "GPU streams per MPI rank"),
    ("time_no_omp", "Useful + MPI time."),
    ("time_omp_imbalance", "Time lost due to load imbalance among OpenMP threads."),
    ("time_omp_schedule", "Time spent in OpenMP scheduling and fork/join."),
    ("time_omp_serial", "Serial OpenMP loss from inactive threads outside parallel regions."),
];

/// The key that a CSV label stands for, whatever its case, spacing and leading `#`.
pub fn of_label(label: &str) -> Option<&'static str> {
    KEYS.iter().find(|(_, known)| letters(known).eq(letters(label))).map(|&(key, _)| key)
}

pub fn letters(label: &str) -> impl Iterator<Item = char> + '_ {
    label.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

/// What stands in place of a value that there is none of.
pub fn marker(key: &str) -> &'static str {
    if key.ends_with("_dim") || ["useful_ins", "useful_cyc", "frequency"].contains(&key) { "Non-Avail" } else { "NaN" }
}
