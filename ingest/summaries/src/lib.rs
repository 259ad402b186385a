//! Reads the results of TALP and BasicAnalysis.
