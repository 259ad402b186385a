//! The schemas of the tables that come from the manifests, and from Polars, with no file to read.

use poplake_lake::schema::Kind::*;
use poplake_lake::schema::{self, Table, column, optional};

/// Every table that is not a view.
pub fn table_docs() -> impl Iterator<Item = &'static Table> {
    schema::TABLES.iter().copied().chain(DERIVED)
}

static DERIVED: [&Table; 5] = [&DIAGNOSTICS, &RUN_LABELS, &RUN_FACTS, &SERIES_METRICS, &HISTORY_POINTS];

pub static DIAGNOSTICS: Table = Table::new(
    "diagnostics",
    "One kind of anomaly in a run.",
    &[
        column("kind", Text, "Its name."),
        column("count", Unsigned, "How often it was met."),
        column("severity", Text, "warning or note."),
        column(
            "affects",
            Text,
            "The metrics that it puts in doubt: all, counters, replay, openmp, devices, io, regions or none.",
        ),
        optional("first_line", Unsigned, "The line on which it was first met, if that is known."),
        column("message", Text, "What it means."),
    ],
);

pub static RUN_LABELS: Table = Table::new(
    "run_labels",
    "A label of a run.",
    &[column("key", Text, "Its name."), column("value", Text, "Its value.")],
);

pub static RUN_FACTS: Table = Table::new(
    "run_facts",
    "What the formulas need to know about a run.",
    &[
        column("format", Text, "As in runs."),
        column("ranks", Long, "As in runs."),
        column("host_threads", Long, "As in runs."),
        column("streams", Long, "As in runs."),
        column("devices", Long, "As in runs."),
        column("nodes", Long, "As in runs."),
        column("has_intervals", Flag, "It came with a timeline."),
        column("has_states", Flag, "Its intervals tell useful time from the rest."),
        column("burst_mode", Flag, "It was traced in burst mode."),
        column("uses_mpi", Flag, "It calls MPI."),
        column("has_mpi_calls", Flag, "It records each MPI call."),
        column("uses_openmp", Flag, "It uses OpenMP."),
        column("has_parallel_functions", Flag, "It records OpenMP's parallel functions."),
        column("uses_gpu", Flag, "It uses CUDA or HIP, or has devices."),
        column("is_hybrid", Flag, "It has MPI calls, and OpenMP, further threads or streams."),
        optional("no_replay", Text, "Why it has no ideal runtime."),
        optional("replay_note", Text, "Why its ideal runtime is approximate."),
    ],
);

pub static SERIES_METRICS: Table = Table::new(
    "series_metrics",
    "A metric that compares a run with the reference run of its app.",
    &[
        column("metric", Text, "Its name."),
        optional("value", Real, "As in run_metrics."),
        optional("note", Text, "As in run_metrics."),
        column("reference", Text, "The reference run's id."),
        optional("scaling", Text, "strong or weak; NULL if the runs cannot be scaled against each other."),
    ],
);

pub static HISTORY_POINTS: Table = Table::new(
    "history_points",
    "A metric over the repeats of one commit in one history; run_id is the last repeat.",
    &[
        optional("app", Text, "The app label."),
        optional("machine", Text, "The machine label."),
        column("configuration", Text, "The model and size."),
        optional("branch", Text, "The branch label."),
        column("time", Time, "The first repeat's time."),
        optional("commit", Text, "The commit label."),
        column("repeats", Long, "The number of runs."),
        column("metric", Text, "Its name."),
        column("median", Real, "The median over the repeats."),
        column("min", Real, "The least value."),
        column("max", Real, "The largest value."),
        column("is_change_point", Flag, "A new level begins here."),
    ],
);
