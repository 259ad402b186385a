//! Reads Paraver traces.
