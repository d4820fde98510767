//! Lets an accepted failure follow its file to a new name.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use bstr::ByteSlice;

use crate::check::Finding;
use crate::check::differences::differences;
use crate::check::reader::split_id;
use crate::check::scope::joined;
use crate::policy::{Accepted, Check};
use crate::text;
use crate::tree::git::Repo;

/// How many renames in a row are followed.
const MAX_RENAMES: usize = 10;

/// `accepted`, with each entry whose file has been renamed under the id that `found` has for it.
/// Where git cannot tell that it was a rename, the failure stays new.
pub fn accepted_after_renames<'a>(
    accepted: &'a Accepted,
    check: &Check,
    root: &Path,
    found: &[Finding],
) -> Cow<'a, Accepted> {
    let occurring: HashSet<&str> = found.iter().map(|finding| finding.id.as_str()).collect();
    let mut unused: HashMap<&str, Vec<&str>> = HashMap::new();
    for id in accepted.ids(&check.name).filter(|id| !occurring.contains(id)) {
        unused.entry(split_id(id).1).or_default().push(id);
    }
    let dir = check.command().map_or("", |run| &run.dir);
    let mut history = History { root, dir, answers: HashMap::new() };
    let mut renamed = Cow::Borrowed(accepted);
    for finding in found.iter().filter(|it| accepted.count(&check.name, &it.id) == 0) {
        let (new, rest) = split_id(&finding.id);
        let Some(candidates) = unused.get_mut(rest) else {
            continue;
        };
        if let Some(index) = candidates.iter().position(|id| history.became(split_id(id).0, new)) {
            let id = candidates.swap_remove(index);
            renamed.to_mut().insert(&check.name, &finding.id, accepted.count(&check.name, id));
            renamed.to_mut().remove(&check.name, id);
        }
    }
    renamed
}

struct History<'a> {
    root: &'a Path,
    dir: &'a str,
    /// For each file that is gone: its name in HEAD, and its content there.
    answers: HashMap<String, Option<(String, String)>>,
}

impl History<'_> {
    /// Both names are relative to the check's directory.
    fn became(&mut self, old: &str, new: &str) -> bool {
        let (Some(old), Some(new)) = (joined(self.dir, old), joined(self.dir, new)) else {
            return false;
        };
        if self.root.join(&old).exists() || !self.root.join(&new).is_file() {
            return false;
        }
        let Some(repo) = Repo::containing(self.root) else {
            return false;
        };
        let known = self.answers.entry(old.clone()).or_insert_with(|| in_head(&repo, old));
        let Some((name, content)) = known else {
            return false;
        };
        if *name == new {
            return true;
        }
        // The rename has not been committed. As for git, half of the file must be the same.
        let is_similar = |now: Vec<u8>| is_half_the_same(content, &text::decode(&now));
        !self.root.join(&*name).exists()
            && std::fs::read(self.root.join(&new)).is_ok_and(is_similar)
            && committed(&repo, &new).is_none()
    }
}

fn is_half_the_same(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let changed = differences(&old, &new, 0).into_iter().map(|(from, to)| from.len() + to.len());
    changed.sum::<usize>() * 2 <= old.len() + new.len()
}

fn committed(repo: &Repo, path: &str) -> Option<String> {
    let content = repo.run(["cat-file", "blob", &format!("HEAD:./{path}")]).ok()?;
    Some(text::decode(&content).into_owned())
}

/// Follows a file through the commits that renamed it.
fn in_head(repo: &Repo, mut path: String) -> Option<(String, String)> {
    for _ in 0..MAX_RENAMES {
        if let Some(content) = committed(repo, &path) {
            return Some((path, content));
        }
        let deleting = ["log", "-1", "--format=%H", "--no-renames", "--diff-filter=D", "--", &path];
        let commit = repo.run(deleting).ok()?.trim().to_str_lossy().into_owned();
        let options = ["diff-tree", "-r", "-M", "-z", "--relative", "--no-commit-id"];
        let renames = ["--name-status", "--diff-filter=R", &commit];
        let listed = repo.run(options.into_iter().chain(renames)).ok()?;
        let fields: Vec<&[u8]> = listed.split_str("\0").collect();
        let rename =
            fields.as_chunks::<3>().0.iter().find(|rename| rename[1] == path.as_bytes())?;
        path = rename[2].to_str_lossy().into_owned();
    }
    None
}
