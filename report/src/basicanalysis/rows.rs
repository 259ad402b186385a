//! BasicAnalysis's row labels, each with the metric that fills it.

#[derive(Clone, Copy)]
pub struct Row {
    pub label: &'static str,
    /// A metric, or a figure of a trace's details.
    pub metric: &'static str,
    /// From the metric's unit to the label's.
    pub factor: f64,
}

pub const PERCENT: f64 = 100.0;

const fn scaled(label: &'static str, metric: &'static str, factor: f64) -> Row {
    Row { label, metric, factor }
}

const fn plain(label: &'static str, metric: &'static str) -> Row {
    scaled(label, metric, 1.0)
}

const fn percent(label: &'static str, metric: &'static str) -> Row {
    scaled(label, metric, PERCENT)
}

/// The metrics that BasicAnalysis calls foreign when the runs use different programming models.
pub const NEED_ONE_MODEL: [&str; 13] = [
    "scaling_efficiency",
    "global_efficiency",
    "computation_scalability",
    "ipc_scalability",
    "instruction_scalability",
    "frequency_scalability",
    "host_global_efficiency",
    "host_computation_scalability",
    "host_ipc_scalability",
    "host_instruction_scalability",
    "host_frequency_scalability",
    "device_global_efficiency",
    "device_computation_scalability",
];

pub const COMMUNICATION: Row = percent("   -- Communication efficiency", "communication_efficiency");

pub const APPLICATION: &[Row] = &[
    percent("Global efficiency", "global_efficiency"),
    percent("-- Parallel efficiency", "parallel_efficiency"),
    percent("   -- Load balance", "load_balance"),
    COMMUNICATION,
];

pub const REPLAY: &[Row] = &[
    percent("      -- Serialization efficiency", "serialization_efficiency"),
    percent("      -- Transfer efficiency", "transfer_efficiency"),
];

pub const COMPUTATION: Row = percent("-- Computation scalability", "computation_scalability");

pub const SCALABILITY: &[Row] = &[
    COMPUTATION,
    percent("   -- IPC scalability", "ipc_scalability"),
    percent("   -- Instruction scalability", "instruction_scalability"),
    percent("   -- Frequency scalability", "frequency_scalability"),
];

/// Stands for the inner runtime's name in a label.
pub const INNER: &str = "{X}";

pub const HYBRID_PARALLEL: Row = percent("-- Hybrid Parallel efficiency", "parallel_efficiency");
pub const MPI_PARALLEL: Row = percent("   -- MPI Parallel efficiency", "mpi_parallel_efficiency");

pub const HYBRID_MPI: &[Row] = &[
    MPI_PARALLEL,
    percent("      -- MPI Load balance", "mpi_load_balance"),
    percent("      -- MPI Communication efficiency", "mpi_communication_efficiency"),
    percent("         -- MPI Serialization efficiency", "mpi_serialization_efficiency"),
    percent("         -- MPI Transfer efficiency", "mpi_transfer_efficiency"),
];

pub const HYBRID_INNER: &[Row] = &[
    percent("   -- {X} Parallel efficiency", "inner_parallel_efficiency"),
    percent("      -- {X} Load Balance", "inner_load_balance"),
    percent("      -- {X} Communication efficiency", "inner_communication_efficiency"),
];

pub fn hybrid() -> Vec<Row> {
    [&[HYBRID_PARALLEL], HYBRID_MPI, HYBRID_INNER].concat()
}

/// These need a simulation of OpenMP, so no metric fills them.
pub const OPENMP_REPLAY: &[Row] = &[
    percent("         -- OpenMP Serialization efficiency", ""),
    percent("         -- OpenMP Transfer efficiency", ""),
];

pub const EFFICIENCY: Row = plain("Efficiency", "scaling_efficiency");
pub const SPEEDUP: Row = plain("Speedup", "speedup");

