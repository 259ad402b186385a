//! Reads Dimemas's machine files. What one asks for and the replay does not model is refused by name.

mod communications;
mod fault;
mod fields;
mod machine_file;
mod records;
