//! A finding on a file closes once the person has edited or committed that file.

use std::collections::HashSet;

use crate::check::Subject;
use crate::error::Result;
use crate::model::Ledger;
use crate::tree::{Change, RelPath, Snapshot, Tree};

/// `now` must be from between turns, when nobody but the person changes files.
pub fn close_findings(tree: &Tree, ledger: &mut Ledger, now: Snapshot) -> Result<()> {
    let mut edits = Vec::new();
    for (path, finding) in ledger.file_findings() {
        edits.push(Change {
            path: path.clone(),
            before: finding.after,
            after: tree.get(now, path)?,
        });
    }
    if edits.is_empty() {
        return Ok(());
    }
    let mut touched: HashSet<RelPath> =
        tree.without_false_changes(edits).into_iter().map(|edit| edit.path).collect();
    // If git cannot say what was committed, the findings stay open.
    touched.extend(committed_since(tree, ledger.head()).unwrap_or_default());
    ledger.close_files(&touched, &[Subject::Change, Subject::File]);
    Ok(())
}

/// The files that differ between `head` and the present HEAD.
pub fn committed_since(tree: &Tree, head: Option<&str>) -> Result<Vec<RelPath>> {
    match (&tree.repo, tree.head()?.commit) {
        (Some(repo), Some(present)) if head != Some(&present) => repo.paths_between(head, &present),
        _ => Ok(Vec::new()),
    }
}
