//! Checks with a `dir` such as `packages/*`, which run only in the packages that a change affects.

use std::collections::{BTreeMap, BTreeSet};

use super::candidate::Candidate;
use super::folder::{self, Files, Folder};
use super::pattern;
use super::program::{Language, Role};
use super::workspace::{self, has_script};

/// A package script, with its manager, its name and what follows. Yarn cannot pass over a package that lacks it.
const SCRIPT: &str = r"^(npm|pnpm|bun) (?:run )?(?:--if-present )?([\w:.-]+)( .*)?$";
const MOST_GLOBS: usize = 5;

/// One check for the neighbouring packages that run the same command.
pub fn merged(candidates: Vec<Candidate>, files: &Files) -> Vec<Candidate> {
    let is_alike = |one: &Candidate, other: &Candidate| {
        (&one.run, &one.env, one.role()) == (&other.run, &other.env, other.role())
            && folder::parent(&one.dir) == folder::parent(&other.dir)
            && ![&one.dir, &other.dir].iter().any(|dir| dir.is_empty() || dir.ends_with('*'))
            && one.dir != other.dir
    };
    collapsed(candidates, is_alike, |group| as_one(group, files))
}

/// Each group of alike candidates as one, where `join` can make that.
fn collapsed(
    candidates: Vec<Candidate>,
    is_alike: impl Fn(&Candidate, &Candidate) -> bool,
    join: impl Fn(&[Candidate]) -> Option<Candidate>,
) -> Vec<Candidate> {
    let mut groups: Vec<Vec<Candidate>> = Vec::new();
    for candidate in candidates {
        match groups.iter_mut().find(|group| group.iter().all(|it| is_alike(it, &candidate))) {
            Some(group) => group.push(candidate),
            None => groups.push(vec![candidate]),
        }
    }
    groups.into_iter().flat_map(|group| join(&group).map_or(group, |one| vec![one])).collect()
}

fn as_one(group: &[Candidate], files: &Files) -> Option<Candidate> {
    let first = group.first().filter(|_| group.len() > 1)?;
    let parent = files.at(folder::parent(&first.dir));
    let mut others = packages_in(parent, first.parts[0].language)?;
    if !group.iter().all(|it| others.contains(&it.dir)) {
        return None;
    }
    others.retain(|dir| !group.iter().any(|it| it.dir == *dir));
    let dir = folder::join(parent.dir, "*")?;
    if others.is_empty() {
        return joined(group, first.run.clone(), dir);
    }
    let (script, run) = if_present(&first.run)?;
    let has_it = |dir: &String| has_script(files.at(dir), &script);
    let is_apt = group.iter().all(|it| has_it(&it.dir)) && !others.iter().any(has_it);
    joined(group, run, dir).filter(|it| is_apt && !skips_programs(it, files))
}

fn joined(group: &[Candidate], run: String, dir: String) -> Option<Candidate> {
    Some(Candidate {
        run,
        dir,
        parts: group.iter().flat_map(|it| it.parts.clone()).collect(),
        standing: group.iter().map(|it| it.standing).min()?,
        ..group.first()?.clone()
    })
}

fn packages_in(parent: Folder, language: Language) -> Option<Vec<String>> {
    let manifests = parent.matching(&format!("*/{}", language.manifests().first()?));
    manifests.map(|file| folder::join(parent.dir, folder::parent(file))).collect()
}

/// Where each member of a JavaScript workspace that has some script runs it, one check for the folders of
/// all members. It also takes a package that is added later, or that gains the script.
pub fn with_later_packages(checks: Vec<Candidate>, files: &Files) -> Vec<Candidate> {
    let is_alike = |one: &Candidate, other: &Candidate| {
        (&one.env, one.role()) == (&other.env, other.role())
            && if_present(&one.run).is_some_and(|it| Some(it) == if_present(&other.run))
    };
    collapsed(checks, is_alike, |group| in_every_member(group, files))
}

fn in_every_member(group: &[Candidate], files: &Files) -> Option<Candidate> {
    let first = group.first().filter(|it| it.role() <= Role::Lint)?;
    let (script, optional_run) = if_present(&first.run)?;
    let root = workspace::root_of(files.at(&first.parts[0].dir), Language::Node)?;
    let members = workspace::members(root, Language::Node);
    let runs_in = |check: &Candidate, member: &String| {
        check.dir == *member
            || folder::join(folder::parent(member), "*").as_ref() == Some(&check.dir)
    };
    let having = members.iter().filter(|it| has_script(files.at(it), &script));
    let is_all_of_them = having.clone().all(|member| group.iter().any(|it| runs_in(it, member)))
        && group.iter().all(|it| having.clone().any(|member| runs_in(it, member)));
    if !is_all_of_them {
        return None;
    }
    let dir = dir_of_members(&members, files)?;
    if having.count() == members.len() && !first.run.contains("--if-present") {
        return joined(group, first.run.clone(), dir);
    }
    joined(group, optional_run, dir).filter(|it| !skips_programs(it, files))
}

/// A pattern with `*` that takes these packages and no other.
fn dir_of_members(members: &[String], files: &Files) -> Option<String> {
    let are_all_at_top = !members.iter().any(|it| it.contains('/'));
    let mut known = BTreeMap::new();
    let glob_for = |member: &String| {
        let parent = folder::parent(member);
        let holds_only_members = || {
            packages_in(files.at(parent), Language::Node)
                .is_some_and(|all| all.iter().all(|it| members.binary_search(it).is_ok()))
        };
        let takes_all = (are_all_at_top || !parent.is_empty())
            && *known.entry(parent.to_owned()).or_insert_with(holds_only_members);
        if takes_all { folder::join(parent, "*") } else { Some(member.clone()) }
    };
    let globs: BTreeSet<String> = members.iter().filter_map(glob_for).collect();
    let dir = match &Vec::from_iter(globs)[..] {
        [only] => only.clone(),
        few if few.len() <= MOST_GLOBS => format!("{{{}}}", few.join(",")),
        _ => return None,
    };
    Some(dir).filter(|it| it.contains('*'))
}

/// The name of the package script that `run` starts, and the form that passes where there is none.
fn if_present(run: &str) -> Option<(String, String)> {
    let is_plain = !pattern::is_match("&&|^bun test", run);
    let found = pattern::regex(SCRIPT).captures(run).filter(|it| is_plain && &it[2] != "exec")?;
    let rest = found.get(3).map_or("", |it| it.as_str());
    Some((found[2].to_owned(), format!("{} run --if-present {}{rest}", &found[1], &found[2])))
}

/// Older versions of pnpm hand `--if-present` on to a script's own `pnpm eslint`, which then does nothing.
fn skips_programs(check: &Candidate, files: &Files) -> bool {
    let starts_a_program = |package: Folder| {
        let scripts = package.document("package.json")["scripts"].to_string();
        let names = pattern::capture_all(r"\bpnpm (\w[\w:.-]*)", &scripts);
        names.iter().any(|it| !["run", "exec", "dlx"].contains(it) && !has_script(package, it))
    };
    check.run.starts_with("pnpm ")
        && check.parts.iter().any(|it| starts_a_program(files.at(&it.dir)))
}
