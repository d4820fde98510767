//! What `notyet init` writes, and that it works with the real tools.

#[path = "../common/mod.rs"]
mod common;
mod conventions;
mod diagnosis;
mod fixers;
mod journey;
mod linters;
mod test_runners;
mod workflows;
mod workspaces;
mod written;
