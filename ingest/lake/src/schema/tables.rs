//! The stored tables. A table or an optional column may be added; any other change is one of the lake's format.

use super::table::Kind::*;
use super::table::{Column, Table, column, optional};

const APP: Column = column("app", Int, "The application, from 1. Metrics cover the first.");
const TASK: Column = column("task", Int, "The task, from 1. The MPI rank is one less.");
const THREAD: Column = column("thread", Int, "The thread or GPU stream inside its task, from 1.");
const START: Column = column("start_ns", Long, "When it begins, in ns from the start of the trace.");
const END: Column = column("end_ns", Long, "When it ends, in ns.");

pub static INTERVALS: Table = Table::new(
    "intervals",
    "A stretch of one thread over which nothing changes. Each thread's intervals tile the run.",
    &[
        APP,
        TASK,
        THREAD,
        START,
        END,
        column("state", Text, "The state's name. Time without a state record is Idle."),
        column("state_id", Long, "The state's number. Useful time is state 1, Running."),
        optional("call", Text, "The enclosing runtime call. An MPI call wins over any other."),
        optional("call_kind", Text, "Its kind, as in calls.kind."),
        optional("region", Text, "The innermost user region."),
        optional("region_path", Text, "All enclosing user regions, outermost first, one a line."),
        optional(
            "parallel_region",
            Long,
            "Inside an OpenMP parallel function, the task's parallel region: from 1 at forks, down from -1 until the first fork, 0 for none.",
        ),
        optional("device", Text, "For a GPU stream, its device."),
        optional("instructions", Long, "Instructions completed."),
        optional("cycles", Long, "Processor cycles."),
        column(
            "prorated",
            Int,
            "Which counters are shares of a reading that spans several intervals: 0 none, 1 instructions, 2 cycles, 3 both.",
        ),
        column("counter_set", Long, "The active hardware counter set, from 1; 0 if none was announced."),
        optional(
            "burst_ns",
            Long,
            "For a useful burst cut into several intervals, its length in ns on the last and 0 on the others.",
        ),
        column("in_posix_io", Flag, "A POSIX or C I/O call is open."),
        column("flushing", Flag, "The tracer is writing its buffer."),
        column("task_in_mpi", Flag, "On a task's first thread: some thread of the task is in MPI."),
    ],
);

pub static CALLS: Table = Table::new(
    "calls",
    "An entry paired with its exit: runtime calls, kernels, copies and user regions.",
    &[
        APP,
        TASK,
        THREAD,
        START,
        END,
        column("name", Text, "The name of its event type and value."),
        column(
            "kind",
            Text,
            "mpi, mpi_io, posix_io, flush, openmp, pthread, ompss, gpu_api, kernel, transfer, runtime or region.",
        ),
        column("event_type", Long, "The entry's event type."),
        column("value", Unsigned, "The entry's value."),
        optional("region", Text, "The innermost user region around it."),
        column("ending", Text, "What ended it: exit, replaced (by another record) or open (nothing)."),
        column("sequence", Long, "Rises with each entry on the thread."),
        optional("bytes", Long, "Bytes sent in a collective or MPI_Sendrecv, copied, or asked for in I/O."),
        optional("received_bytes", Long, "Bytes received in a collective."),
        optional("communicator", Long, "A collective's communicator."),
        column("is_root", Flag, "The task is the collective's root."),
    ],
);

pub static OTHER_EVENTS: Table = Table::new(
    "other_events",
    "An event that neither calls nor intervals holds. The events view has them all.",
    &[
        APP,
        TASK,
        THREAD,
        column("time_ns", Long, "When it happens, in ns."),
        column("event_type", Long, "Its type."),
        column("value", Unsigned, "Its value's 64 bits, as written."),
        column("sequence", Long, "Rises with each such event on the thread."),
    ],
);

pub static MESSAGES: Table = Table::new(
    "messages",
    "A matched message, or a link such as a kernel's launch.",
    &[
        column("sender_app", Int, "The sender's application."),
        column("sender_task", Int, "The sender's task."),
        column("sender_thread", Int, "The sender's thread."),
        column("receiver_app", Int, "The receiver's application."),
        column("receiver_task", Int, "The receiver's task."),
        column("receiver_thread", Int, "The receiver's thread."),
        column("send_ns", Long, "When the send was called, in ns."),
        column("sent_ns", Long, "When the send returned, in ns."),
        column("post_ns", Long, "When the receive was posted, in ns."),
        column("receive_ns", Long, "When the receive completed, in ns."),
        column("bytes", Long, "Its size, as written."),
        column("tag", Long, "Its tag."),
    ],
);

