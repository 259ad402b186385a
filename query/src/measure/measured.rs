//! What was measured of one run.

use std::collections::HashMap;

use poplake_lake::Results;
use poplake_model::Array;
use poplake_results::structure::Iteration;
use poplake_results::{Detail, RegionResult};
use serde::{Deserialize, Serialize};

/// By run id: the results, or why the scope does not fit the run.
pub type Outcomes = HashMap<String, Result<Measured, String>>;

#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub results: Results,
    pub detail: Detail,
    /// The most costly first. `detail` has only the first few.
    pub regions: Vec<RegionResult>,
    pub thread_times: Vec<ThreadTime>,
    /// The rows of `iterations`, if its structure was sought.
    pub iterations: Option<Array<Iteration>>,
}

/// A row of `thread_times`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ThreadTime {
    pub task: u32,
    pub thread: u32,
    pub useful_ns: i64,
    pub mpi_ns: i64,
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
}
