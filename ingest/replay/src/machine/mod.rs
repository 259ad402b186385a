//! Machines as Dimemas describes them: nodes, links, buses, and models of the collectives.

pub mod collectives;
pub mod config;
pub mod hardware;
pub mod placement;
pub mod settings;
