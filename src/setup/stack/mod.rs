//! From what a project itself runs to a first policy.
//!
//! Commands are gathered from CI (`workflow`, `offers`), from pre-commit and by `convention`. Each is followed
//! through its scripts and targets (`call`, `tasks`) down to programs that the `catalogue` knows.
//! The `parts` that only check become candidates (`adoption`, `writer`), of which a `selection` keeps those that add something.

mod adoption;
mod build_output;
mod builds;
mod built_tests;
mod bundler;
mod call;
mod candidate;
mod catalogue;
mod clue;
mod command;
mod configure;
mod context;
mod convention;
mod coverage;
mod diagnosis;
mod extension;
mod features;
mod folder;
mod generator;
mod hook_exclusions;
mod launcher;
mod listing;
mod lock_files;
mod make_clean;
mod offers;
mod options;
mod overwriting;
mod own_code;
mod packages;
mod part;
mod parts;
mod pattern;
mod policy_text;
mod pre_commit;
mod program;
mod proposal;
mod python_path;
mod selection;
mod shell;
mod splitting;
mod task_cache;
mod task_shape;
mod tasks;
mod variables;
mod workflow;
mod workspace;
mod writer;

pub use diagnosis::{Flaw, flaws};
pub use folder::Files;
pub use policy_text::EXAMPLE;
pub use proposal::propose;
pub use workspace::members_to_test;
