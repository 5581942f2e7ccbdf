//! Every integration test, linked as one binary.

mod assets;
