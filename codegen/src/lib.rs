//! Generates striate's type-specialised loops from a build script.
