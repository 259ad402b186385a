//! Replays a stored run again, from the lake alone.

mod bursts;
mod ideal;
mod load;
mod network;

pub use bursts::bursts;
pub use ideal::measure_replayed;
pub use load::{eager_limit, graph};
pub(crate) use load::{graph_of_stretch, obstacle};
pub use network::{add_network_studies, network_study, study_ahead};
