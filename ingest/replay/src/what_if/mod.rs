//! Predictions: the run on another machine, or with another program.

pub mod combine;
pub mod fit;
pub mod predictor;
pub mod remedy;
pub mod sweep;
