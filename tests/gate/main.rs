//! The gate, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod authorship;
mod check;
mod commands;
mod counts;
mod goals;
mod guards;
mod hosts;
mod old_failures;
mod open_findings;
mod outcomes;
mod own_files;
mod stale_results;
mod tool_calls;
mod unjudged;
