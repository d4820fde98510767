//! A run that reaches into another checkout of the project, as it may where worktrees lie inside the main one.

use std::fs;
use std::path::{Path, PathBuf};

use super::ran::Ran;
use crate::check::reader::Failure;

const MODULES: &str = "node_modules";
const LAUNCHERS: [&str; 7] = ["node", "npm", "npx", "pnpm", "yarn", "bun", "bunx"];

/// Most JavaScript tools search every folder below, and so find the work of another session.
pub fn is_in_another_worktree(failure: &Failure, ran: &Ran) -> bool {
    let is_there = |printed: &String| {
        let Some(file) = ran.in_project(printed).map(|it| it.under(ran.root)) else { return false };
        file.ancestors().take_while(|it| *it != ran.root).any(is_a_worktree)
    };
    let place = failure.place.as_ref().map(|place| &place.path);
    place.is_some_and(is_there) && failure.paths.first().is_none_or(is_there)
}

/// A submodule has a file of this name too, which leads to `modules`.
fn is_a_worktree(folder: &Path) -> bool {
    let link = fs::read_to_string(folder.join(".git")).unwrap_or_default();
    Path::new(link.trim()).parent().is_some_and(|it| it.ends_with("worktrees"))
}

/// The folder of a package of this workspace that the command would import from elsewhere.
/// Node looks for `node_modules` in the folders above, so a new worktree gets the main checkout's.
pub fn borrowed_package(ran: &Ran) -> Option<PathBuf> {
    let command = ran.run.command.to_string();
    command.split_whitespace().find(|word| LAUNCHERS.contains(word))?;
    let root = ran.root.canonicalize().ok()?;
    let modules = root.ancestors().map(|dir| dir.join(MODULES)).find(|it| holds_packages(it))?;
    let modules = modules.canonicalize().ok()?;
    let other = modules.parent().filter(|other| *other != root)?;
    let in_both = |link: &PathBuf| {
        let target = link.canonicalize().ok().filter(|it| !it.starts_with(&modules))?;
        let package = target.strip_prefix(other).ok()?;
        let own = root.join(package);
        (own.join("package.json").exists() && own != root.join(&ran.run.dir))
            .then(|| package.to_owned())
    };
    links_in(&modules).iter().find_map(in_both)
}

/// A tool may have made the folder only for its cache, as vitest does for `.vite`.
fn holds_packages(modules: &Path) -> bool {
    let mut entries = fs::read_dir(modules).into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}

fn links_in(folder: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            links.push(entry.path());
        } else if entry.file_name().as_encoded_bytes().starts_with(b"@") {
            links.extend(links_in(&entry.path()));
        }
    }
    links.sort();
    links
}
