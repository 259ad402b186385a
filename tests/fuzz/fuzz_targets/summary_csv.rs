//! The CSV files of BasicAnalysis.
#![no_main]

poplake_fuzz::target!(poplake_fuzz::summary, ["rawdata.csv", "modelfactors.csv"]);
