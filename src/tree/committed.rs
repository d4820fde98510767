//! How a snapshot differs from a commit, and changes that only git's filters make.

use std::collections::HashSet;

use super::git::{Repo, TreeListing};
use super::record::Entry;
use super::{Change, RelPath, Snapshot, Tree, Version};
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
        let unknown = self.add_submodules(&mut listing);
        let mut committed: Vec<(RelPath, Option<Version>)> =
            listing.files.into_iter().map(|(path, version)| (path, Some(version))).collect();
        committed.sort_by(|a, b| a.0.cmp(&b.0));

        let mut changes = Vec::new();
        self.pack.walk(
            self.pack.root(snapshot)?,
            &RelPath::default(),
            &mut |path, entry, version| {
                let position = committed.binary_search_by(|(own, _)| own.cmp(&path));
                let before = position.ok().and_then(|position| committed[position].1.take());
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
        self.drop_what_git_does_not_check_out(&mut changes)?;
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
        self.add_submodules(&mut listing);
        Ok(listing.files.into_iter().filter(|(path, _)| created.contains(path)).collect())
    }

    /// Adds the files of checked-out submodules, and gives those whose commit is not there.
    fn add_submodules(&self, listing: &mut TreeListing) -> Vec<RelPath> {
        let mut unknown = Vec::new();
        while let Some((dir, commit)) = listing.submodules.pop() {
            match Repo::at(&dir.under(&self.root)).and_then(|repo| repo.tree_of(&commit).ok()) {
                Some(inner) => {
                    listing.files.extend(
                        inner.files.into_iter().map(|(path, file)| (dir.join(&path), file)),
                    );
                    let nested = inner.submodules.into_iter();
                    listing
                        .submodules
                        .extend(nested.map(|(path, commit)| (dir.join(&path), commit)));
                }
                None => unknown.push(dir),
            }
        }
        unknown
    }

    /// Files outside a sparse checkout, and modes on a file system that has none.
    fn drop_what_git_does_not_check_out(&self, changes: &mut Vec<Change>) -> Result<()> {
        let Some(repo) = &self.repo else {
            return Ok(());
        };
        if repo.git_dir.join("info/sparse-checkout").exists() {
            let listed = repo.run(["ls-files", "-z", "-t"])?;
            let skipped: HashSet<&[u8]> = listed
                .split(|byte| *byte == 0)
                .filter_map(|line| line.strip_prefix(b"S "))
                .collect();
            changes.retain(|change| change.after.is_some() || !skipped.contains(&change.path[..]));
        }
        let is_mode_only =
            |change: &Change| change.before.zip(change.after).is_some_and(|(a, b)| a.id == b.id);
        if changes.iter().any(is_mode_only)
            && repo.ask(&["config", "--bool", "core.fileMode"])?.as_deref() == Some("false")
        {
            changes.retain(|change| !is_mode_only(change));
        }
        Ok(())
    }

    /// Drops the changes in which nothing changed. Under a filter such as `eol=crlf`, git's id
    /// for a file is not the hash of its bytes, so a mere `touch` looks like an edit.
    pub fn without_false_changes(&self, mut changes: Vec<Change>) -> Vec<Change> {
        changes.retain(|change| change.before != change.after);
        let is_suspect = |change: &&Change| {
            change.before.zip(change.after).is_some_and(|(before, after)| {
                before.from_git
                    && before.kind == after.kind
                    && after.kind.is_regular()
                    && before.may_have_size_of(&after)
            })
        };
        let suspects: Vec<&Change> = changes.iter().filter(is_suspect).collect();
        let mut untouched = HashSet::new();
        for (repo, group) in self.by_repository(suspects.iter().map(|change| &change.path)) {
            let paths: Vec<&RelPath> = group.iter().map(|(_, inner)| inner).collect();
            // If git cannot say, they stay changes, which costs a run and hides nothing.
            let ids = repo.ids_after_filters(&paths).unwrap_or_default();
            for ((position, _), id) in group.iter().zip(ids) {
                if suspects[*position].before.map(|before| before.id) == id {
                    untouched.insert(suspects[*position].path.clone());
                }
            }
        }
        changes.retain(|change| !untouched.contains(&change.path));
        changes
    }
}
