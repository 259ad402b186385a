//! Gives a history its past, from a table of results or of traces.

mod commit;
mod table;
