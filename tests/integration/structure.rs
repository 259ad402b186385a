//! Iterations, phases and findings.
