//! The packages that a workspace declares.

use std::rc::Rc;

use super::folder::{self, Files, Folder};
use super::program::Language;

/// Their folders, from the project's root. Empty if `root` is no workspace.
pub fn members(root: Folder, language: Language) -> Rc<[String]> {
    let question = format!("members {language:?} {}", root.dir);
    root.files.remembered(question, || declared(root, language).into())
}

fn declared(root: Folder, language: Language) -> Vec<String> {
    let list = |file: &str, pointer: &str| {
        root.document(file).pointer(pointer).map(folder::strings).unwrap_or_default()
    };
    let mut globs = Vec::new();
    let mut excluded = Vec::new();
    match language {
        Language::Node => {
            globs.extend(list("pnpm-workspace.yaml", "/packages"));
            globs.extend(list("package.json", "/workspaces"));
            globs.extend(list("package.json", "/workspaces/packages"));
            globs.extend(list("lerna.json", "/packages"));
            excluded.extend(globs.iter().filter_map(|it| Some(it.strip_prefix('!')?.to_owned())));
        }
        Language::Python => {
            globs = list("pyproject.toml", "/tool/uv/workspace/members");
            excluded = list("pyproject.toml", "/tool/uv/workspace/exclude");
        }
        Language::Rust => {
            globs = list("Cargo.toml", "/workspace/members");
            excluded = list("Cargo.toml", "/workspace/exclude");
        }
        _ => {}
    }
    let matching = |globs: &[String]| {
        let manifest = language.manifests().first().copied().unwrap_or_default();
        let manifests = globs
            .iter()
            .filter_map(|glob| folder::join(glob, manifest))
            .flat_map(|glob| root.matching(&glob));
        manifests
            .filter_map(|file| folder::join(root.dir, folder::parent(file)))
            .collect::<Vec<_>>()
    };
    let excluded = matching(&excluded);
    let mut members = matching(&globs);
    members.retain(|dir| dir != root.dir && !excluded.contains(dir));
    members.sort();
    members.dedup();
    members
}

/// The members of the workspaces at the top that have tests, or whose tests would be the only ones to compile them.
pub fn members_to_test(files: &Files) -> Vec<String> {
    let root = files.at("");
    let is_tested = |dir: &&String| has_script(files.at(dir), "test");
    let has_tests = |dir: &&String| files.at(dir).has_any("**/{test_*,*_test}.py");
    let mut found = members(root, Language::Rust).to_vec();
    found.extend(members(root, Language::Node).iter().filter(is_tested).cloned());
    found.extend(members(root, Language::Python).iter().filter(has_tests).cloned());
    let modules = root.matching("*/**/go.mod").map(folder::parent);
    let work = root.read("go.work").unwrap_or_default();
    found.extend(
        modules
            .filter(|dir| work.split_whitespace().any(|it| it.trim_prefix("./") == *dir))
            .map(str::to_owned),
    );
    found
}

pub fn has_script(package: Folder, name: &str) -> bool {
    !package.document("package.json")["scripts"][name].is_null()
}

/// The workspace that `package` is a member of.
pub fn root_of<'a>(package: Folder<'a>, language: Language) -> Option<Folder<'a>> {
    package
        .and_above()
        .skip(1)
        .find(|root| members(*root, language).iter().any(|it| it == package.dir))
}
