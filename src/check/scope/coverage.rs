//! Gives each check the paths that it depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::expansion::{self, has_wildcard, in_package, is_package};
use super::file_role::is_manifest;
use super::folder::{is_within, joined, split};
use super::graph::{Graph, Reach};
use super::index::{Index, text_of};
use super::landmarks::{Alias, aliases};
use super::layout::Layout;
use super::package_files;
use super::prose::{self, Mention};
use super::words::words;
use crate::error::Result;
use crate::policy::{Check, Patterns, Run};
use crate::text;
use crate::tree::{Change, RelPath, Snapshot, Tree};

/// The checks with each `dir` that has a `*` expanded, and with their effective `paths`.
/// `snapshot` must be the current one. Prose is left out only if some of `changes` is prose, since
/// that takes reading the project once.
pub fn resolve(
    checks: &[Check],
    tree: &Tree,
    snapshot: Snapshot,
    changes: &[Change],
    cache_dir: &Path,
) -> Result<Vec<Check>> {
    let has_prose = changes.iter().any(|change| prose::may_be_prose(&text_of(&change.path)));
    Project { tree, snapshot, changes, leaves_out_prose: has_prose }.resolve(checks, cache_dir)
}

/// As [`resolve`], with prose left out whatever has changed.
pub fn resolve_fully(
    checks: &[Check],
    tree: &Tree,
    snapshot: Snapshot,
    cache_dir: &Path,
) -> Result<Vec<Check>> {
    Project { tree, snapshot, changes: &[], leaves_out_prose: true }.resolve(checks, cache_dir)
}

struct Project<'a> {
    tree: &'a Tree,
    snapshot: Snapshot,
    changes: &'a [Change],
    leaves_out_prose: bool,
}

/// Where a check runs, unless that is the root or outside the project.
fn folder_of(check: &Check) -> Option<String> {
    joined("", &check.command()?.dir).filter(|folder| !folder.is_empty())
}

fn has_default_paths(check: &Check) -> bool {
    !check.has_typed_paths() && check.command().is_some_and(|run| !run.tools.is_empty())
}

/// Its typed `paths` list its own folder, so it depends on what that folder does.
fn lists_own_folder(check: &Check) -> bool {
    let starts_with_all = check.paths.iter().next().is_some_and(|first| first.is_negated());
    let Some(folder) = folder_of(check).filter(|_| !check.lists_files() && !starts_with_all) else {
        return false;
    };
    check.paths.iter().any(|pattern| {
        let typed = pattern.to_string();
        joined("", typed.trim_start_matches('/').trim_end_matches("/**")).as_ref() == Some(&folder)
    })
}

/// turbo and nx know better than we do what a task depends on.
fn is_delegated(run: &Run) -> bool {
    words(&run.command.to_string()).any(|word| matches!(split(word.text).1, "turbo" | "nx"))
}

