//! Reads TAU and MAQAO profiles.
