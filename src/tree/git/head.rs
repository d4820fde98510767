//! Where HEAD is. Read from git's files, since starting git would double a prompt's time.

use std::fs;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Repo;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Head {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// `None` when detached.
    pub branch: Option<String>,
    /// What follows in HEAD's reflog happened later.
    pub reflog_bytes: u64,
    /// What a merge, rebase or cherry-pick that has stopped is bringing in.
    pub incoming: Option<Incoming>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Incoming {
    pub commit: String,
    /// With its history, and not that commit alone.
    pub is_merge: bool,
}

fn commit_id(text: &[u8]) -> Option<String> {
    let digits = text.trim();
    (digits.len() >= 40 && digits.iter().all(u8::is_ascii_hexdigit))
        .then(|| digits.to_str_lossy().into_owned())
}

impl Repo {
    pub fn head(&self) -> Head {
        let head = fs::read(self.git_dir.join("HEAD")).unwrap_or_default();
        let mut branch =
            head.strip_prefix(b"ref:").map(|name| name.trim().to_str_lossy().into_owned());
        let commit = match branch.as_deref() {
            None => commit_id(&head),
            // The placeholder of a repository that keeps its references in a reftable.
            Some("refs/heads/.invalid") => {
                branch = self.ask(&["symbolic-ref", "-q", "HEAD"]).ok().flatten();
                self.ask(&["rev-parse", "--verify", "-q", "HEAD"]).ok().flatten()
            }
            Some(name) => self.loose_or_packed(name),
        };
        let reflog_bytes = self.git_dir.join("logs/HEAD").metadata().map_or(0, |log| log.len());
        Head { commit, branch, reflog_bytes, incoming: self.incoming() }
    }

    fn loose_or_packed(&self, name: &str) -> Option<String> {
        if let Ok(loose) = fs::read(self.common_dir.join(name)) {
            return commit_id(&loose);
        }
        let packed = fs::read(self.common_dir.join("packed-refs")).ok()?;
        let end = packed.find(format!(" {name}\n"))?;
        commit_id(packed[..end].rsplit_str("\n").next()?)
    }

    fn incoming(&self) -> Option<Incoming> {
        ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"].into_iter().find_map(|name| {
            let commit = commit_id(fs::read(self.git_dir.join(name)).ok()?.lines().next()?)?;
            // Git can leave REBASE_HEAD behind when the rebase is over.
            let is_rebasing = || {
                ["rebase-merge", "rebase-apply"].iter().any(|dir| self.git_dir.join(dir).exists())
            };
            (name != "REBASE_HEAD" || is_rebasing())
                .then_some(Incoming { commit, is_merge: name == "MERGE_HEAD" })
        })
    }
}