pub static IO_CALLS: Table = Table::new(
    "io_calls",
    "A POSIX or MPI file call, with the file and position that earlier calls imply.",
    &[
        APP,
        TASK,
        THREAD,
        START,
        END,
        column("api", Text, "posix or mpi."),
        column("name", Text, "The function."),
        column("operation", Text, "read, write, open, close, seek, control or other."),
        column("continues", Flag, "It is the second half of a split collective."),
        column(
            "inside_mpi_io",
            Flag,
            "It is a POSIX call inside an MPI file call, which has its time and bytes already.",
        ),
        optional("bytes", Long, "A request's size, if it is known and above 0."),
        optional("descriptor", Long, "The POSIX file descriptor."),
        optional("file", Text, "The name that the descriptor was opened with."),
        column("is_file", Flag, "False for pipes, sockets and terminals."),
        optional("position", Long, "The offset at which a request begins or a seek lands, in bytes."),
        optional("previous_position", Long, "The descriptor's offset before the call, in bytes."),
    ],
);

pub static REPLAY_STEPS: Table = Table::new(
    "replay_steps",
    "An MPI call that waited, in the real run or on the ideal network, or a stretch that the replay skips.",
    &[
        TASK,
        START,
        END,
        optional("call", Text, "The call."),
        optional("region", Text, "The innermost user region."),
        optional("region_path", Text, "All enclosing user regions, outermost first, one a line."),
        column("ideal_start_ns", Long, "When it begins in the replay, in ns."),
        optional(
            "ideal_cause",
            Text,
            "late sender, late receiver, wait at collective; for a skipped stretch, cut call or finished.",
        ),
        optional("ideal_blamed_task", Int, "The task that it waits for in the replay."),
        column("ideal_ns", Long, "How long it waits in the replay, in ns; minus its length for a skipped stretch."),
        optional("observed_cause", Text, "The cause of the wait in the real run."),
        optional("observed_blamed_task", Int, "The task that it waited for in the real run."),
        column("observed_ns", Long, "How long it waited in the real run, in ns. The rest of the call is transfer."),
    ],
);

pub static CRITICAL_PATH: Table = Table::new(
    "critical_path",
    "A stretch of the replay's critical path on one task. The ideal lengths sum to the ideal runtime.",
    &[
        TASK,
        START,
        END,
        optional("call", Text, "The call at whose entry it ends."),
        optional("region", Text, "The innermost user region."),
        optional("region_path", Text, "All enclosing user regions, outermost first, one a line."),
        column("ideal_start_ns", Long, "When it begins in the replay, in ns."),
        column("ideal_end_ns", Long, "When it ends in the replay, in ns."),
    ],
);

pub static THREADS: Table = Table::new(
    "threads",
    "A row of the trace.",
    &[
        APP,
        TASK,
        THREAD,
        column("name", Text, "Its label."),
        optional("node", Text, "The node of its task."),
        column("role", Text, "host, stream, counters (of a GPU) or ignored (by the metrics)."),
        optional("device", Text, "For a stream, its device."),
        column("ever_runs", Flag, "It is useful at some time, so averages include it."),
        column("forks", Flag, "Its task marks the start of OpenMP parallel regions."),
        optional("first_record_ns", Long, "When its first record begins, in ns."),
        optional("last_record_ns", Long, "When its last record ends, in ns."),
    ],
);

pub static EVENT_LABELS: Table = Table::new(
    "event_labels",
    "The name of an event type, or of one of its values.",
    &[
        column("event_type", Long, "The type."),
        optional("value", Unsigned, "The value; NULL for the type's own name."),
        column("label", Text, "The name."),
        optional("precision", Int, "The type's values stand for themselves times 10^-precision."),
        optional("meaning", Text, "What the SQL library uses the type for."),
    ],
);

pub static COMMUNICATORS: Table = Table::new(
    "communicators",
    "A task's membership of an MPI communicator.",
    &[APP, column("communicator", Long, "Its id."), TASK],
);

pub static IMPORTED_TOTALS: Table = Table::new(
    "imported_totals",
    "The sums that another tool measured, for a run without intervals.",
    &[
        optional("region", Text, "The region; NULL for the whole run."),
        optional("runtime_ns", Real, "As in quantities."),
        optional("ideal_runtime_ns", Real, "As in quantities."),
        optional("useful_total_ns", Real, "As in quantities."),
        optional("useful_avg_ns", Real, "As in quantities."),
        optional("useful_max_ns", Real, "As in quantities."),
        optional("useful_instructions", Real, "As in quantities."),
        optional("useful_cycles", Real, "As in quantities."),
        optional("cycles_time_ns", Real, "As in quantities."),
        optional("instruction_threads", Real, "As in quantities."),
        optional("outside_mpi_total_ns", Real, "As in quantities."),
        optional("outside_mpi_avg_ns", Real, "As in quantities."),
        optional("outside_mpi_max_ns", Real, "As in quantities."),
        optional("outside_mpi_node_max_ns", Real, "As in quantities."),
        optional("ideal_outside_mpi_ns", Real, "As in quantities."),
        optional("omp_work_ns", Real, "As in quantities."),
        optional("omp_serial_ns", Real, "As in quantities."),
        optional("omp_imbalance_ns", Real, "As in quantities."),
        optional("omp_scheduling_ns", Real, "As in quantities."),
        optional("host_useful_ns", Real, "As in quantities."),
        optional("host_useful_max_ns", Real, "As in quantities."),
        optional("device_kernel_ns", Real, "As in quantities."),
        optional("device_kernel_max_ns", Real, "As in quantities."),
        optional("device_active_ns", Real, "As in quantities."),
        optional("device_active_max_ns", Real, "As in quantities."),
        optional("flush_ns", Real, "As in quantities."),
        optional("posix_io_ns", Real, "As in quantities."),
        optional("posix_io_max_ns", Real, "As in quantities."),
        optional("mpi_io_ns", Real, "As in quantities."),
        optional("mpi_io_max_ns", Real, "As in quantities."),
        optional("host_gpu_call_ns", Real, "As in quantities."),
    ],
);

