//! From a project's files to a first policy. What is known of each stack is data, in `presets/`.

mod clue;
mod detect;
mod draft;
mod folder;
mod policy_text;
mod preset;
mod recipes;
mod suite;

use std::path::Path;

use crate::error::Result;

pub use folder::list_files;
pub use policy_text::EXAMPLE;

pub struct Proposal {
    /// For example "node (pnpm) in web/".
    pub stacks: Vec<String>,
    pub policy: String,
}

/// `None` where no stack is found.
pub fn propose(root: &Path) -> Result<Option<Proposal>> {
    let presets = preset::all();
    let files = list_files(root)?;
    let stacks = detect::stacks(&presets, folder::Folder::root(root, &files));
    let run: Vec<String> = stacks.iter().filter_map(detect::Stack::title).collect();
    Ok((!run.is_empty())
        .then(|| Proposal { stacks: run, policy: policy_text::render(&draft::checks(&stacks)) }))
}
