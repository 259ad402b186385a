//! Replays on other machines, and of a changed program.
