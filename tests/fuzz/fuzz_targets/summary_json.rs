//! The JSON of TALP and BasicAnalysis.
#![no_main]

poplake_fuzz::target!(poplake_fuzz::summary, ["t.json"]);
