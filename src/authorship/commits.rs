//! Parts the agent's changes from those that came with other people's commits.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::model::{Author, Doubt, Edit};
use crate::tree::git::{Head, Theirs, Worktrees};
use crate::tree::{Change, RelPath, Tree};

/// What other people's commits did to the files since a turn began.
#[derive(Default)]
pub struct Pulled {
    by_path: BTreeMap<RelPath, Theirs>,
    submodules: Vec<RelPath>,
}

impl Pulled {
    /// `own_commits` are the session's, and gains those that it has made since `start`.
    pub fn since(
        tree: &Tree,
        start: &Head,
        own_commits: &mut BTreeSet<String>,
        changes: &[Change],
    ) -> Result<Self> {
        let Some(repo) = &tree.repo else {
            return Ok(Self::default());
        };
        let now = tree.head()?;
        own_commits.extend(repo.commits_since(start, &now, Worktrees::ThisAndNewer)?);
        let mut by_path = repo.changes_of_others(start, &now, own_commits)?;
        if let Some(commit) = &start.commit {
            for (path, version) in tree.created_by_submodules(commit, changes)? {
                by_path.insert(path, Theirs::Moved { from: None, to: Some(version) });
            }
        }
        let submodules = by_path.iter().filter(|(_, theirs)| matches!(theirs, Theirs::Submodule));
        let submodules = submodules.map(|(path, _)| path.clone()).collect();
        Ok(Self { by_path, submodules })
    }

    /// Takes the colleagues' part out of an edit that has so far been put down to the agent.
    pub fn split(&self, edit: Edit) -> Vec<Edit> {
        let change = &edit.change;
        if self.submodules.iter().any(|dir| change.path.is_within(dir)) {
            return vec![Edit { author: Author::Colleague, ..edit }];
        }
        let conflict = Author::Unknown(Doubt::Conflict);
        match self.by_path.get(&change.path) {
            None => vec![edit],
            Some(Theirs::Moved { from, to }) => {
                // If the file was not as their commits found it, the person's edits were merged back in.
                let author = if change.before == *from { edit.author } else { conflict };
                let theirs = Edit::new(Change { after: *to, ..change.clone() }, Author::Colleague);
                vec![
                    theirs,
                    Edit { change: Change { before: *to, ..change.clone() }, author, ..edit },
                ]
            }
            Some(_) => vec![Edit { author: conflict, ..edit }],
        }
    }

    pub fn touches(&self, path: &RelPath) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn into_changes(self) -> BTreeMap<RelPath, Change> {
        let moved = |(path, theirs): (RelPath, Theirs)| match theirs {
            Theirs::Moved { from, to } => {
                Some((path.clone(), Change { path, before: from, after: to }))
            }
            _ => None,
        };
        self.by_path.into_iter().filter_map(moved).collect()
    }
}
