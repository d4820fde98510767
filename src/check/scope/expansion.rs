//! The checks that a `dir` with `*` stands for: one a package, named like `web:packages/a`.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use serde::Deserialize;

use super::file_role::MANIFESTS;
use super::folder::{joined, split, upwards};
use super::index::text_of;
use crate::policy::{Check, Kind, Run};
use crate::tree::RelPath;

/// Tells the command its package's folder, and marks the check as one of several.
const PACKAGE_VARIABLE: &str = "NOTYET_PACKAGE";

/// The `[scope]` table of a tool's data file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolScope {
    /// A folder with one of these is a package that the tool can run in.
    manifests: Vec<String>,
}

pub fn has_wildcard(run: &Run) -> bool {
    run.dir.contains('*')
}

/// Whether it is one of the checks that a `dir` with `*` stands for.
pub fn is_package(check: &Check) -> bool {
    check.command().is_some_and(|run| run.env.get(PACKAGE_VARIABLE) == Some(&run.dir))
}

/// The name in the policy: `web` for `web:packages/a`.
pub fn policy_name(check: &Check) -> &str {
    let dir = check.command().filter(|_| is_package(check)).map(|run| &run.dir);
    let parent = dir.and_then(|dir| check.name.strip_suffix(dir)?.strip_suffix(':'));
    parent.unwrap_or(&check.name)
}

/// Whether `typed` means the check called `name`, as `web` means `web:packages/a`.
pub fn is_named(name: &str, typed: &str) -> bool {
    name.strip_prefix(typed).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

pub fn in_package(check: &Check, run: &Run, folder: &str) -> Check {
    let mut run = Run { dir: folder.to_owned(), ..run.clone() };
    run.env.insert(PACKAGE_VARIABLE.into(), folder.to_owned());
    Check { name: format!("{}:{folder}", check.name), kind: Kind::Run(run), ..check.clone() }
}

/// The folders that `dir` stands for, given all of the project's files: those with the tool's
/// manifest, or else all that match.
pub fn packages(run: &Run, files: &[RelPath]) -> Vec<String> {
    let files: Vec<_> = files.iter().map(text_of).collect();
    let with_manifest = with_manifest(run, files.iter().map(|file| &**file));
    if !with_manifest.is_empty() {
        return with_manifest;
    }
    let folders = files.iter().flat_map(|file| upwards(file).skip(1));
    matching(run, folders.filter(|folder| !split(folder).1.starts_with('.')).collect())
}

/// The matching folders that hold the tool's manifest among `files`.
pub fn with_manifest<'a>(run: &Run, files: impl Iterator<Item = &'a str>) -> Vec<String> {
    let scopes = run.tools.iter().filter_map(|tool| tool.table::<ToolScope>("scope"));
    let mut manifests: Vec<String> = scopes.flat_map(|scope| scope.manifests).collect();
    if manifests.is_empty() {
        manifests = MANIFESTS.map(str::to_owned).into();
    }
    let found = files.map(split).filter(|(_, name)| manifests.iter().any(|it| it == name));
    matching(run, found.map(|(folder, _)| folder).collect())
}

fn matching(run: &Run, folders: BTreeSet<&str>) -> Vec<String> {
    let pattern = joined("", &run.dir).unwrap_or_default();
    let folders = folders.into_iter().filter(|folder| !folder.is_empty());
    // The usual shape needs no regex.
    if let Some(above) = pattern.strip_suffix('*').filter(|it| !it.contains(['*', '?', '[', '{'])) {
        let is_match =
            |folder: &&str| folder.strip_prefix(above).is_some_and(|it| !it.contains('/'));
        return folders.filter(is_match).map(str::to_owned).collect();
    }
    let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() else {
        return Vec::new();
    };
    let glob = glob.compile_matcher();
    folders.filter(|folder| glob.is_match(folder)).map(str::to_owned).collect()
}
