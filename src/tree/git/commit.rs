//! Commits and their edits, read from git's raw listings.

use bstr::ByteSlice;

use super::repo::Repo;
use crate::error::Result;
use crate::tree::path::RelPath;
use crate::tree::version::Version;

/// No walk of the history reads more commits than this.
pub const MAX_COMMITS: usize = 2000;
const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--no-renames"];
const SUBMODULE: &[u8] = b"160000";

pub struct Edit {
    pub path: RelPath,
    pub old: Option<Version>,
    pub new: Option<Version>,
    pub is_submodule: bool,
}

#[derive(Default)]
pub struct Commit {
    pub id: String,
    pub is_merge: bool,
    /// The date, then the author and subject. A rebase or cherry-pick keeps these.
    pub authored: (u64, String),
    /// An email address.
    pub committer: String,
    pub edits: Vec<Edit>,
}

pub fn at_most_max_commits() -> String {
    format!("--max-count={MAX_COMMITS}")
}

impl Repo {
    /// The paths that differ between two commits.
    pub fn paths_between(&self, old: Option<&str>, new: &str) -> Result<Vec<RelPath>> {
        Ok(self.net_edits(old, new)?.into_iter().map(|edit| edit.path).collect())
    }

    /// With their edits. `input` is for `--stdin`.
    pub(super) fn log(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<Commit>> {
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--no-relative",
            "--format=%x01%H %at %P%x02%ce%x02%ae %s",
        ];
        let arguments =
            [&log[..], &RAW, &["--root", "--ignore-missing"], arguments, &["--"]].concat();
        Ok(self.parse(&self.run_with_input(&arguments, input)?).split_off(1))
    }

    pub(super) fn net_edits(&self, old: Option<&str>, new: &str) -> Result<Vec<Edit>> {
        let empty_tree = match old {
            Some(_) => None,
            None => self.ask(&["hash-object", "-t", "tree", "--stdin"])?,
        };
        self.diff(&[old.or(empty_tree.as_deref()).unwrap_or(new), new])
    }

    pub(super) fn diff(&self, arguments: &[&str]) -> Result<Vec<Edit>> {
        let printed =
            self.run([&["diff", "--no-relative"], &RAW[..], arguments, &["--"]].concat())?;
        Ok(self.parse(&printed).swap_remove(0).edits)
    }

    /// Edits that precede any commit's header go to a first, nameless commit.
    fn parse(&self, printed: &[u8]) -> Vec<Commit> {
        let mut commits = Vec::new();
        let mut current = Commit::default();
        let mut tokens = printed.split_str("\0");
        while let Some(token) = tokens.next() {
            let token = token.trim_start();
            if let Some(header) = token.strip_prefix(b"\x01") {
                let header = header.to_str_lossy();
                let (ids, people) = header.split_once('\x02').unwrap_or_default();
                let (committer, author) = people.split_once('\x02').unwrap_or_default();
                let mut fields = ids.split_whitespace();
                let id = fields.next().unwrap_or_default().to_owned();
                let time = fields.next().and_then(|time| time.parse().ok()).unwrap_or(0);
                let authored = (time, author.to_owned());
                let next = Commit {
                    id,
                    is_merge: fields.count() > 1,
                    authored,
                    committer: committer.to_owned(),
                    edits: Vec::new(),
                };
                commits.push(std::mem::replace(&mut current, next));
            } else if token.starts_with(b":") {
                let path = tokens.next().and_then(|path| self.to_project(path));
                current.edits.extend(path.and_then(|path| parse_edit(token, path)));
            }
        }
        commits.push(current);
        commits
    }
}

/// ":100644 100644 OLD NEW M", with a further colon, mode and id for each further parent.
fn parse_edit(line: &[u8], path: RelPath) -> Option<Edit> {
    let parents = line.iter().take_while(|byte| **byte == b':').count();
    let fields: Vec<&[u8]> = line[parents..].split_str(" ").collect();
    let (modes, ids) = fields.split_at_checked(parents + 1)?;
    Some(Edit {
        path,
        old: Version::in_commit(modes[0], ids.first()?),
        new: Version::in_commit(modes[parents], ids.get(parents)?),
        is_submodule: modes.contains(&SUBMODULE),
    })
}
