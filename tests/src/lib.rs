//! The scalar reference, and differential tests against it.
