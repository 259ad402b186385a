//! Predictions: the run on another machine, or with another program.

pub mod remedy;
