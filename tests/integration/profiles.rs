//! TALP, TAU and MAQAO inputs, through the binary.
