//! `clean`: what the agent touched is committed.

use std::collections::{BTreeMap, HashSet};

use bstr::ByteSlice;

use super::{CheckResult, Finding};
use crate::error::Result;
use crate::policy::Check;
use crate::text;
use crate::tree::git::Repo;
use crate::tree::{Change, RelPath, Snapshot, Tree};

pub fn evaluate(
    check: &Check,
    tree: &Tree,
    repo: &Repo,
    now: Snapshot,
    touched: &[RelPath],
) -> Result<CheckResult> {
    let mut dirty: BTreeMap<RelPath, String> = repo.status()?.into_iter().collect();
    if touched.iter().any(|path| !dirty.contains_key(path)) {
        for (path, letters) in unlisted_by_git(tree, repo, now)? {
            dirty.entry(path).or_insert_with(|| letters.to_owned());
        }
    }
    let mut findings = Vec::new();
    for path in touched {
        // Git lists a submodule, and not the files in it.
        let mut ends = path.find_iter("/").chain([path.len()]);
        if let Some(letters) = ends.find_map(|end| dirty.get(&RelPath::new(&path[..end]))) {
            let finding = Finding::new(path.to_string(), &format!("{letters} {path}"));
            findings.push(Finding {
                path: Some(path.clone()),
                after: tree.get(now, path)?,
                ..finding
            });
        }
    }
    let files = findings.iter().filter_map(|finding| finding.path.clone()).collect();
    let summary = format!("{} not committed", text::counted(findings.len(), "changed file"));
    let result = CheckResult::of(check, &summary, findings);
    Ok(CheckResult { files, ..result.inexcusable("commit the files, or undo the changes") })
}

/// `git status` can be told to overlook a file: with `--skip-worktree`, `--assume-unchanged` or a
/// private ignore rule. So our own snapshot is compared with HEAD as well.
fn unlisted_by_git(
    tree: &Tree,
    repo: &Repo,
    now: Snapshot,
) -> Result<Vec<(RelPath, &'static str)>> {
    let mut changes = tree.diff_from_commit(tree.head()?.commit.as_deref(), now)?;
    if changes.iter().any(|change| change.before.is_none()) {
        // A rule in a `.gitignore` is an honest way to leave a new file out.
        let listed =
            repo.run(["ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"])?;
        let untracked: HashSet<&[u8]> = listed.split_str("\0").collect();
        changes.retain(|change| change.before.is_some() || untracked.contains(&change.path[..]));
    }
    let letters = |change: &Change| match (change.before, change.after) {
        (None, _) => "??",
        (_, None) => "D",
        _ => "M",
    };
    Ok(changes.iter().map(|change| (change.path.clone(), letters(change))).collect())
}
