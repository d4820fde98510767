//! A record of where every worktree and branch stood, and a quick test that none has moved.
//!
//! Git's files are only stamped here, never interpreted: any difference sends us to git.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::repo::{Repo, split_lines};
use crate::error::Result;
use crate::tree::disk::Stat;
use crate::{store, text};

const MAIN_HEAD: &str = "main-worktree/HEAD";
const MAX_RECENT_TIPS: usize = 64;
/// What a commit, or a move of HEAD, changes in a worktree's git directory.
const MOVING_FILES: [&str; 8] = [
    "HEAD",
    "logs/HEAD",
    "COMMIT_EDITMSG",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REBASE_HEAD",
    "rebase-merge",
    "rebase-apply",
];

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Mark {
    /// In seconds.
    pub taken_at: u64,
    /// A stamp of the local branches.
    pub branches: String,
    /// Commits that were there already, although their dates do not show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recent_tips: Vec<String>,
    /// By the name that git gives each one's HEAD.
    pub worktrees: BTreeMap<String, Worktree>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(from = "Row", into = "Row")]
pub struct Worktree {
    /// Tells it from an earlier worktree of the same name.
    pub birth: u64,
    pub stamp: String,
    pub last_commit: u64,
    pub last_fetch: u64,
    pub reflog_place: Option<String>,
}

/// The state holds several marks, each with every worktree, so it stores no field names.
type Row = (u64, String, u64, u64, Option<String>);

impl From<Row> for Worktree {
    fn from((birth, stamp, last_commit, last_fetch, reflog_place): Row) -> Self {
        Self { birth, stamp, last_commit, last_fetch, reflog_place }
    }
}

impl From<Worktree> for Row {
    fn from(own: Worktree) -> Self {
        (own.birth, own.stamp, own.last_commit, own.last_fetch, own.reflog_place)
    }
}

fn stamp_of(path: &Path) -> u64 {
    Stat::of(path).map_or(0, |stat| stat.stamp())
}

/// A small file is read, since two writes in one clock tick can leave the same stamp.
fn content_of(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_default()
}

/// A reference is replaced by a rename, which changes its folder.
fn stamp_folders(dir: &Path, stamps: &mut Vec<Vec<u8>>) {
    stamps.push(stamp_of(dir).to_le_bytes().into());
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            stamp_folders(&entry.path(), stamps);
        }
    }
}

impl Worktree {
    fn stamped(git_dir: &Path, common_dir: &Path) -> Self {
        let head = content_of(&git_dir.join("HEAD"));
        let branch = head.strip_prefix(b"ref:").map(|name| name.trim().to_path_lossy());
        let tip = branch.map(|name| content_of(&common_dir.join(name))).unwrap_or_default();
        let tables = content_of(&git_dir.join("reftable/tables.list"));
        let stamps = MOVING_FILES.map(|name| stamp_of(&git_dir.join(name)).to_le_bytes().into());
        Self {
            birth: stamp_of(&git_dir.join("commondir")),
            stamp: text::digest([head, tip, tables].into_iter().chain(stamps)),
            last_commit: stamp_of(&git_dir.join("COMMIT_EDITMSG")),
            last_fetch: stamp_of(&git_dir.join("FETCH_HEAD")),
            reflog_place: None,
        }
    }
}

impl Mark {
    /// Starts no process. It lacks what only git can say, until it is completed.
    pub fn stamped(repo: &Repo) -> Self {
        let common = &repo.common_dir;
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let git_dirs: Vec<PathBuf> = linked.map(|entry| entry.path()).collect();
        let worktrees = git_dirs
            .iter()
            .chain([common])
            .map(|git_dir| (head_name(git_dir, common), Worktree::stamped(git_dir, common)));
        let mut branches = vec![
            content_of(&common.join("reftable/tables.list")),
            stamp_of(&common.join("packed-refs")).to_le_bytes().into(),
        ];
        stamp_folders(&common.join("refs/heads"), &mut branches);
        Self {
            taken_at: store::now(),
            branches: text::digest(branches),
            recent_tips: Vec::new(),
            worktrees: worktrees.collect(),
        }
    }

    pub fn is_unmoved_since(&self, earlier: &Self) -> bool {
        self.branches == earlier.branches
            && self.worktrees.len() == earlier.worktrees.len()
            && self.worktrees.iter().all(|(name, now)| earlier.unmoved(name, now).is_some())
    }

    /// This mark's record of a worktree that has not moved since.
    pub fn unmoved(&self, name: &str, now: &Worktree) -> Option<&Worktree> {
        self.worktrees.get(name).filter(|then| then.stamp == now.stamp)
    }

    /// Takes from `known` what still holds, and asks git for the rest.
    pub fn complete(&mut self, repo: &Repo, known: &Self) -> Result<()> {
        for (name, worktree) in &mut self.worktrees {
            worktree.reflog_place = match known.unmoved(name, worktree) {
                Some(then) => then.reflog_place.clone(),
                None => repo.reflog_place(name)?,
            };
        }
        if self.is_unmoved_since(known) {
            self.recent_tips.clone_from(&known.recent_tips);
            return Ok(());
        }
        let recent = format!("--max-age={}", self.taken_at);
        let list = ["rev-list", "--no-walk", "--ignore-missing", &recent, "--branches"];
        let heads = self.worktrees.keys().map(String::as_str);
        let tips = repo.run(list.into_iter().chain(heads).chain(["--"]))?;
        self.recent_tips = split_lines(&tips).take(MAX_RECENT_TIPS).collect();
        Ok(())
    }
}

/// The name by which git finds that worktree's HEAD from any other.
pub fn head_name(git_dir: &Path, common_dir: &Path) -> String {
    match git_dir.file_name().filter(|_| git_dir != common_dir) {
        Some(name) => format!("worktrees/{}/HEAD", name.to_string_lossy()),
        None => MAIN_HEAD.to_owned(),
    }
}
