//! The visible files that were written while commands ran.

use std::collections::BTreeSet;
use std::time::SystemTime;

use crate::error::Result;
use crate::tree::{Change, RelPath, Snapshot, Tree};

/// A person saves files of these kinds, and a test run hardly ever writes them.
const SOURCE_EXTENSIONS: &str = "c cc cjs cpp cs css cts dart ex exs go h hpp java js jsx kt mjs mts php py pyi rb rs \
    scala sh sql svelte swift toml ts tsx vue yaml yml";

#[derive(Default)]
pub struct Writes {
    /// A file that ended as it began has the same version on both sides.
    changes: Vec<Change>,
    /// Git was at work too, as in `git stash` and `git stash pop`.
    git_moved_files: bool,
}

/// How things stood when the commands started.
pub struct Watch {
    files: Snapshot,
    started: SystemTime,
    git: Option<[Option<u64>; 5]>,
}

impl Watch {
    pub fn finish(self, tree: &Tree, now: Snapshot) -> Result<Writes> {
        let changes = tree.touched_between(self.files, now, self.started)?;
        let git_moved_files = !changes.is_empty() && tree.git_stamp() != self.git;
        Ok(Writes { changes, git_moved_files })
    }
}

impl Writes {
    pub fn watch(tree: &Tree, files: Snapshot) -> Watch {
        Watch { files, started: SystemTime::now(), git: tree.git_stamp() }
    }

    pub fn touch(&self, is_meant: impl Fn(&RelPath) -> bool) -> bool {
        self.changes.iter().any(|change| is_meant(&change.path))
    }

    /// Brings a list of changed files up to date.
    pub fn apply_to(&self, files: &mut BTreeSet<RelPath>) {
        for change in self.changes.iter().filter(|change| change.before != change.after) {
            if change.after.is_some_and(|file| file.kind.is_regular()) {
                files.insert(change.path.clone());
            } else {
                files.remove(&change.path);
            }
        }
    }

    /// The files of a second run's writes that are not plainly the commands' own output. Output
    /// is written at every run, and either comes out the same or is neither tracked nor source code.
    pub fn besides_output(&self, first: &Self, tree: &Tree) -> Result<Vec<RelPath>> {
        if self.changes.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<RelPath> = self.changes.iter().map(|change| change.path.clone()).collect();
        let tracked = tree.tracked_among(&paths)?;
        let written_before: BTreeSet<&RelPath> =
            first.changes.iter().map(|change| &change.path).collect();
        let is_output = |change: &&Change| {
            let is_repeated = written_before.contains(&change.path);
            let is_regenerated =
                is_repeated && change.before == change.after && !self.git_moved_files;
            let is_scratch = !tracked.contains(&change.path) && !is_source(&change.path);
            // A log may have the time in its name, and then each run makes another.
            is_regenerated || is_scratch && (is_repeated || change.before.is_none())
        };
        Ok(self
            .changes
            .iter()
            .filter(|change| !is_output(change))
            .map(|change| change.path.clone())
            .collect())
    }
}

fn is_source(path: &RelPath) -> bool {
    SOURCE_EXTENSIONS.split(' ').any(|extension| extension.as_bytes() == path.extension())
}
