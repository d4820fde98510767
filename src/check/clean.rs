//! `clean`: what the agent touched is committed.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::{CheckResult, Finding};
use crate::error::Result;
use crate::policy::Check;
use crate::text;
use crate::tree::git::Repo;
use crate::tree::{RelPath, Snapshot, Tree};

pub fn judge(
    check: &Check,
    tree: &Tree,
    repo: &Repo,
    now: Snapshot,
    touched: &[RelPath],
) -> Result<CheckResult> {
    let dirty: BTreeMap<RelPath, String> = repo.status()?.into_iter().collect();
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
    let inexcusable = Some("commit the files, or undo the changes".to_owned());
    Ok(CheckResult { files, inexcusable, ..CheckResult::of(check, &summary, findings) })
}
