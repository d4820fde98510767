//! The steps that several events and commands share.

pub mod commands;
pub mod evaluator;
pub mod file_checks;
pub mod guards;
pub mod locate;
pub mod originals;
pub mod persons_edits;
pub mod policy_files;
pub mod turn;
pub mod turn_at_stop;
pub mod unjudged_turns;
pub mod worktree;
