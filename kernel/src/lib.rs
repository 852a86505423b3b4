//! SIMD operators over nested column vectors, after Dremel.
