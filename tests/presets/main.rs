//! What `notyet init` writes, and that it works with the real tools.

mod builds;
mod bundlers;
#[path = "../common/mod.rs"]
mod common;
mod compiled_tests;
mod conditions;
mod conventions;
mod diagnosis;
mod features;
mod fixers;
mod generators;
mod growth;
mod job_settings;
mod journey;
mod linters;
mod listing;
mod matrices;
mod other_linters;
mod other_worktrees;
mod overwriting;
mod own_code;
mod pieces;
mod preparation;
mod scripts;
mod stale_output;
mod stand_ins;
mod tasks;
mod test_runners;
mod workflows;
mod workspaces;
mod written;
