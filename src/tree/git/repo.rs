//! Finding a repository without starting git, and starting git when we must.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::tree::path::RelPath;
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

    /// Runs in the project's root. It takes no lock and asks no question. In a partial clone git
    /// fetches the objects that it lacks, as it does for any other command.
    pub(super) fn command<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> duct::Expression {
        self.in_project(git(arguments))
    }

    /// The same, with another index file than the repository's.
    pub(super) fn command_with_index(&self, arguments: &[&str], index: &Path) -> duct::Expression {
        self.in_project(git(arguments).env("GIT_INDEX_FILE", index))
    }

    fn in_project(&self, git: duct::Expression) -> duct::Expression {
        let git = git.dir(self.prefix.under(&self.top)).env("GIT_TERMINAL_PROMPT", "0").unchecked();
        process::GIT_LOCATION_VARIABLES.iter().fold(git, |git, name| git.env_remove(name))
    }

    pub fn run<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Result<Vec<u8>> {
        output_of(&self.command(arguments).stdin_null())
    }

    pub(super) fn run_with_input(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>> {
        output_of(&self.command(arguments).stdin_bytes(input))
    }

    /// One trimmed line, or `None` if git says no, which it does by exiting 1.
    pub fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = captured(&self.command(arguments).stdin_null())?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout.trim().to_str_lossy().into_owned())),
            Some(1) => Ok(None),
            _ => Err(complaint(&output.stderr)),
        }
    }

    /// A setting that is on or off; `None` if it is not set.
    pub fn setting(&self, name: &str) -> Result<Option<bool>> {
        Ok(self.ask(&["config", "--bool", name])?.map(|value| value == "true"))
    }

    /// What `git status` lists, with its two letters.
    pub fn status(&self) -> Result<Vec<(RelPath, String)>> {
        let status = ["status", "--porcelain", "-z", "-uall", "--no-renames"];
        let listed = self.run(status.iter().chain(&["--ignore-submodules=none", "--", "."]))?;
        let entry = |line: &[u8]| {
            let (letters, path) = line.split_at_checked(3)?;
            let path = self.to_project(path.trim_suffix(b"/"))?;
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

fn git<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> duct::Expression {
    let arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
    let options = ["--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"];
    duct::cmd("git", options.map(OsString::from).into_iter().chain(arguments))
}

pub(super) fn not_started(error: &std::io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).fix("install git, and put it on the PATH.")
}

fn captured(git: &duct::Expression) -> Result<std::process::Output> {
    git.stdout_capture().stderr_capture().run().map_err(|error| not_started(&error))
}

pub(super) fn complaint(stderr: &[u8]) -> Error {
    let complaint = text::printable(&stderr.trim().to_str_lossy().replace('\n', " "));
    Error::new(format!("git failed: {}", text::clip(&complaint, 400)))
}

pub(super) fn output_of(git: &duct::Expression) -> Result<Vec<u8>> {
    let output = captured(git)?;
    if output.status.success() { Ok(output.stdout) } else { Err(complaint(&output.stderr)) }
}

/// Input for git, one item a line.
pub(super) fn joined_lines<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
    items.into_iter().flat_map(|item| (item.to_string() + "\n").into_bytes()).collect()
}

pub(super) fn split_lines(printed: &[u8]) -> impl Iterator<Item = String> {
    printed.lines().map(|line| line.to_str_lossy().into_owned())
}
