//! Stored results change only with the version of their definitions.
