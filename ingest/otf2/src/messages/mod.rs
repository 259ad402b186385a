//! OTF2 records the two ends of a message apart, each on its own location. Reading a task collects its `ends`
//! through its `requests`, and once all tasks are read, `pairing` joins them.

pub mod ends;
mod open;
pub mod pairing;
pub mod requests;
