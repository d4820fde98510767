//! Which stacks a repository has, and in which folders.

use std::collections::BTreeMap;

use super::clue;
use super::folder::Folder;
use super::preset::{Lint, Preset, Runner};
use super::suite;

/// Deep enough for `services/billing/api/`.
const MAX_DEPTH: usize = 3;
const TEST_FOLDERS: &[&str] = &["test", "tests", "spec"];
/// A project below one of these is a sample or somebody else's.
const FOREIGN_FOLDERS: &[&str] = &[
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "build",
    "deps",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "samples",
    "target",
    "templates",
    "testdata",
    "third_party",
    "vendor",
    "venv",
];

pub struct Stack<'a> {
    pub preset: &'a Preset,
    pub folder: Folder<'a>,
    /// `None` for tests that a wrapper such as make runs: they need only guards.
    pub runner: Option<&'a Runner>,
    /// A wrapper in the same folder that has a test target too.
    pub passed_over: Option<&'a Preset>,
}

impl<'a> Stack<'a> {
    fn with_runner(preset: &'a Preset, folder: Folder<'a>) -> Self {
        let runner = (preset.runner.iter()).find(|it| clue::allow(&it.when, preset, folder));
        Self { preset, folder, runner, passed_over: None }
    }

    pub fn title(&self) -> Option<String> {
        let mut title = self.preset.name.clone();
        title.extend(self.runner?.name.iter().map(|name| format!(" ({name})")));
        if !self.folder.is_root() {
            title.extend([" in ", self.folder.prefix]);
        }
        Some(title)
    }

    pub fn lints(&self) -> Vec<&'a Lint> {
        let mut lints: Vec<&Lint> = (self.preset.lint.iter())
            .filter(|lint| clue::allow(&lint.when, self.preset, self.folder))
            .collect();
        lints.dedup_by_key(|lint| &lint.name);
        lints
    }

    /// Packages of one workspace may import each other, so each depends on all of it.
    pub fn workspace(&self) -> Folder<'a> {
        (self.folder.and_above())
            .filter(|folder| is_marked(self.preset, *folder))
            .last()
            .unwrap_or(self.folder)
    }
}

/// In the order of their folders, the root first.
pub fn stacks<'a>(presets: &'a [Preset], root: Folder<'a>) -> Vec<Stack<'a>> {
    let folders = candidate_folders(presets, root);
    let mut stacks: Vec<Stack> = Vec::new();
    for wraps in [false, true] {
        for (folder, preset) in pairs(&folders, presets).filter(|(_, it)| it.wraps == wraps) {
            let is_found = (folder.is_root() || is_marked(preset, folder))
                && (preset.nests || !is_covered(&stacks, preset, folder))
                && clue::any(&preset.found_by, preset, folder);
            match stacks.iter_mut().find(|it| wraps && it.folder.prefix == folder.prefix) {
                _ if !is_found => {}
                Some(neighbour) => neighbour.passed_over = Some(preset),
                None => stacks.push(Stack::with_runner(preset, folder)),
            }
        }
    }
    for (folder, preset) in pairs(&folders, presets) {
        stacks.extend(from_tests_alone(&stacks, preset, folder));
    }
    stacks.sort_by_key(|stack| stack.folder.prefix);
    stacks
}

fn from_tests_alone<'a>(
    stacks: &[Stack],
    preset: &'a Preset,
    folder: Folder<'a>,
) -> Option<Stack<'a>> {
    let is_wrapped = (stacks.iter()).any(|it| it.preset.wraps && it.folder.prefix == folder.prefix);
    let is_marked = is_marked(preset, folder);
    let may_run = preset.found_by_tests && (is_marked || folder.is_root());
    if !(is_wrapped || may_run) || is_covered(stacks, preset, folder) {
        return None;
    }
    let mut unclaimed = suite::test_files(&preset.suite, folder).filter(|(_, file)| {
        let path = format!("{}{file}", folder.prefix);
        let claims =
            |it: &Stack| it.preset.name == preset.name && path.starts_with(it.folder.prefix);
        !stacks.iter().any(claims)
    });
    if is_wrapped {
        return unclaimed.next().map(|_| Stack { preset, folder, runner: None, passed_over: None });
    }
    // One stray `scripts/test_release.py` does not make a Python project.
    let is_in_plain_sight =
        |file: &str| (file.split_once('/')).is_none_or(|(top, _)| TEST_FOLDERS.contains(&top));
    unclaimed
        .any(|(_, file)| is_marked || is_in_plain_sight(file))
        .then(|| Stack::with_runner(preset, folder))
}

fn candidate_folders<'a>(presets: &[Preset], root: Folder<'a>) -> Vec<Folder<'a>> {
    let is_foreign = |name: &str| {
        name.starts_with(['.', '_'])
            || FOREIGN_FOLDERS.contains(&name)
            || TEST_FOLDERS.contains(&name)
    };
    let mut folders = BTreeMap::from([("", root)]);
    for file in root.files() {
        let folder = root.holding(file);
        let name = &file[folder.prefix.len()..];
        if (presets.iter().flat_map(|preset| &preset.markers)).any(|marker| marker == name)
            && folder.prefix.matches('/').count() <= MAX_DEPTH
            && !folder.prefix.split('/').any(is_foreign)
        {
            folders.insert(folder.prefix, folder);
        }
    }
    folders.into_values().collect()
}

fn pairs<'a>(
    folders: &[Folder<'a>],
    presets: &'a [Preset],
) -> impl Iterator<Item = (Folder<'a>, &'a Preset)> {
    (folders.iter()).flat_map(move |folder| presets.iter().map(|preset| (*folder, preset)))
}

fn is_marked(preset: &Preset, folder: Folder) -> bool {
    preset.markers.iter().any(|marker| folder.lists(marker))
}

fn is_covered(stacks: &[Stack], preset: &Preset, folder: Folder) -> bool {
    (stacks.iter()).any(|stack| stack.preset.name == preset.name && stack.folder.contains(folder))
}
