//! A JavaScript workspace whose packages lead into another checkout.
//!
//! Node looks for `node_modules` in the folders above, so a new worktree inside the project gets the
//! project's. Its tests would then pass on code that the turn has not touched.

use std::fs;
use std::path::{Path, PathBuf};

use super::ran::Ran;

const MODULES: &str = "node_modules";
const LAUNCHERS: [&str; 7] = ["node", "npm", "npx", "pnpm", "yarn", "bun", "bunx"];

/// The folder of a package of this project that the command would import from elsewhere.
pub fn borrowed_package(ran: &Ran) -> Option<PathBuf> {
    let command = ran.run.command.to_string();
    command.split_whitespace().find(|word| LAUNCHERS.contains(word))?;
    let root = ran.root.canonicalize().ok()?;
    let modules = root.ancestors().find_map(|dir| dir.join(MODULES).canonicalize().ok())?;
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
