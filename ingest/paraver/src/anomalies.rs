//! Damage to single records. What only the whole trace shows is in `health`.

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
