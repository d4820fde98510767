//! Which repository holds a path: the project's own, a submodule, or one that lies inside it.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::git::{Index, Repo};
use super::pack::Snapshot;
use super::path::RelPath;
use super::record::Header;
use super::version::{Change, Id};
use super::work_tree::Tree;
use crate::error::Result;

/// Positions in the caller's list, each with its path inside the repository.
pub type Group = Vec<(usize, RelPath)>;

impl Tree {
    /// Sorts paths by the innermost repository that holds them.
    pub(super) fn by_repository<'a>(
        &self,
        paths: impl Iterator<Item = &'a RelPath>,
    ) -> Vec<(Repo, Group)> {
        let mut nested: BTreeMap<&[u8], Option<Repo>> = BTreeMap::new();
        let mut groups: BTreeMap<&[u8], Group> = BTreeMap::new();
        for (position, path) in paths.enumerate() {
            let mut dirs = path.rfind_iter("/").map(|end| &path[..end]);
            let mount = dirs.find(|dir| {
                nested
                    .entry(dir)
                    .or_insert_with(|| Repo::at(&RelPath::new(*dir).under(&self.root)))
                    .is_some()
            });
            let mount = mount.unwrap_or_default();
            groups
                .entry(mount)
                .or_default()
                .push((position, RelPath::new(path.below(mount).unwrap_or(path))));
        }
        nested.insert(b"", self.repo.clone());
        groups
            .into_iter()
            .filter_map(|(mount, group)| Some((nested.remove(mount)??, group)))
            .collect()
    }

    /// The paths that git's index lists.
    pub fn tracked_among(&self, paths: &[RelPath]) -> Result<BTreeSet<RelPath>> {
        let ids = self.ids_in_index(&paths.iter().collect::<Vec<_>>())?;
        Ok(paths
            .iter()
            .zip(ids)
            .filter(|(_, id)| id.is_some())
            .map(|(path, _)| path.clone())
            .collect())
    }

    /// For each path, `None` if it is untracked, and `Id::NONE` if we cannot read its id.
    pub(super) fn ids_in_index(&self, paths: &[&RelPath]) -> Result<Vec<Option<Id>>> {
        let mut ids = vec![None; paths.len()];
        for (repo, group) in self.by_repository(paths.iter().copied()) {
            let wanted: Vec<&[u8]> = group.iter().map(|(_, path)| &path[..]).collect();
            let index = Index::load_for(&repo, self.ignores_case, &wanted)?;
            let files = index.below(&repo.prefix);
            for (position, path) in group {
                ids[position] = files.file(&path).map(|tracked| tracked.id);
            }
        }
        Ok(ids)
    }

    /// The changed paths inside a repository that was cloned into the tree after `before`.
    pub fn in_cloned_repositories(
        &self,
        before: Snapshot,
        now: Snapshot,
        changes: &[Change],
    ) -> Result<BTreeSet<RelPath>> {
        let mut is_clone: BTreeMap<&[u8], bool> = BTreeMap::new();
        let mut inside = BTreeSet::new();
        for change in changes.iter().filter(|change| change.before.is_none()) {
            for dir in change.path.find_iter("/").map(|end| &change.path[..end]) {
                if !is_clone.contains_key(dir) {
                    is_clone.insert(dir, self.is_new_clone(dir, before, now)?);
                }
                if is_clone[dir] {
                    inside.insert(change.path.clone());
                    break;
                }
            }
        }
        Ok(inside)
    }

    /// `git init` makes no clone, and neither does a submodule, or a folder that held files.
    fn is_new_clone(&self, dir: &[u8], before: Snapshot, now: Snapshot) -> Result<bool> {
        let record = self.pack.directory(self.pack.entry(now, dir)?)?;
        if record.is_none_or(|record| record.header.flags & Header::IS_REPOSITORY == 0)
            || self.pack.entry(before, dir)?.is_some_and(|entry| entry.size() > 0)
        {
            return Ok(false);
        }
        match Repo::at(&RelPath::new(dir).under(&self.root)) {
            Some(repo) => Ok(!repo.run(["remote"])?.is_empty()
                && repo.run(["rev-parse", "--show-superproject-working-tree"])?.is_empty()),
            None => Ok(false),
        }
    }
}
