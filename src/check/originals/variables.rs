//! The environment of a run in the copy.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::copy::Files;
use super::definition::Definition;
use super::request::Request;
use super::scripts;
use crate::check::command;
use crate::process::{self, Ending, Environment, Job};
use crate::tree::RelPath;

/// These tools would install into the environment that the copy shares, or leave a daemon in it.
const NO_INSTALLS: &[(&str, &str)] = &[
    ("UV_NO_SYNC", "1"),
    ("POETRY_VIRTUALENVS_CREATE", "false"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    ("NX_DAEMON", "false"),
    ("TURBO_DAEMON", "false"),
    ("DISABLE_SPRING", "1"),
];

/// The check's own, with every path into the project leading into the copy.
pub fn in_copy(
    request: &Request,
    definition: &Definition,
    root: &Path,
    files: &Files,
    build: &Path,
    deadline: Instant,
) -> Environment {
    let env = command::environment(request.env, definition.run);
    let is_installed =
        |name: &OsString| ["PATH", "VIRTUAL_ENV", "HOME"].iter().any(|it| name == it);
    let moved = env.variables().iter().filter(|(name, _)| !is_installed(name));
    let moved = moved.filter_map(|(name, value)| {
        let inside = |path: &Path| Some(root.join(path.strip_prefix(&request.tree.root).ok()?));
        std::env::split_paths(value).find_map(|path| inside(&path))?;
        let paths = std::env::split_paths(value).map(|path| inside(&path).unwrap_or(path));
        Some((name.clone(), std::env::join_paths(paths).ok()?))
    });
    // A check that calls notyet must still see that it runs under this project.
    let moved: Vec<_> = moved.filter(|(name, _)| name != process::RUNNING_VARIABLE).collect();
    let mut env = env.with(moved).with(NO_INSTALLS.iter().copied());
    for (name, value) in definition.guards.iter().flat_map(|guard| &guard.env) {
        let value = match value.as_str() {
            "{build}" => build.into(),
            "{sources}" => {
                let earlier = env.variables().get(&OsString::from(name));
                let earlier = earlier.into_iter().flat_map(std::env::split_paths);
                std::env::join_paths(earlier.chain(python_sources(root, files))).unwrap_or_default()
            }
            plain => plain.into(),
        };
        env = env.with([(name, value)]);
    }
    env.with(poetry_environment(request, definition, deadline))
}

/// Poetry names a project's environment after its path, and so would find none for the copy.
fn poetry_environment(
    request: &Request,
    definition: &Definition,
    deadline: Instant,
) -> Option<(&'static str, String)> {
    scripts::words(&definition.run.command.to_string()).find(|word| *word == "poetry")?;
    let asked = process::run(&Job {
        argv: &["poetry", "env", "info", "--path"].map(OsString::from),
        dir: &definition.dir.under(&request.tree.root),
        env: request.env,
        deadline,
        watch_stdout: false,
    });
    let printed = String::from_utf8_lossy(&asked.output.bytes);
    let path = printed.lines().last().filter(|_| asked.ending == Ending::Exited(0))?;
    Some(("VIRTUAL_ENV", path.to_owned()))
}

/// Each Python project's folder of packages, as an editable install would name it.
fn python_sources(root: &Path, files: &Files) -> Vec<PathBuf> {
    let is_project = |path: &&RelPath| {
        [&b"pyproject.toml"[..], b"setup.py"].contains(&scripts::file_name(path))
            && !path.to_path_buf().iter().any(|name| name == "tests" || name == "examples")
    };
    let folders =
        files.keys().filter(is_project).filter_map(|it| Some(it.under(root).parent()?.to_owned()));
    let source = |folder: PathBuf| {
        let src = folder.join("src");
        if src.is_dir() && !src.join("__init__.py").exists() { src } else { folder }
    };
    folders.map(source).collect()
}
