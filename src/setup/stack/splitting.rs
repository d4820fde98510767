//! A Cargo or uv workspace's one test command as a command for each package, if that runs the same tests.

use std::collections::BTreeMap;

use super::candidate::Candidate;
use super::folder::{self, Files, Folder};
use super::program::{Language, Role};
use super::{packages, pattern, workspace};

const MOST_CHECKS: usize = 3;
const CARGO: &str = "Cargo.toml";
const PYTHON_TESTS: &str = "**/{test_*,*_test,conftest}.py";
/// Those of a crate at the top of its workspace.
const CRATE_FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

/// The last is the whole command, for changes that the others cannot judge.
pub fn by_package(whole: &Candidate, files: &Files) -> Option<Vec<Candidate>> {
    let [part] = &whole.parts[..] else { return None };
    let root = files.at(&whole.dir);
    let mut members = workspace::members(root, part.language).to_vec();
    let is_plain = part.role == Role::Tests && part.is_whole() && whole.label == part.name()?;
    let is_the_same = || match part.language {
        Language::Rust => builds_the_same(whole, root, &members),
        _ => whole.label == "pytest" && collects_the_same(root, &members),
    };
    if !is_plain || members.len() < 2 || !is_the_same() {
        return None;
    }
    if part.language == Language::Rust && root.mentions(CARGO, r"^\[package\]") {
        members.push(root.dir.to_owned());
    }
    let mut run = pattern::without_words(&["--workspace|--all".into()], &whole.run);
    for addition in &part.program?.add_in_each_package {
        run = part.program?.with(addition, run, root);
    }
    let each = members.into_iter().map(|dir| Candidate { run: run.clone(), dir, ..whole.clone() });
    let mut checks =
        Some(packages::merged(each.collect(), files)).filter(|it| it.len() <= MOST_CHECKS)?;
    checks.push(for_the_rest(whole, &checks)?);
    Some(checks)
}

/// A manifest can add a member, or switch on a feature for all of them. A file of tests may lie outside every one.
fn for_the_rest(whole: &Candidate, checks: &[Candidate]) -> Option<Candidate> {
    let is_rust = whole.parts[0].language == Language::Rust;
    let below = |glob: &str| Some(format!("./{}", folder::join(&whole.dir, glob)?));
    let mut paths = vec![below(if is_rust { "**/*.rs" } else { "**/{test_*,*_test}.py" })?];
    for check in checks {
        let own = if check.dir == whole.dir { &CRATE_FOLDERS[..] } else { &[""] };
        let folders = own.iter().filter_map(|it| folder::join(&check.dir, it));
        paths.extend(folders.map(|it| format!("!./{it}/")));
    }
    paths.extend(below("**/Cargo.toml").filter(|_| is_rust));
    Some(Candidate { paths, label: "workspace".into(), is_second_run: true, ..whole.clone() })
}

fn is_in_a_member(file: &str, root: Folder, members: &[String]) -> bool {
    folder::join(root.dir, file)
        .is_some_and(|path| members.iter().any(|dir| folder::is_within(&path, dir)))
}

/// One crate can switch on a feature of another, and with it more of that one's tests.
fn builds_the_same(whole: &Candidate, root: Folder, members: &[String]) -> bool {
    let has_features =
        members.iter().any(|dir| root.files.at(dir).mentions(CARGO, r"^\[features\]"));
    let mut manifests = root.matching("*/**/Cargo.toml");
    whole.parts[0].takes_workspace
        && (whole.run.contains("--all-features") || !has_features)
        && !pattern::is_match(" (--features|-F|--exclude|--lib|--doc)", &whole.run)
        && manifests.all(|file| is_in_a_member(file, root, members) || folder::is_foreign(file))
        && agree_on_dependencies(members.iter().map(|dir| root.files.at(dir)).chain([root]))
}

/// Built together, each crate gets the features of a dependency that any of them asks for.
fn agree_on_dependencies<'a>(crates: impl Iterator<Item = Folder<'a>>) -> bool {
    let mut asked = BTreeMap::new();
    crates.map(|it| it.document(CARGO)).all(|manifest| {
        folder::entries(&manifest["dependencies"]).all(|(name, it)| {
            let features = (folder::strings(&it["features"]), it["default-features"] == false);
            *asked.entry(name.clone()).or_insert_with(|| features.clone()) == features
        })
    })
}

/// A test that names a file by its way from the top would not find it from its own package.
fn collects_the_same(root: Folder, members: &[String]) -> bool {
    let has_way_from_top = |file: &str| {
        let top = regex::escape(file.split('/').next().unwrap_or_default());
        root.mentions(file, &format!(r#"["'](\./)?{top}/"#))
    };
    root.matching(PYTHON_TESTS)
        .all(|file| is_in_a_member(file, root, members) && !has_way_from_top(file))
        && members.iter().all(|dir| root.files.at(dir).has_any(PYTHON_TESTS))
}
