//! Checks as the TOML that a person will read and edit.

use std::collections::BTreeSet;

use toml::Value;

use super::candidate::Candidate;
use super::folder::{self, Files};
use super::part::Part;
use super::program::Role;
use super::{catalogue, pattern};

const HEADER: &str = "\
# What must hold before a coding agent may end its turn. Written by `notyet init`; edit it freely.
# `notyet check` runs it, and `notyet doctor` tests the hooks.
# To install notyet, get its source and run `cargo install --path DIR` or `cargo install --git URL`.
";

/// What to write where nothing to check is found.
pub const EXAMPLE: &str = r#"[check.tests]
run = "./run-tests"   # your test command; it passes by exiting 0
defined_by = ["./run-tests", "tests/"]   # the files that say what passing means"#;

pub fn render(checks: &[Candidate], files: &Files) -> String {
    let mut text = HEADER.to_owned();
    let mut taken = BTreeSet::new();
    for check in checks {
        let usual = usual_name(check);
        let is_first_suite = check.role() == Role::Tests && !taken.contains(&usual);
        let is_unique = checks.iter().filter(|it| usual_name(it) == usual).count() == 1;
        let is_usual = is_unique || is_first_suite || check.label.is_empty();
        let stem = if is_usual { usual } else { name(check, &check.label) };
        let endings = difference(check).into_iter().chain((2..).map(|it| it.to_string()));
        let others = endings.map(|ending| format!("{stem}-{ending}"));
        let free = std::iter::once(stem.clone()).chain(others).find(|it| taken.insert(it.clone()));
        text.push_str(&format!("\n[check.{}]\n", free.unwrap_or_default()));
        text.extend(keys(check, files).iter().map(|(key, value)| format!("{key} = {value}\n")));
    }
    text
}

fn usual_name(check: &Candidate) -> String {
    let stands_apart = check.is_second_run || check.label == "pre-commit";
    name(check, if stands_apart { &check.label } else { purpose(check).name() })
}

/// A script named `lint` is that, although it also checks types.
fn purpose(check: &Candidate) -> Role {
    let named = catalogue::role_of_task(&check.label).filter(|_| check.role() != Role::Tests);
    named.filter(|role| check.parts.iter().any(|part| part.role == *role)).unwrap_or(check.role())
}

/// What sets it apart from a plain run of its program: an option with its value, or a path.
fn difference(check: &Candidate) -> Option<String> {
    let part = &check.parts[0];
    let path = part.places().first().filter(|it| **it != check.dir);
    let words = part.redirected_by.first().or(path)?;
    Some(pattern::capture_all("([A-Za-z0-9]{2,})", words).join("-")).filter(|it| !it.is_empty())
}

fn name(check: &Candidate, purpose: &str) -> String {
    let shared = check.dir.split('{').next().unwrap_or_default();
    let words = format!("{shared} {purpose}");
    pattern::capture_all("([A-Za-z0-9]+)", &words).join("-")
}

/// Where no tool says which files define a suite, its script and the usual places of tests do.
fn defining_files(check: &Candidate, files: &Files) -> Vec<String> {
    const FOLDERS: [&str; 4] = ["test", "tests", "spec", "features"];
    const NAMES: [&str; 6] =
        ["**/__tests__/**", "**/*.test.*", "**/*.spec.*", "**/*_test.*", "test.*", "test_*"];
    let folder = files.at(&check.parts[0].dir);
    let is_elsewhere = |file: &str| !FOLDERS.iter().any(|it| folder::is_within(file, it));
    let mut globs: Vec<&str> = FOLDERS.into_iter().filter(|it| folder.has_folder(it)).collect();
    globs.extend(NAMES.into_iter().filter(|glob| folder.matching(glob).any(is_elsewhere)));
    if globs.is_empty() {
        globs.push("tests");
    }
    let recipes: &[&str] = match check.run.split(' ').next() {
        Some("npm" | "pnpm" | "yarn" | "bun") => &["package.json"],
        Some("make") => &["GNUmakefile", "makefile", "Makefile"],
        Some("just") => &["justfile", "Justfile"],
        _ => &[],
    };
    globs.extend(recipes.iter().filter(|file| folder.has(file)));
    let words = check
        .run
        .split(' ')
        .filter(|it| folder::base_name(it).split('.').next() == Some(&check.label));
    globs.extend(words.filter(|script| folder.has(script)));
    globs.iter().filter_map(|glob| Some(format!("./{}", folder::join(&check.dir, glob)?))).collect()
}

fn keys(check: &Candidate, files: &Files) -> Vec<(&'static str, Value)> {
    let mut keys = vec![("run", Value::from(check.run.as_str()))];
    let is_a_tool =
        |part: &Part| part.role == Role::Tests && part.program.is_some_and(|it| it.tool.is_some());
    match check.tools()[..] {
        _ if check.role() == Role::Tests && !check.parts.iter().any(is_a_tool) => {
            keys.push(("defined_by", defining_files(check, files).into()));
        }
        [] => {}
        [tool] => keys.push(("tool", tool.into())),
        ref tools => keys.push(("tool", tools.to_vec().into())),
    }
    if check.is_second_run {
        keys.retain(|(key, _)| *key != "defined_by");
        keys.push(("defined_by", Value::Array(Vec::new())));
    }
    if !check.dir.is_empty() {
        keys.push(("dir", check.dir.as_str().into()));
    }
    if !check.paths.is_empty() {
        keys.push(("paths", check.paths.clone().into()));
    }
    if !check.env.is_empty() {
        keys.push(("env", check.env.clone().into()));
    }
    if check.stdout_empty {
        keys.push(("stdout_empty", true.into()));
    }
    if check.role() == Role::E2e {
        keys.push(("at_stop", false.into()));
    }
    keys
}
