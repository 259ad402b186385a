//! Every kind of damage, and every peculiarity of a tracer, that this reader counts.

use poplake_model::{Anomaly, Doubt};

pub const MISSING_EVENTS: Anomaly =
    Anomaly::warning("missing_file", Doubt::All, "event files are missing, and their threads count as not created");
pub const MISSING_DEFINITIONS: Anomaly = Anomaly::warning("missing_local_definitions", Doubt::All, "");
pub const LOST_EVENTS: Anomaly =
    Anomaly::warning("lost_events", Doubt::All, "events that the files announce are not in them");
pub const BACKWARD_TIME: Anomaly = Anomaly::warning(
    "backward_time",
    Doubt::All,
    "events are dated before the one that precedes them, and were moved to its time",
);
pub const NEWER_VERSION: Anomaly = Anomaly::warning("newer_version", Doubt::None, "");
pub const METRIC_LOCATIONS: Anomaly = Anomaly::note(
    "metric_location",
    Doubt::None,
    "locations hold only metrics, such as sensors; they are no threads and were not read",
);

pub const UNDEFINED_REGION: Anomaly =
    Anomaly::warning("undefined_region", Doubt::All, "entries name a region that is not defined, and count as useful");
pub const STRAY_EXIT: Anomaly = Anomaly::note("exit_without_entry", Doubt::Regions, "exits have no entry");
pub const CROSSED_EXIT: Anomaly = Anomaly::note(
    "entry_without_exit",
    Doubt::Regions,
    "calls or regions have no exit in its place, and were ended with the one around them",
);
pub const UNCLOSED_CALL: Anomaly =
    Anomaly::warning("unclosed_call", Doubt::Regions, "calls or regions are still open when their thread ends");
pub const RECORDING_OFF: Anomaly = Anomaly::warning(
    "recording_off",
    Doubt::All,
    "times a thread switches recording off; its calls and messages are lost until it is on again",
);

pub const BAD_COUNTER: Anomaly = Anomaly::warning(
    "counter_out_of_range",
    Doubt::Counters,
    "counter readings fall or rise impossibly, and were not counted",
);
pub const UNDEFINED_METRIC: Anomaly =
    Anomaly::warning("undefined_metric", Doubt::Counters, "metric records name a metric that is not defined");

pub const UNDEFINED_COMMUNICATOR: Anomaly = Anomaly::warning(
    "undefined_communicator",
    Doubt::Replay,
    "sends or receives name a communicator that is not defined, and were dropped",
);
pub const NO_SUCH_RANK: Anomaly = Anomaly::note(
    "no_such_rank",
    Doubt::None,
    "sends or receives name a rank that their communicator lacks, as for MPI_PROC_NULL, and were dropped",
);
pub const UNMATCHED_SEND: Anomaly = Anomaly::warning(
    "unmatched_send",
    Doubt::Replay,
    "sends have no recorded receive, and the ideal runtime misses them",
);
pub const UNMATCHED_RECEIVE: Anomaly = Anomaly::warning(
    "unmatched_receive",
    Doubt::Replay,
    "receives have no recorded send, and the ideal runtime misses them",
);
pub const INCOMPLETE_RECEIVE: Anomaly = Anomaly::warning(
    "incomplete_receive",
    Doubt::Replay,
    "non-blocking receives have no record of their completion, and the ideal runtime misses them",
);
pub const HIDDEN_COMMUNICATION: Anomaly = Anomaly::warning("hidden_communication", Doubt::All, "");

pub const MPI_BY_NAME: Anomaly = Anomaly::note("mpi_by_name", Doubt::None, "");
pub const UNALIGNED_CLOCKS: Anomaly = Anomaly::warning("unaligned_clocks", Doubt::All, "");
pub const SHARED_COMMUNICATOR: Anomaly = Anomaly::warning(
    "duplicated_communicator",
    Doubt::Replay,
    "calls duplicate a communicator, and EZTrace gives the copy its parent's id: messages may be paired wrongly",
);
pub const UNRECORDED_CALL: Anomaly = Anomaly::warning(
    "unrecorded_communication",
    Doubt::Replay,
    "calls are MPI_Sendrecv or non-blocking collectives, of which EZTrace leaves no usable record: the ideal runtime misses them",
);
