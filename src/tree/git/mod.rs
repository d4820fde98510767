//! Finding a repository without starting git, and starting git when we must.

pub mod authorship;
mod head;
pub mod index;
mod objects;
mod reflog;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

pub use head::Head;
pub use objects::TreeListing;

use super::RelPath;
use crate::error::{Error, Result};
use crate::{process, text};

#[derive(Clone, Debug)]
pub struct Repo {
    /// The work tree's top.
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// Shared by all worktrees.
    pub common_dir: PathBuf,
    /// From the top to the directory in which it was found.
    pub prefix: RelPath,
}

/// The directory that a one-line file such as `.git` or `commondir` points to.
fn pointed_to(file: &Path, label: &str) -> Option<PathBuf> {
    let bytes = std::fs::read(file).ok()?;
    let target = bytes.strip_prefix(label.as_bytes())?.trim().to_path().ok()?;
    dunce::canonicalize(file.parent()?.join(target)).ok()
}

impl Repo {
    pub fn containing(dir: &Path) -> Option<Self> {
        let repo = dir.ancestors().find_map(Self::at)?;
        Some(Self { prefix: RelPath::from_path(dir.strip_prefix(&repo.top).ok()?), ..repo })
    }

    pub fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let metadata = dot_git.metadata().ok()?;
        let (git_dir, common_dir) = if metadata.is_file() {
            let git_dir = pointed_to(&dot_git, "gitdir:")?;
            let common_dir = pointed_to(&git_dir.join("commondir"), "");
            (git_dir.clone(), common_dir.unwrap_or(git_dir))
        } else {
            (dot_git.clone(), dot_git)
        };
        let prefix = RelPath::default();
        git_dir.join("HEAD").exists().then(|| Self { top: top.into(), git_dir, common_dir, prefix })
    }

    pub fn is_other_worktree_of(&self, other: &Self) -> bool {
        self.common_dir == other.common_dir && self.git_dir != other.git_dir
    }

    /// A path that git printed, as the project names it; `None` if it lies outside.
    pub fn to_project(&self, path: &[u8]) -> Option<RelPath> {
        RelPath::new(path).below(&self.prefix).map(RelPath::new)
    }

    /// Runs in the project's root. It takes no lock and fetches nothing.
    fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> duct::Expression {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
        let options = ["--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"];
        let git = duct::cmd("git", options.map(OsString::from).into_iter().chain(arguments))
            .dir(self.prefix.under(&self.top))
            .env("GIT_NO_LAZY_FETCH", "1")
            .unchecked();
        process::GIT_LOCATION_VARIABLES.iter().fold(git, |git, name| git.env_remove(name))
    }

    pub fn run<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
        output_of(&self.command(arguments).stdin_null())?
    }

    /// One trimmed line, or `None` if git says no. It is an error only if git cannot be started.
    pub fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let answer = output_of(&self.command(arguments).stdin_null())?.ok();
        Ok(answer.map(|bytes| bytes.trim().to_str_lossy().into_owned()))
    }

    /// What `git status` lists, with its two letters.
    pub fn status(&self) -> Result<Vec<(RelPath, String)>> {
        let listed =
            self.run(["status", "--porcelain", "-z", "-uall", "--no-renames", "--", "."])?;
        let entry = |line: &[u8]| {
            let (letters, path) = line.split_at_checked(3)?;
            let path = self.to_project(path.strip_suffix(b"/").unwrap_or(path))?;
            Some((path, letters.trim().to_str_lossy().into_owned()))
        };
        Ok(listed.split_str("\0").filter_map(entry).collect())
    }

    /// Where this branch left `reference`.
    pub fn merge_base(&self, reference: &str) -> Result<String> {
        let commit = format!("{reference}^{{commit}}");
        let commit = self.ask(&["rev-parse", "--verify", "-q", "--end-of-options", &commit])?;
        if let Some(commit) = &commit
            && let Some(base) = self.ask(&["merge-base", commit, "HEAD"])?
        {
            return Ok(base);
        }
        self.run(["rev-parse", "--git-dir"])?;
        let shown = text::printable(reference);
        let error = Error::new(match commit {
            Some(_) => format!("`{shown}` and HEAD have no common commit in this clone"),
            None => format!("there is no commit `{shown}` in this clone"),
        });
        Err(error.fix(if self.common_dir.join("shallow").exists() {
            "this clone is shallow: run `git fetch --unshallow`, or on GitHub give actions/checkout `fetch-depth: 0`."
        } else {
            "name a branch that has been fetched, such as origin/main."
        }))
    }
}

fn not_started(error: &std::io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).fix("install git, and put it on the PATH.")
}

/// The outer error is a failure to start; the inner one is git's own complaint.
fn output_of(git: &duct::Expression) -> Result<Result<Vec<u8>>> {
    let output =
        git.stdout_capture().stderr_capture().run().map_err(|error| not_started(&error))?;
    if output.status.success() {
        return Ok(Ok(output.stdout));
    }
    let complaint = text::printable(&output.stderr.trim().to_str_lossy().replace('\n', " "));
    Ok(Err(Error::new(format!("git failed: {}", text::clip(&complaint, 400)))))
}
