//! Charm++ summaries.
#![no_main]

poplake_fuzz::target!(poplake_fuzz::projections, ["t.sum.sts", "t.0.sum", "t.1.sum"]);
