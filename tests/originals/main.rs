//! Was the green earned: the originals, through the binary and with real runners.

#[path = "../common/mod.rs"]
mod common;

mod added_runs;
mod branch;
mod copies;
mod corpus;
