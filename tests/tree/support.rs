//! What these tests share.

use std::time::Duration;

use notyet::tree::{Change, Memory, NewRules, Snapshot, Tree};

use crate::common::Project;

/// Any change to any file is a finding.
pub const FROZEN: &str = "[check.frozen]\nonly = []\n";

/// Lets the files grow old enough for their stamps to be trusted.
pub fn let_files_age() {
    std::thread::sleep(Duration::from_millis(40));
}

/// A prefix for a command. Root reads everything, unless it gives up that capability.
pub fn unprivileged(project: &Project) -> &'static str {
    let is_root = project.sh("id -u") == "0\n";
    if is_root { "setpriv --bounding-set=-dac_override,-dac_read_search" } else { "" }
}

/// From now on, counts the times that git is started.
pub fn count_git(project: &Project) {
    let git = project.sh("command -v git");
    let runs = project.scratch.join("runs");
    project.install("git", &format!("echo >> '{}'; exec '{}' \"$@\"", runs.display(), git.trim()));
}

/// A project's tree, used as a library.
pub struct Opened {
    pub tree: Tree,
    pub memory: Memory,
}

impl Opened {
    pub fn of(project: &Project) -> Self {
        let memory = Memory::default();
        Self { tree: Tree::open(&project.root, &project.state_dir(), &memory).unwrap(), memory }
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.tree.snapshot(&mut self.memory, NewRules::HideNothing).unwrap()
    }
}

pub fn paths(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|change| change.path.to_string()).collect()
}
