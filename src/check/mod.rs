//! Checks and their findings.

pub mod reader;