pub static IMPORTED_THREADS: Table = Table::new(
    "imported_threads",
    "One thread's sums as another tool measured them, for a run without intervals.",
    &[
        TASK,
        THREAD,
        column("useful_ns", Long, "Useful time, in ns."),
        column("mpi_ns", Long, "Time in MPI calls, in ns."),
        optional("instructions", Long, "Useful instructions."),
        optional("cycles", Long, "Useful cycles."),
    ],
);

pub static PROFILE: Table = Table::new(
    "profile",
    "Time or a counter in one function or loop on one thread.",
    &[
        TASK,
        THREAD,
        column("kind", Text, "function or loop. A loop's time is also in its function's."),
        column("name", Text, "Its name."),
        optional("module", Text, "Its library or group."),
        optional("source", Text, "Its place in the source."),
        optional("calls", Real, "How often it was called."),
        column("measure", Text, "time, in ns, or a counter's name."),
        column("exclusive", Real, "The amount without what it calls."),
        optional("inclusive", Real, "The amount with what it calls."),
    ],
);

pub static HINTS: Table = Table::new(
    "hints",
    "An optimisation that a static analyser predicts would pay.",
    &[
        column("target", Text, "The loop, or the whole run."),
        optional("source", Text, "Its place in the source."),
        column("change", Text, "What would have to change."),
        column("speedup", Real, "How many times faster the target would get."),
        optional("coverage", Real, "The target's fraction of the runtime."),
        optional("vectorisation_ratio", Real, "The fraction of its instructions that are vectorised."),
        optional("vectorisation_efficiency", Real, "The fraction of the vector width that they use."),
    ],
);

pub static RUN_METRICS: Table = Table::new(
    "run_metrics",
    "A metric that applies to a run.",
    &[
        column("metric", Text, "Its name."),
        optional("value", Real, "Times in ns, efficiencies as fractions; NULL if it cannot be computed."),
        optional("note", Text, "Why there is no value, or what to know about it."),
    ],
);

pub static REGION_METRICS: Table = Table::new(
    "region_metrics",
    "A metric of one user region of a run.",
    &[
        column("region", Text, "The region, with all that it encloses."),
        column("metric", Text, "Its name."),
        optional("value", Real, "As in run_metrics."),
        optional("note", Text, "As in run_metrics."),
    ],
);

pub static THREAD_TIMES: Table = Table::new(
    "thread_times",
    "One thread's totals over the whole run.",
    &[
        TASK,
        THREAD,
        column("useful_ns", Long, "Useful time, in ns."),
        column("mpi_ns", Long, "Time in MPI calls, in ns."),
        optional("instructions", Long, "Useful instructions."),
        optional("cycles", Long, "Useful cycles."),
    ],
);

pub static RUNS: Table = Table::new(
    "runs",
    "A run.",
    &[
        column("name", Text, "The input's name without its extension."),
        column("time", Time, "Its place in a history."),
        column("ingested", Time, "When it was ingested."),
        column("format", Text, "What it was read from."),
        column("model", Text, "Its programming models, such as MPI+OpenMP."),
        column("ranks", Int, "Tasks."),
        column("threads", Int, "Host threads of the largest task."),
        column("host_threads", Int, "Host threads of all tasks."),
        column("streams", Int, "GPU streams."),
        column("devices", Int, "GPUs."),
        column("nodes", Int, "Nodes."),
        column("duration_ns", Long, "The whole trace's length, in ns."),
        optional("app", Text, "The app label."),
        optional("machine", Text, "The machine label."),
        optional("commit", Text, "The commit label."),
        optional("branch", Text, "The branch label."),
        column("labels", Text, "All labels, as JSON."),
        column("source", Text, "The input's path as it was given."),
        column("content_hash", Text, "Its identity."),
        column("partial", Flag, "The input was cut off."),
        column("accepted", Flag, "It is the new normal of its history."),
        column("excluded", Flag, "It is left out of histories."),
        column("has_intervals", Flag, "Its intervals are stored."),
        optional("replay_of", Text, "For a linked simulation, the measured run's id."),
        column("definitions", Int, "The version of the definitions behind its metrics."),
    ],
);
