//! notyet holds a coding agent's turn until the project's checks pass.
//!
//! A module imports only from the rows below it; docs/architecture.md has the table.

pub mod authorship;
pub mod check;
pub mod cli;
pub mod error;
pub mod gate;
pub mod host;
pub mod model;
pub mod policy;
pub mod process;
pub mod report;
pub mod rules;
pub mod setup;
pub mod state;
pub mod store;
#[cfg(test)]
mod testing;
pub mod text;
pub mod tree;
