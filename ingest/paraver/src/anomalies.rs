//! Every kind of damage that this reader counts.

use poplake_model::{Anomaly, Doubt};

pub const BAD_LINE: Anomaly =
    Anomaly::warning("bad_line", Doubt::All, "lines are malformed and were skipped from the damage on");
pub const UNKNOWN_THREAD: Anomaly =
    Anomaly::warning("unknown_thread", Doubt::All, "records name a thread that is not in the header and were dropped");
pub const BAD_TIME: Anomaly = Anomaly::warning(
    "time_out_of_range",
    Doubt::All,
    "records have a negative or impossibly late time and were dropped",
);
pub const BACKWARD_STATE: Anomaly =
    Anomaly::warning("backward_state", Doubt::All, "states end before they begin and were dropped");
pub const OVERLAPPING_STATE: Anomaly = Anomaly::warning(
    "overlapping_state",
    Doubt::All,
    "states begin inside another; the later one counts, and the outer one resumes after it",
);
pub const STATE_GAPS: Anomaly = Anomaly::warning("state_gaps", Doubt::All, "");
pub const NO_STATES: Anomaly = Anomaly::warning("no_states", Doubt::None, "");
pub const PARTIAL: Anomaly = Anomaly::warning("partial", Doubt::All, "");
pub const NEGATIVE_SIZE: Anomaly = Anomaly::warning(
    "negative_size",
    Doubt::None,
    "messages have a negative size, which the tracer writes from 2 GiB up",
);
pub const BAD_COUNTER: Anomaly = Anomaly::warning(
    "counter_out_of_range",
    Doubt::Counters,
    "counter readings are negative or impossibly large and were not counted",
);
pub const STRAY_EXIT: Anomaly = Anomaly::note("exit_without_entry", Doubt::Regions, "exits have no entry");
pub const UNCLOSED_CALL: Anomaly =
    Anomaly::warning("unclosed_call", Doubt::Regions, "calls or regions are still open when their thread ends");
pub const ORPHAN_FUNCTION: Anomaly = Anomaly::warning(
    "function_outside_parallel",
    Doubt::Openmp,
    "OpenMP parallel functions begin before any parallel region and add no imbalance",
);
pub const THREADED_MPI: Anomaly = Anomaly::warning(
    "mpi_on_worker_thread",
    Doubt::Replay,
    "MPI calls are made by threads other than the first, which the replay leaves out",
);
pub const FAILED_POLLS: Anomaly = Anomaly::note("failed_polls", Doubt::All, "");
pub const PAST_HEADER_END: Anomaly = Anomaly::warning("past_header_end", Doubt::None, "");
pub const UNSORTED: Anomaly = Anomaly::note("unsorted", Doubt::None, "");
pub const SEVERAL_APPLICATIONS: Anomaly = Anomaly::warning("several_applications", Doubt::None, "");
pub const CUT: Anomaly = Anomaly::note("cut", Doubt::None, "");
pub const ROW_MISMATCH: Anomaly = Anomaly::warning("row_file_mismatch", Doubt::Devices, "");
pub const BAD_LABEL: Anomaly = Anomaly::note("bad_label", Doubt::None, "lines of the .pcf file were not understood");
pub const IGNORED_THREADS: Anomaly = Anomaly::note(
    "ignored_host_thread",
    Doubt::Devices,
    "host threads are left out of the metrics: each task counts only the one that calls the GPU most",
);
