//! A lake in a folder, on a bad day. `tests/integration/storage` has the cases that need the binary or a server.

mod damage;
mod edits;
mod support;
