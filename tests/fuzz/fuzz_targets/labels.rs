//! Paraver's label files, with a trace whose meaning they decide.
#![no_main]

poplake_fuzz::target!(poplake_fuzz::paraver, ["t.prv", "t.pcf", "t.row"]);