pub const GENERAL: &[Row] = &[
    scaled("Elapsed time (sec)", "runtime_ns", 1e-9),
    EFFICIENCY,
    SPEEDUP,
    plain("Average IPC", "ipc"),
    plain("Average frequency (GHz)", "frequency_ghz"),
    percent("Flushing (%)", "flushing_share"),
];

/// The release's rows, then those of the development line.
pub const GENERAL_IO: &[Row] = &[
    percent("I/O Efficiency (%)", "io_efficiency"),
    percent("MPI I/O Efficiency (%)", "mpi_io_efficiency"),
    percent("MPI I/O Load Balance (%)", "mpi_io_load_balance"),
    percent("POSIX I/O Efficiency (%)", "posix_io_efficiency"),
    percent("POSIX I/O Load Balance (%)", "posix_io_load_balance"),
    percent("-- Data Access Efficiency (%)", "io_data_access_efficiency"),
    percent("-- File Management Efficiency (%)", "io_file_management_efficiency"),
    percent("I/O Load Balance (%)", "io_load_balance"),
    percent("I/O Critical-Path Efficiency (%)", "io_critical_path_efficiency"),
];

pub const HOST: &[Row] = &[
    percent("HOST Global efficiency", "host_global_efficiency"),
    percent("-- Host Parallel efficiency", "host_parallel_efficiency"),
    percent("   == MPI Parallel efficiency", "mpi_parallel_efficiency"),
    percent("       -- MPI Load balance", "mpi_load_balance"),
    percent("       -- MPI Communication efficiency", "mpi_communication_efficiency"),
    percent("          -- Serialization efficiency", "mpi_serialization_efficiency"),
    percent("          -- Transfer efficiency", "mpi_transfer_efficiency"),
    percent("   == Device Offload efficiency", "offload_efficiency"),
    percent("-- Host Computation scalability", "host_computation_scalability"),
    percent("   == IPC scalability", "host_ipc_scalability"),
    percent("   == Instruction scalability", "host_instruction_scalability"),
    percent("   == Frequency scalability", "host_frequency_scalability"),
];

pub const DEVICE: &[Row] = &[
    percent("DEVICE Global efficiency", "device_global_efficiency"),
    percent("-- Device Parallel efficiency", "device_parallel_efficiency"),
    percent("   == Device Load balance", "device_load_balance"),
    percent("   == Device Communication efficiency", "device_communication_efficiency"),
    percent("   == Device Orchestration efficiency", "device_orchestration_efficiency"),
    percent("-- Device Computation scalability", "device_computation_scalability"),
];

pub const OPENMP: &[Row] = &[
    percent("-- OpenMP Parallel Efficiency", "omp_parallel_efficiency"),
    percent("   -- OpenMP Serial Efficiency", "omp_serial_efficiency"),
    percent("   -- OpenMP Load Balance", "omp_load_balance"),
    percent("   -- OpenMP Scheduling Efficiency", "omp_scheduling_efficiency"),
];

pub const GPU_ACTIVE: Row = percent("GPU Active (HW counters)", "gpu_active");

pub const GPU_EFFICIENCIES: &[Row] = &[
    percent("SM Utilization", "sm_utilization"),
    percent("-- SM Coverage", "sm_coverage"),
    percent("-- SM Issue Efficiency", "sm_issue_efficiency"),
];

pub const GPU_INDICATORS: &[Row] = &[
    percent("Achieved Occupancy (run average)", "achieved_occupancy"),
    percent("Tensor Core Activity", "tensor_activity"),
    percent("DRAM Read Bandwidth", "dram_read_share"),
    percent("DRAM Write Bandwidth", "dram_write_share"),
    scaled("GPC Clock (MHz)", "gpc_clock_ghz", 1e3),
];

