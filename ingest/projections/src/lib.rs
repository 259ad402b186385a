//! Reads Charm++ Projections logs and summaries.