impl Project<'_> {
    fn resolve(&self, checks: &[Check], cache_dir: &Path) -> Result<Vec<Check>> {
        let folders: BTreeSet<String> = checks.iter().filter_map(folder_of).collect();
        let needs_index = |check: &Check| {
            let has_others = folders.len() > 1 && folder_of(check).is_some();
            check.command().is_some_and(has_wildcard)
                || lists_own_folder(check)
                || has_default_paths(check) && (self.leaves_out_prose || has_others)
        };
        if !checks.iter().any(needs_index) {
            return Ok(checks.iter().cloned().map(with_own_files).collect());
        }
        let mut index = Index::open(self.tree, self.snapshot, cache_dir)?;
        let former = self.former_manifests()?;
        let checks = self.expand(checks, &index, &former)?;
        let folders: BTreeSet<String> = checks.iter().filter_map(folder_of).collect();
        let current = index.landmarks().iter().filter(|_| !folders.is_empty());
        let landmarks = current.chain(former.iter().filter(|_| !folders.is_empty()));
        let layout = Layout::new(
            &folders,
            landmarks.map(|(path, names)| (path.as_str(), names.as_deref().unwrap_or_default())),
        );
        index.read_facts(&layout)?;
        let graph = Graph::new(&self.tree.root, &index, &layout);
        let with_paths = |check: Check| {
            if check.lists_files() {
                return with_own_files(check);
            }
            let typed = self.patterns(&check, &graph, &folders);
            let paths = match typed.map(|typed| Patterns::parse(&typed, false)) {
                Some(Ok(paths)) => paths,
                // A folder whose name is no pattern cannot be told from the others.
                Some(Err(_)) => Patterns::everything(),
                None => return check,
            };
            Check { paths, ..check }
        };
        Ok(checks.into_iter().map(with_paths).collect())
    }

    /// The changed manifests as they were. Whoever used a package's old name still depends on it.
    fn former_manifests(&self) -> Result<BTreeMap<String, Option<Vec<Alias>>>> {
        let mut former = BTreeMap::new();
        for change in self.changes {
            let path = text_of(&change.path);
            if let Some(before) = change.before.filter(|_| is_manifest(&path)) {
                let bytes = self.tree.read_version(&change.path, before, None)?;
                let names = bytes.and_then(|bytes| aliases(&path, &text::decode(&bytes)));
                former.insert(path.into_owned(), names);
            }
        }
        Ok(former)
    }

    fn expand(
        &self,
        checks: &[Check],
        index: &Index,
        former: &BTreeMap<String, Option<Vec<Alias>>>,
    ) -> Result<Vec<Check>> {
        let mut manifests: Vec<&str> = index.landmarks().keys().map(String::as_str).collect();
        // Deleting only its manifest does not take a package out of the checks.
        for path in former.keys().filter(|path| !index.landmarks().contains_key(*path)) {
            if self.files()?.iter().any(|file| is_within(&text_of(file), split(path).0)) {
                manifests.push(path);
            }
        }
        let mut expanded = Vec::new();
        for check in checks {
            let Some(run) = check.command().filter(|run| has_wildcard(run)) else {
                expanded.push(check.clone());
                continue;
            };
            let mut folders = expansion::with_manifest(run, manifests.iter().copied());
            if folders.is_empty() {
                folders = expansion::packages(run, &self.files()?);
            }
            // A pattern that matches nothing stays, and fails to start as any missing folder does.
            expanded.extend(folders.is_empty().then(|| check.clone()));
            expanded.extend(folders.iter().map(|folder| in_package(check, run, folder)));
        }
        Ok(expanded)
    }

    fn files(&self) -> Result<Vec<RelPath>> {
        let mut files = Vec::new();
        self.tree.for_each_file(self.snapshot, |path, _| files.push(path))?;
        Ok(files)
    }

    /// `None` leaves the check's paths as they are.
    fn patterns(
        &self,
        check: &Check,
        graph: &Graph,
        folders: &BTreeSet<String>,
    ) -> Option<Vec<String>> {
        let is_narrowed = has_default_paths(check) || is_package(check);
        let run = check.command().filter(|_| is_narrowed || lists_own_folder(check))?;
        let folder = folder_of(check).unwrap_or_default();
        let reach = if folder.is_empty() || is_narrowed && is_delegated(run) {
            Reach::Everything
        } else {
            graph.reach(&folder, run)
        };
        let mut patterns: Vec<String> = check.paths.iter().map(ToString::to_string).collect();
        if !is_narrowed {
            // First, so that a typed exclusion still has the last word.
            patterns.splice(0..0, reach.inclusions(&folder));
            return Some(patterns);
        }
        if has_default_paths(check)
            && self.leaves_out_prose
            && let Some(mut named) = prose::named_by_command(run, &self.tree.root)
        {
            named.extend(graph.mentions(&reach).cloned());
            patterns
                .extend(prose::exclusions(&folder, folders.iter().filter(|it| reach.holds(it))));
            patterns.extend(named.into_iter().filter_map(|mention| self.pattern_for(mention)));
        }
        patterns.extend(reach.exclusions(folders));
        (!patterns.is_empty()).then_some(patterns)
    }

    fn pattern_for(&self, mention: Mention) -> Option<String> {
        match mention {
            Mention::Read(pattern) => Some(pattern),
            Mention::Published(name) => {
                let is_deleted =
                    |it: &Change| it.after.is_none() && split(&text_of(&it.path)).1 == name;
                self.changes.iter().any(is_deleted).then_some(name)
            }
        }
    }
}

fn with_own_files(check: Check) -> Check {
    let is_narrowed = check.lists_files() && (has_default_paths(&check) || is_package(&check));
    match folder_of(&check).filter(|_| is_narrowed) {
        Some(folder) => Check { paths: package_files::within(&folder, &check.paths), ..check },
        None => check,
    }
}
