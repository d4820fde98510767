//! Where a sweep is: a directory, with the ignore rules and the index that hold inside it.

use std::sync::OnceLock;

use bstr::ByteSlice;

use crate::tree::disk::Stat;
use crate::tree::git::{Below, Index, Repo};
use crate::tree::ignore::Rules;
use crate::tree::path::RelPath;
use crate::tree::record::Entry;

/// A repository whose index is read only if the sweep needs it.
pub struct Tracker {
    pub(super) repo: Repo,
    /// The project path at which it takes over.
    mount: RelPath,
    ignores_case: bool,
    pub(super) index_stat: Option<Stat>,
    /// `None` if neither we nor git can read it.
    index: OnceLock<Option<Index>>,
}

impl Tracker {
    pub fn new(repo: Repo, mount: RelPath, ignores_case: bool) -> Self {
        let index_stat = Stat::of(&repo.git_dir.join("index"));
        Self { repo, mount, ignores_case, index_stat, index: OnceLock::new() }
    }

    fn below(&self, dir: &RelPath) -> Option<Below<'_>> {
        let index = self.index.get_or_init(|| Index::load(&self.repo, self.ignores_case).ok());
        let index = index.as_ref()?;
        Some(match dir.below(&self.mount).filter(|inner| !inner.is_empty()) {
            Some(inner) => index.below(&self.repo.prefix.join(inner)),
            None => index.below(&self.repo.prefix),
        })
    }
}

pub struct Place<'a> {
    pub(super) path: &'a RelPath,
    pub(super) rules: Option<&'a Rules<'a>>,
    pub(super) tracker: Option<&'a Tracker>,
    /// `Entry::IGNORED` and `Entry::IGNORED_BEFORE`.
    pub(super) ignored: u8,
    /// The last sweep could not see into it.
    pub(super) is_revealed: bool,
    pub(super) tracked: OnceLock<Option<Below<'a>>>,
}

impl<'a> Place<'a> {
    pub fn root(path: &'a RelPath, rules: Option<&'a Rules>, tracker: Option<&'a Tracker>) -> Self {
        Self { path, rules, tracker, ignored: 0, is_revealed: false, tracked: OnceLock::new() }
    }

    /// `None` outside git, or if the index cannot be read.
    pub(super) fn tracked(&self) -> Option<Below<'a>> {
        *self.tracked.get_or_init(|| self.tracker?.below(self.path))
    }

    pub(super) fn has_unreadable_index(&self) -> bool {
        self.tracker.is_some() && self.tracked().is_none()
    }

    /// Inside an ignored directory, entered only for what is tracked or watched.
    pub(super) fn is_ignored(&self) -> bool {
        self.ignored == Entry::ALWAYS_IGNORED
    }

    /// The outermost folder around this one in which git tracks nothing, or else this one.
    pub(super) fn untracked_folder(&self) -> RelPath {
        let is_untracked = |folder: &RelPath| {
            let tracker = self.tracker.filter(|tracker| folder.is_within(&tracker.mount));
            tracker.and_then(|tracker| tracker.below(folder)).is_some_and(|files| files.is_empty())
        };
        let mut above = self.path.find_iter("/").map(|end| RelPath::new(&self.path[..end]));
        above.find(is_untracked).unwrap_or_else(|| self.path.clone())
    }
}
