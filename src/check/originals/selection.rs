//! Runs a few test files by leaving the others out of the copy.
//!
//! That works through any wrapper, and the runner still decides what it collects.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bstr::ByteSlice;

use super::copy::{Content, Files, Layout};
use super::data::Language;
use super::definition::{Definition, Role};
use super::edit::current_text;
use super::scripts::{self, file_name, folder};
use crate::policy::CommandLine;
use crate::tree::{RelPath, Tree};

pub type Chosen = BTreeSet<RelPath>;
/// The test files that need not run, with their text.
type Spare<'a> = BTreeMap<&'a RelPath, String>;

const MANIFESTS: &[&str] = &["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile"];

fn stem(path: &RelPath) -> String {
    let name = file_name(path);
    name.rsplit_once_str(".").map_or(name, |(stem, _)| stem).to_str_lossy().into_owned()
}

/// The nearest folder above `path` that has a manifest.
fn package<'a>(files: &Files, path: &'a [u8]) -> &'a [u8] {
    let dir = folder(path);
    let holds = |name: &&str| files.contains_key(&RelPath::new(dir).join(name.as_bytes()));
    if dir.is_empty() || MANIFESTS.iter().any(holds) { dir } else { package(files, dir) }
}

/// Whether the tool builds this file into a test program of its own.
fn is_selectable(definition: &Definition, files: &Files, path: &RelPath) -> bool {
    definition.lists(path, |it| &it.selectable) && package(files, path) == folder(folder(path))
}

/// Takes the other test files out, or puts a stand-in where one must remain. `old_tests` are the
/// originals of the chosen files, and `recipes` are the command and the scripts behind it.
pub fn without_other_tests<'a>(
    tree: &Tree,
    definition: &Definition,
    files: &Files,
    chosen: &Chosen,
    old_tests: impl Iterator<Item = &'a str>,
    recipes: impl Iterator<Item = &'a str>,
) -> Layout {
    if definition.guards.iter().any(|guard| guard.builds_folders) {
        let folders: HashSet<&[u8]> = chosen.iter().map(|path| folder(path)).collect();
        let is_spare = |path: &&RelPath| {
            definition.role(path) == Role::Test && !folders.contains(folder(path))
        };
        return files.keys().filter(is_spare).map(|path| (path.clone(), None)).collect();
    }
    let by_program = definition.guards.iter().any(|guard| !guard.select.is_empty());
    let mut code: Vec<String> = old_tests.map(str::to_owned).collect();
    let mut recipes: Vec<String> = recipes.map(str::to_owned).collect();
    let mut spare = Spare::new();
    for path in files.keys() {
        let role = definition.role(path);
        let language = Language::of(path.extension());
        let is_test_code = matches!(role, Role::Test | Role::Support) && language.is_some();
        let is_recipe = matches!(role, Role::Setting(_))
            || role == Role::Source && scripts::holds_recipes(path);
        let Some(text) = (is_test_code || is_recipe).then(|| current_text(tree, path)).flatten()
        else {
            continue;
        };
        let can_go = language.is_some_and(|it| it.test.is_match(&text))
            && !scripts::is_sample(path)
            && (!by_program || is_selectable(definition, files, path));
        if is_recipe {
            recipes.push(text);
        } else if can_go && !chosen.contains(path) {
            spare.insert(path, text);
        } else {
            code.push(text);
        }
    }
    let mut expected: BTreeSet<&RelPath> =
        recipes.iter().flat_map(|text| named_in(text, &spare)).collect();
    if !by_program {
        expected.extend(one_in_each_other_package(files, chosen, &spare));
    }
    let stand_in = stand_in(definition);
    // In a package that holds a chosen file, it may be the entry point that loads that file.
    let must_stay = |path: &&&RelPath| {
        stand_in.is_none() || chosen.iter().any(|it| it.below(package(files, path)).is_some())
    };
    code.extend(expected.iter().filter(must_stay).filter_map(|path| spare.remove(path)));
    // A file that the remaining tests may import stays as it is.
    while let Some(text) = code.pop().filter(|_| !spare.is_empty()) {
        code.extend(named_in(&text, &spare).iter().filter_map(|path| spare.remove(path)));
    }
    let mut layout = Layout::new();
    for path in spare.into_keys() {
        let stand_in = stand_in.filter(|_| expected.contains(path));
        // In CI, a snapshot that no test asks for can fail the run.
        layout.extend(stand_in.map(|_| (snapshot_of(path), None)));
        layout.insert(path.clone(), stand_in.cloned().map(Content::Text));
    }
    layout
}

fn snapshot_of(test: &RelPath) -> RelPath {
    let name = [file_name(test), b".snap"].concat();
    RelPath::new(folder(test)).join(b"__snapshots__").join(&name)
}

/// With several runners, we cannot tell which of them a file is for.
fn stand_in(definition: &Definition) -> Option<&'static String> {
    let mut runners = definition.guards.iter().filter(|guard| guard.suite.is_some());
    runners.next().filter(|_| runners.next().is_none())?.stand_in.as_ref()
}

/// A package with no test file fails, and the task runner then stops.
fn one_in_each_other_package<'a>(
    files: &Files,
    chosen: &Chosen,
    spare: &Spare<'a>,
) -> Vec<&'a RelPath> {
    let mut served: HashSet<&[u8]> = chosen.iter().map(|path| package(files, path)).collect();
    let mut smallest_first: Vec<&RelPath> = spare.keys().copied().collect();
    smallest_first.sort_by_key(|path| spare[path].len());
    smallest_first.retain(|path| served.insert(package(files, path)));
    smallest_first
}

fn named_in<'a>(text: &str, spare: &Spare<'a>) -> Vec<&'a RelPath> {
    let words: HashSet<&str> =
        text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
    let is_named = |path: &&RelPath| match stem(path).as_str() {
        // Nearly every test has this word, so it takes more to name `test.js`.
        "test" => text.contains("/test") || text.contains("test."),
        stem => words.contains(stem.split('.').next().unwrap_or_default()) && text.contains(stem),
    };
    spare.keys().copied().filter(is_named).collect()
}

/// For a tool that has other tests besides its test files, the command that runs only these.
pub fn command(definition: &Definition, files: &Files, chosen: &Chosen) -> Option<CommandLine> {
    let guard = definition.guards.iter().find(|guard| !guard.select.is_empty())?;
    let is_whole =
        |path: &RelPath| files.contains_key(path) && is_selectable(definition, files, path);
    if chosen.is_empty() || !chosen.iter().all(is_whole) {
        return None;
    }
    let for_file = |path| guard.select.iter().map(move |word| word.replace("{stem}", &stem(path)));
    let arguments: Vec<String> = chosen.iter().flat_map(for_file).collect();
    // The command may already choose what runs.
    let written = definition.run.command.to_string();
    let chooses = ["--test", "--lib", "--doc", "--bin"].iter().any(|flag| written.contains(flag));
    definition
        .guards
        .iter()
        .filter(|_| !chooses)
        .find_map(|it| definition.command_with(it, &arguments))
}