pub const IO: &[Row] = &[
    percent("I/O Critical-Path Efficiency (%)", "io_critical_path_efficiency"),
    percent("I/O Efficiency (%)", "io_efficiency"),
    percent("Data Access Efficiency (%)", "io_data_access_efficiency"),
    percent("File Management Efficiency (%)", "io_file_management_efficiency"),
    percent("I/O Load Balance (%)", "io_load_balance"),
    percent("I/O time fraction, average (%)", "io_time_share"),
    percent("I/O time fraction, maximum (%)", "io_time_share_max"),
    percent("I/O participation (%)", "io_participation"),
    percent("MPI-IO contribution (%)", "mpi_io_share"),
    percent("POSIX and ANSI C contribution (%)", "posix_io_share"),
    percent("Read contribution to Data Access (%)", "read.class_share"),
    percent("Write contribution to Data Access (%)", "write.class_share"),
    percent("Data Access Load Balance (%)", "io_data_access_balance"),
    percent("Read Load Balance (%)", "read.balance"),
    percent("Write Load Balance (%)", "write.balance"),
    percent("Open contribution to File Management (%)", "open.class_share"),
    percent("Close contribution to File Management (%)", "close.class_share"),
    percent("Seek contribution to File Management (%)", "seek.class_share"),
    percent("Control contribution to File Management (%)", "control.class_share"),
    percent("Other calls contribution to File Management (%)", "other.class_share"),
    percent("File Management Load Balance (%)", "io_file_management_balance"),
    percent("Open Load Balance (%)", "open.balance"),
    scaled("Read time (s)", "read.total_ns", 1e-9),
    plain("Read operations", "read.calls"),
    scaled("Read mean duration (us)", "read.mean_ns", 1e-3),
    scaled("Write time (s)", "write.total_ns", 1e-9),
    plain("Write operations", "write.calls"),
    scaled("Write mean duration (us)", "write.mean_ns", 1e-3),
    scaled("Open time (s)", "open.total_ns", 1e-9),
    plain("Open operations", "open.calls"),
    scaled("Open mean duration (us)", "open.mean_ns", 1e-3),
    scaled("Close time (s)", "close.total_ns", 1e-9),
    plain("Close operations", "close.calls"),
    scaled("Close mean duration (us)", "close.mean_ns", 1e-3),
    scaled("Seek time (s)", "seek.total_ns", 1e-9),
    plain("Seek operations", "seek.calls"),
    scaled("Seek mean duration (us)", "seek.mean_ns", 1e-3),
    scaled("Control (ioctl) time (s)", "control.total_ns", 1e-9),
    plain("Control (ioctl) operations", "control.calls"),
    scaled("Control (ioctl) mean duration (us)", "control.mean_ns", 1e-3),
    scaled("Other calls time (s)", "other.total_ns", 1e-9),
    plain("Other calls operations", "other.calls"),
    scaled("Other calls mean duration (us)", "other.mean_ns", 1e-3),
    plain("Read volume (bytes)", "io_read_bytes"),
    plain("Read mean request size (bytes)", "io_read_request_bytes"),
    percent("Read request-size coverage (%)", "read.size_coverage"),
    plain("Write volume (bytes)", "io_write_bytes"),
    plain("Write mean request size (bytes)", "io_write_request_bytes"),
    percent("Write request-size coverage (%)", "write.size_coverage"),
    plain("Files accessed", "io_files"),
    plain("Processes per file, maximum", "io_tasks_per_file"),
    percent("Volume moved by the main process of each file (%)", "io_main_task_share"),
    percent("File-name coverage of the volume (%)", "io_named_share"),
    percent("Read volume in consecutive requests (%)", "read.consecutive_share"),
    percent("Read volume re-accessed (%)", "read.reaccessed_share"),
    percent("Read offset coverage (%)", "read.offset_coverage"),
    percent("Write volume in consecutive requests (%)", "write.consecutive_share"),
    percent("Write volume re-accessed (%)", "write.reaccessed_share"),
    percent("Write offset coverage (%)", "write.offset_coverage"),
    percent("Seeks to the current position (%)", "io_idle_seek_share"),
];
