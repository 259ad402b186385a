//! Replays MPI calls on an ideal or a modelled network.
