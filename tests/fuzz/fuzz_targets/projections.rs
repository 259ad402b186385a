//! Charm++ logs.
#![no_main]

poplake_fuzz::target!(poplake_fuzz::projections, ["t.sts", "t.0.log", "t.1.log"]);
