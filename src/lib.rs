//! notyet holds a coding agent's turn until the project's checks pass.
//!
//! A module imports only from the rows below it; docs/architecture.md has the table.

pub mod check;
pub mod cli;
pub mod error;
pub mod gate;
pub mod host;
pub mod policy;
pub mod process;
pub mod report;
pub mod setup;
pub mod store;
pub mod text;
pub mod tree;
