//! Runs a few test files by leaving the others out of the copy.
//!
//! That works through any wrapper, and the runner still decides what it collects.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bstr::ByteSlice;

use super::copy::Files;
use super::data::Language;
use super::definition::{Definition, Role};
use super::edit::current_text;
use super::scripts::{self, file_name, folder};
use crate::policy::CommandLine;
use crate::tree::{RelPath, Tree};

pub type Chosen = BTreeSet<RelPath>;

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

/// The test files that can go. Any that is named by what stays, or by `texts`, stays too.
pub fn left_out<'a>(
    tree: &Tree,
    definition: &Definition,
    files: &Files,
    chosen: &Chosen,
    texts: impl Iterator<Item = &'a str>,
) -> Vec<RelPath> {
    if definition.guards.iter().any(|guard| guard.builds_folders) {
        let folders: HashSet<&[u8]> = chosen.iter().map(|path| folder(path)).collect();
        let is_spare = |path: &&RelPath| {
            definition.role(path) == Role::Test && !folders.contains(folder(path))
        };
        return files.keys().filter(is_spare).cloned().collect();
    }
    let by_program = definition.guards.iter().any(|guard| !guard.select.is_empty());
    let mut pending: Vec<String> = texts.map(str::to_owned).collect();
    let mut spare = BTreeMap::new();
    for path in files.keys() {
        let role = definition.role(path);
        let language = Language::of(path.extension());
        let is_read = match role {
            Role::Test | Role::Support => language.is_some(),
            Role::Setting(_) => true,
            Role::Source => scripts::holds_recipes(path),
        };
        let Some(text) = is_read.then(|| current_text(tree, path)).flatten() else {
            continue;
        };
        let has_tests = language.is_some_and(|it| it.test.is_match(&text));
        let can_go = matches!(role, Role::Test | Role::Support)
            && has_tests
            && !scripts::is_sample(path)
            && (!by_program || is_selectable(definition, files, path));
        if can_go && !chosen.contains(path) {
            spare.insert(path, text);
        } else {
            pending.push(text);
        }
    }
    // A package with no test file fails, and the task runner then stops.
    let mut served: HashSet<&[u8]> = chosen.iter().map(|path| package(files, path)).collect();
    let mut smallest_first: Vec<&RelPath> = spare.keys().copied().collect();
    smallest_first.sort_by_key(|path| spare[path].len());
    for path in smallest_first.into_iter().filter(|_| !by_program) {
        if served.insert(package(files, path)) {
            pending.extend(spare.remove(path));
        }
    }
    while let Some(text) = pending.pop().filter(|_| !spare.is_empty()) {
        let words: HashSet<&str> =
            text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
        let is_named = |path: &&RelPath, _: &mut String| {
            let stem = stem(path);
            words.contains(stem.split('.').next().unwrap_or_default()) && text.contains(&stem)
        };
        let named: Vec<String> = spare.extract_if(.., is_named).map(|(_, text)| text).collect();
        pending.extend(named);
    }
    spare.into_keys().cloned().collect()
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
