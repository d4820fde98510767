//! `notyet restore`.

use std::path::{Component, Path, PathBuf};

use super::caller::{Caller, SessionArg};
use super::{Exit, say};
use crate::error::{Error, Result};
use crate::tree::{RelPath, Undoing};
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
    let restored =
        gate::restore(&project, args.session.session.as_deref(), caller.shell(), &paths)?;
    if let Some(session) = restored.session.as_deref().filter(|_| !restored.files.is_empty()) {
        say(format_args!("Session {}:", text::printable(session)));
    }
    let kept_in = |kept: &Path| {
        format!("; what was there is kept in {}", text::printable(&kept.to_string_lossy()))
    };
    for file in &restored.files {
        let path = &file.change.path;
        match &file.outcome {
            Undoing::Restored { kept } => {
                say(format_args!(
                    "Restored {path}{}",
                    kept.as_deref().map(kept_in).unwrap_or_default()
                ));
            }
            Undoing::Removed { kept } => say(format_args!("Removed {path}{}", kept_in(kept))),
            Undoing::Spared => {
                say(format_args!("Kept {path}: it was there before, and was ignored then"))
            }
        }
    }
    Ok(Exit::Passed)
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
