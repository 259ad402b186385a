//! One part of a run, in every command.
