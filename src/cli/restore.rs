//! `notyet restore`.

use std::path::{Component, Path, PathBuf};

use super::caller::{Caller, SessionArg};
use super::{Exit, say};
use crate::error::{Error, Result};
use crate::tree::RelPath;
use crate::{gate, text};

#[derive(clap::Args)]
pub struct Args {
    /// Files, or directories for all that the agent changed in them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionArg,
}

pub fn run(args: &Args) -> Result<Exit> {
    let caller = Caller::detect()?;
    let project = caller.project()?;
    let paths: Vec<RelPath> = args
        .paths
        .iter()
        .map(|path| in_project(&project.root, &caller.cwd, path))
        .collect::<Result<_>>()?;
    let agent = caller.agent.as_ref().map(|_| caller.own_session());
    let restored = gate::restore(&project, args.session.session.as_deref(), agent, &paths)?;
    if !restored.files.is_empty() {
        say(format_args!("Session {}:", text::printable(&restored.session)));
    }
    for (change, kept) in &restored.files {
        let verb = if change.before.is_some() { "Restored" } else { "Removed" };
        let kept = kept.as_ref().map(|kept| {
            format!("; what was there is kept in {}", text::printable(&kept.to_string_lossy()))
        });
        say(format_args!("{verb} {}{}", change.path, kept.unwrap_or_default()));
    }
    match restored.problems.is_empty() {
        true => Ok(Exit::Passed),
        false => Err(Error::new(
            restored.problems.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"),
        )),
    }
}

/// The file may be gone or be a symlink, so only the directory above it is resolved.
fn in_project(root: &Path, cwd: &Path, typed: &Path) -> Result<RelPath> {
    let mut path = PathBuf::new();
    for part in cwd.join(typed).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            part => path.push(part),
        }
    }
    let resolved = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    let path = if path.starts_with(root) { path.clone() } else { resolved().unwrap_or_default() };
    let outside = || {
        Error::new(format!("{} is outside the project", text::printable(&typed.to_string_lossy())))
    };
    path.strip_prefix(root).map(RelPath::from_path).map_err(|_| outside())
}
