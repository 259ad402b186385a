//! A stored run's loop, phases and causes. The crate `poplake-structure` finds them, and this module feeds it.

mod bursts;
mod own_thread;
mod reading;
mod tables;

pub use bursts::{BurstTable, phase_spans};
pub(crate) use own_thread::on_own_thread;
pub use reading::{Request, find, load};
pub(crate) use reading::{open_trace, with_trace};
pub use tables::result_tables;
