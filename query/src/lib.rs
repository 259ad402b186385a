//! Runs the SQL library over a lake and compares runs.
