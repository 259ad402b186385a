//! Paraver records, through flattening and the replay.
#![no_main]

poplake_fuzz::target!(poplake_fuzz::paraver, ["t.prv"]);
