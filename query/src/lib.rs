//! Dremel's SQL over nested Parquet, on a SIMD kernel.
