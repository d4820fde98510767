//! How a snapshot differs from a commit.

use std::collections::{HashMap, HashSet};

use super::git::{Repo, TreeListing};
use super::pack::Snapshot;
use super::path::RelPath;
use super::record::Entry;
use super::version::{Change, Version};
use super::work_tree::Tree;
use crate::error::Result;

impl Tree {
    /// From `commit`, or from nothing, to `snapshot`. Sorted by path.
    pub fn diff_from_commit(
        &self,
        commit: Option<&str>,
        snapshot: Snapshot,
    ) -> Result<Vec<Change>> {
        let mut listing = TreeListing::default();
        if let (Some(repo), Some(commit)) = (&self.repo, commit) {
            listing = repo.tree_of(commit)?;
        }
        let unknown = self.add_submodules(&mut listing)?;
        let mut committed: Vec<(RelPath, Option<Version>)> =
            listing.files.into_iter().map(|(path, version)| (path, Some(version))).collect();
        committed.sort_by(|a, b| a.0.cmp(&b.0));

        // Where case is ignored, the disk and the commit may spell one file differently.
        let mut folded = HashMap::new();
        if self.ignores_case {
            let paths = committed.iter().map(|(path, _)| path.to_ascii_lowercase());
            folded = paths.zip(0..).collect();
        }

        let mut changes = Vec::new();
        self.pack.walk(
            self.pack.root(snapshot)?,
            &RelPath::default(),
            &mut |path, entry, version| {
                let position = committed.binary_search_by(|(own, _)| own.cmp(&path)).ok();
                let position = position.or_else(|| folded.get(&path.to_ascii_lowercase()).copied());
                let before = position.and_then(|position| committed[position].1.take());
                // No commit would have held these, so their absence from one says nothing.
                let is_local = before.is_none()
                    && (entry.flags & Entry::ALWAYS_IGNORED == Entry::ALWAYS_IGNORED
                        || unknown.iter().any(|dir| path.is_within(dir)));
                if before != Some(version) && !is_local {
                    changes.push(Change { path, before, after: Some(version) });
                }
            },
        )?;
        let missing = committed.into_iter().filter(|(_, before)| before.is_some());
        let missing = missing.map(|(path, before)| Change { path, before, after: None });
        changes.extend(missing);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.drop_outside_sparse_checkout(&mut changes)?;
        Ok(self.without_false_changes(changes))
    }

    /// Among files that were created, those that come from checking out a submodule of `commit`,
    /// each as that commit has it.
    pub fn created_by_submodules(
        &self,
        commit: &str,
        changes: &[Change],
    ) -> Result<Vec<(RelPath, Version)>> {
        let created: HashSet<&RelPath> = changes
            .iter()
            .filter(|change| change.before.is_none())
            .map(|change| &change.path)
            .collect();
        let Some(repo) = self
            .repo
            .as_ref()
            .filter(|repo| !created.is_empty() && repo.top.join(".gitmodules").exists())
        else {
            return Ok(Vec::new());
        };
        if self
            .by_repository(created.iter().copied())
            .iter()
            .all(|(inner, _)| inner.top == repo.top)
        {
            return Ok(Vec::new());
        }
        let mut listing = TreeListing { files: Vec::new(), ..repo.tree_of(commit)? };
        self.add_submodules(&mut listing)?;
        Ok(listing.files.into_iter().filter(|(path, _)| created.contains(path)).collect())
    }

    /// Adds the files of checked-out submodules, and gives those whose commit is not there.
    fn add_submodules(&self, listing: &mut TreeListing) -> Result<Vec<RelPath>> {
        let mut unknown = Vec::new();
        while let Some((dir, commit)) = listing.submodules.pop() {
            let Some(repo) = Repo::at(&dir.under(&self.root)) else {
                unknown.push(dir);
                continue;
            };
            if repo.ask(&["cat-file", "-e", &commit])?.is_none() {
                unknown.push(dir);
                continue;
            }
            let inner = repo.tree_of(&commit)?;
            listing
                .files
                .extend(inner.files.into_iter().map(|(path, file)| (dir.join(&path), file)));
            let nested = inner.submodules.into_iter();
            listing.submodules.extend(nested.map(|(path, commit)| (dir.join(&path), commit)));
        }
        Ok(unknown)
    }

    fn drop_outside_sparse_checkout(&self, changes: &mut Vec<Change>) -> Result<()> {
        if let Some(repo) = &self.repo
            && repo.git_dir.join("info/sparse-checkout").exists()
            && repo.setting("core.sparseCheckout")? == Some(true)
        {
            let listed = repo.run(["ls-files", "-z", "-t"])?;
            let skipped: HashSet<&[u8]> = listed
                .split(|byte| *byte == 0)
                .filter_map(|line| line.strip_prefix(b"S "))
                .collect();
            changes.retain(|change| change.after.is_some() || !skipped.contains(&change.path[..]));
        }
        Ok(())
    }
}
