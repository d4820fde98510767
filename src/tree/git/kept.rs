//! The contents that stashes and recent commits hold.

use std::collections::BTreeMap;

use super::repo::{Repo, joined_lines};
use crate::error::Result;
use crate::tree::path::RelPath;
use crate::tree::version::Version;

/// Work that a turn put aside is in one of the newest stashes.
const MAX_STASHES: usize = 20;

pub struct Kept {
    /// `None` is a deletion.
    pub version: Option<Version>,
    /// It is in one of the commits that were given, and not in a stash.
    pub is_new: bool,
}

impl Repo {
    /// What the newest stashes and these commits did to each path.
    pub(in crate::tree) fn kept_versions(
        &self,
        commits: &[String],
    ) -> Result<BTreeMap<RelPath, Vec<Kept>>> {
        // A stash is a merge, whose further parents hold the index and the untracked files.
        let stashes = self.reflog(&["refs/stash"], MAX_STASHES)?;
        let parts = stashes
            .iter()
            .flat_map(|stash| ["", "^2", "^3"].map(|part| format!("{}{part}", stash.commit)));
        let revisions = joined_lines(parts.chain(commits.iter().cloned()));
        let mut kept: BTreeMap<RelPath, Vec<Kept>> = BTreeMap::new();
        if revisions.is_empty() {
            return Ok(kept);
        }
        for commit in
            self.log(&["--no-walk", "--diff-merges=first-parent", "--stdin"], revisions)?
        {
            let is_new = commits.contains(&commit.id);
            for edit in commit.edits {
                kept.entry(edit.path).or_default().push(Kept { version: edit.new, is_new });
            }
        }
        Ok(kept)
    }
}
