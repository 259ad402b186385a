//! What is known before the events are read, and shared by all workers.

use poplake_model::ReadOptions;

use crate::archive::Archive;
use crate::clock::Timebase;
use crate::communicators::Communicators;
use crate::layout::Layout;
use crate::metrics::Metrics;
use crate::regions::Regions;

pub struct Setting<'a> {
    pub options: &'a ReadOptions,
    pub archive: Archive,
    pub layout: Layout,
    pub timebase: Timebase,
    pub regions: Regions,
    pub metrics: Metrics,
    pub communicators: Communicators,
}
