//! Benchmarks of each operator beside its scalar twin.
