//! Checks with a `dir` such as `packages/*`, which run only in the packages that a change affects.

use super::candidate::Candidate;
use super::folder::{self, Files, Folder};
use super::program::{Language, Role};
use super::{pattern, workspace};

const MOST_SPLIT_CHECKS: usize = 3;

/// One check for the neighbouring packages that run the same command.
pub fn merged(candidates: Vec<Candidate>, files: &Files) -> Vec<Candidate> {
    let mut groups: Vec<Vec<Candidate>> = Vec::new();
    for candidate in candidates {
        let is_alike = |other: &Candidate| {
            (&other.run, &other.env, other.role())
                == (&candidate.run, &candidate.env, candidate.role())
                && folder::parent(&other.dir) == folder::parent(&candidate.dir)
                && ![&other.dir, &candidate.dir]
                    .iter()
                    .any(|dir| dir.is_empty() || dir.ends_with('*'))
                && other.dir != candidate.dir
        };
        match groups.iter_mut().find(|group| group.iter().all(is_alike)) {
            Some(group) => group.push(candidate),
            None => groups.push(vec![candidate]),
        }
    }
    groups
        .into_iter()
        .flat_map(|group| as_one(&group, files).map_or(group, |one| vec![one]))
        .collect()
}

fn as_one(group: &[Candidate], files: &Files) -> Option<Candidate> {
    let first = group.first().filter(|_| group.len() > 1)?;
    let parent = files.at(folder::parent(&first.dir));
    let mut others = packages_in(parent, first.parts[0].language)?;
    if !group.iter().all(|it| others.contains(&it.dir)) {
        return None;
    }
    others.retain(|dir| !group.iter().any(|it| it.dir == *dir));
    let mut run = first.run.clone();
    if !others.is_empty() {
        let script = pattern::regex(r"^(npm|pnpm|bun) (?:run )?([\w:.-]+)( .*)?$")
            .captures(&first.run)
            .filter(|it| &it[2] != "exec")?;
        if others
            .iter()
            .any(|dir| !files.at(dir).document("package.json")["scripts"][&script[2]].is_null())
        {
            return None;
        }
        run = format!(
            "{} run --if-present {}{}",
            &script[1],
            &script[2],
            script.get(3).map_or("", |it| it.as_str())
        );
    }
    Some(Candidate {
        run,
        dir: folder::join(parent.dir, "*")?,
        parts: group.iter().flat_map(|it| it.parts.clone()).collect(),
        standing: group.iter().map(|it| it.standing).min()?,
        ..first.clone()
    })
}

fn packages_in(parent: Folder, language: Language) -> Option<Vec<String>> {
    let manifests = parent.matching(&format!("*/{}", language.manifests().first()?));
    manifests.map(|file| folder::join(parent.dir, folder::parent(file))).collect()
}

/// A Cargo or uv workspace's one test command as a command for each package, if that runs the same tests.
pub fn split(whole: &Candidate, files: &Files) -> Option<Vec<Candidate>> {
    let [part] = &whole.parts[..] else { return None };
    let root = files.at(&whole.dir);
    let mut members = workspace::members(root, part.language).to_vec();
    if part.role != Role::Tests
        || !part.is_whole()
        || members.len() < 2
        || whole.label != part.name()?
    {
        return None;
    }
    let is_inside = |file: &str| {
        members
            .iter()
            .any(|dir| folder::join(root.dir, file).is_some_and(|it| folder::is_within(&it, dir)))
    };
    let is_the_same = if part.language == Language::Rust {
        // One crate can switch on a feature of another, and with it more of that one's tests.
        let has_features =
            members.iter().any(|dir| files.at(dir).mentions("Cargo.toml", r"^\[features\]"));
        part.takes_workspace
            && (whole.run.contains("--all-features") || !has_features)
            && !pattern::is_match(" (--features|-F|--exclude|--lib|--doc)", &whole.run)
            && root
                .matching("*/**/Cargo.toml")
                .all(|file| is_inside(file) || folder::is_foreign(file))
    } else {
        let tests = |folder: Folder<'_>| {
            folder.matching("**/{test_*,*_test,conftest}.py").map(str::to_owned).collect::<Vec<_>>()
        };
        part.name() == Some("pytest")
            && tests(root).iter().all(|file| is_inside(file))
            && members.iter().all(|dir| !tests(files.at(dir)).is_empty())
    };
    if part.language == Language::Rust && root.mentions("Cargo.toml", r"^\[package\]") {
        members.push(root.dir.to_owned());
    }
    let mut run = pattern::without_words(&["--workspace|--all".into()], &whole.run);
    for addition in &part.program?.add_in_each_package {
        run = part.program?.with(addition, run, root);
    }
    let each = members.into_iter().map(|dir| Candidate { run: run.clone(), dir, ..whole.clone() });
    Some(merged(each.collect(), files))
        .filter(|checks| is_the_same && checks.len() <= MOST_SPLIT_CHECKS)
}
