//! BasicAnalysis's row labels, each with the metric that fills it.

/// A label, a metric or a figure of a trace's details, and the factor from its unit to the label's.
pub type Row = (&'static str, &'static str, f64);

pub const PERCENT: f64 = 100.0;

const fn percent(label: &'static str, metric: &'static str) -> Row {
    (label, metric, PERCENT)
}

pub const APPLICATION: &[Row] = &[
    percent("Global efficiency", "global_efficiency"),
    percent("-- Parallel efficiency", "parallel_efficiency"),
    percent("   -- Load balance", "load_balance"),
    percent("   -- Communication efficiency", "communication_efficiency"),
];

pub const REPLAY: &[Row] = &[
    percent("      -- Serialization efficiency", "serialization_efficiency"),
    percent("      -- Transfer efficiency", "transfer_efficiency"),
];

pub const SCALABILITY: &[Row] = &[
    percent("-- Computation scalability", "computation_scalability"),
    percent("   -- IPC scalability", "ipc_scalability"),
    percent("   -- Instruction scalability", "instruction_scalability"),
    percent("   -- Frequency scalability", "frequency_scalability"),
];

/// Stands for the inner runtime's name in a label.
pub const INNER: &str = "{X}";

pub const HYBRID: &[Row] = &[
    percent("-- Hybrid Parallel efficiency", "parallel_efficiency"),
    percent("   -- MPI Parallel efficiency", "mpi_parallel_efficiency"),
    percent("      -- MPI Load balance", "mpi_load_balance"),
    percent("      -- MPI Communication efficiency", "mpi_communication_efficiency"),
    percent("         -- MPI Serialization efficiency", "mpi_serialization_efficiency"),
    percent("         -- MPI Transfer efficiency", "mpi_transfer_efficiency"),
    percent("   -- {X} Parallel efficiency", "inner_parallel_efficiency"),
    percent("      -- {X} Load Balance", "inner_load_balance"),
    percent("      -- {X} Communication efficiency", "inner_communication_efficiency"),
];

/// These need a simulation of OpenMP, so no metric fills them.
pub const OPENMP_REPLAY: &[Row] = &[
    percent("         -- OpenMP Serialization efficiency", ""),
    percent("         -- OpenMP Transfer efficiency", ""),
];

pub const GENERAL: &[Row] = &[
    ("Elapsed time (sec)", "runtime_ns", 1e-9),
    ("Efficiency", "scaling_efficiency", 1.0),
    ("Speedup", "speedup", 1.0),
    ("Average IPC", "ipc", 1.0),
    ("Average frequency (GHz)", "frequency_ghz", 1.0),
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

pub const GPU_COUNTERS: &[Row] = &[
    percent("GPU Active (HW counters)", "gpu_active"),
    percent("SM Utilization", "sm_utilization"),
    percent("-- SM Coverage", "sm_coverage"),
    percent("-- SM Issue Efficiency", "sm_issue_efficiency"),
    percent("Achieved Occupancy (run average)", "achieved_occupancy"),
    percent("Tensor Core Activity", "tensor_activity"),
    percent("DRAM Read Bandwidth", "dram_read_share"),
    percent("DRAM Write Bandwidth", "dram_write_share"),
    ("GPC Clock (MHz)", "gpc_clock_ghz", 1e3),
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
    ("Read time (s)", "read.total_ns", 1e-9),
    ("Read operations", "read.calls", 1.0),
    ("Read mean duration (us)", "read.mean_ns", 1e-3),
    ("Write time (s)", "write.total_ns", 1e-9),
    ("Write operations", "write.calls", 1.0),
    ("Write mean duration (us)", "write.mean_ns", 1e-3),
    ("Open time (s)", "open.total_ns", 1e-9),
    ("Open operations", "open.calls", 1.0),
    ("Open mean duration (us)", "open.mean_ns", 1e-3),
    ("Close time (s)", "close.total_ns", 1e-9),
    ("Close operations", "close.calls", 1.0),
    ("Close mean duration (us)", "close.mean_ns", 1e-3),
    ("Seek time (s)", "seek.total_ns", 1e-9),
    ("Seek operations", "seek.calls", 1.0),
    ("Seek mean duration (us)", "seek.mean_ns", 1e-3),
    ("Control (ioctl) time (s)", "control.total_ns", 1e-9),
    ("Control (ioctl) operations", "control.calls", 1.0),
    ("Control (ioctl) mean duration (us)", "control.mean_ns", 1e-3),
    ("Other calls time (s)", "other.total_ns", 1e-9),
    ("Other calls operations", "other.calls", 1.0),
    ("Other calls mean duration (us)", "other.mean_ns", 1e-3),
    ("Read volume (bytes)", "io_read_bytes", 1.0),
    ("Read mean request size (bytes)", "io_read_request_bytes", 1.0),
    percent("Read request-size coverage (%)", "read.size_coverage"),
    ("Write volume (bytes)", "io_write_bytes", 1.0),
    ("Write mean request size (bytes)", "io_write_request_bytes", 1.0),
    percent("Write request-size coverage (%)", "write.size_coverage"),
    ("Files accessed", "io_files", 1.0),
    ("Processes per file, maximum", "io_tasks_per_file", 1.0),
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
