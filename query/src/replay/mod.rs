//! Replays a stored run again, from the lake alone.

mod bursts;
mod ideal;
mod network;

pub use bursts::bursts;
pub use ideal::measure_replayed;
pub use network::{add_network_studies, network_study, study_ahead};

pub use crate::graph::{eager_limit, graph};
