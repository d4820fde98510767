//! A command that has ended, with all that is known about the run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::check::scope::joined;
use crate::policy::{Check, Run};
use crate::process::{Ending, Environment, Finished};
use crate::text;
use crate::tree::RelPath;

pub struct Ran<'a> {
    pub check: &'a Check,
    pub run: &'a Run,
    pub root: &'a Path,
    pub env: &'a Environment,
    pub finished: &'a Finished,
    pub output: &'a str,
    /// The check's own timeout, unless the stop's deadline came first.
    pub limit: Option<Duration>,
}

pub fn ending(ending: &Ending, limit: Option<Duration>) -> String {
    match (ending, limit) {
        (Ending::Exited(code), _) => format!("exited {code}"),
        (Ending::Killed | Ending::Interrupted, _) => "was killed by a signal".to_owned(),
        (Ending::TimedOut, Some(limit)) => format!("timed out after {}", text::duration(limit)),
        (Ending::TimedOut, None) => "timed out at the deadline".to_owned(),
        (Ending::NotStarted(why), _) => format!("did not start: {why}"),
    }
}

impl Ran<'_> {
    /// "`npm test` exited 1"
    pub(super) fn summary(&self) -> String {
        let command = text::squeeze(&self.run.command.to_string());
        let ending = ending(&self.finished.ending, self.limit);
        format!("`{}` {ending}", text::clip(&command, 120))
    }

    /// With `{files}`, each run covers other tests, so no run says anything about the next.
    pub(super) fn runs_whole_suite(&self) -> bool {
        !self.run.command.takes_files()
    }

    pub(super) fn dir(&self) -> PathBuf {
        self.root.join(&self.run.dir).components().collect()
    }

    /// A path that the command printed, from the project's root. `None` if it lies outside.
    pub(super) fn in_project(&self, printed: &str) -> Option<RelPath> {
        match Path::new(printed).strip_prefix(self.root) {
            Ok(below) => joined("", &below.to_string_lossy()).map(RelPath::new),
            Err(_) => {
                let own = RelPath::new(joined(&self.run.dir, printed)?);
                // Cargo prints a member's files from the root of its workspace.
                let above = Path::new(&self.run.dir).ancestors().skip(1);
                let mut others = above.filter_map(|dir| joined(dir.to_str()?, printed));
                let is_meant = |path: &String| {
                    let file = self.root.join(path);
                    file.starts_with(self.dir()) && file.is_file() && !own.under(self.root).exists()
                };
                Some(others.find(is_meant).map(RelPath::new).unwrap_or(own))
            }
        }
    }

    /// Those of the printed paths that are files of the project, each once.
    pub(super) fn existing(&self, printed: &[String]) -> Vec<RelPath> {
        let mut files = Vec::new();
        for file in printed.iter().filter_map(|path| self.in_project(path)) {
            if !files.contains(&file) && file.under(self.root).is_file() {
                files.push(file);
            }
        }
        files
    }
}
