//! The Parquet lake: schemas, layout and commits.
