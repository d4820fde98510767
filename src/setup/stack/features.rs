//! The few runs of Cargo that stand for all the sets of features that CI tries.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::folder::{self, Files};
use super::options::ALL_FEATURES;
use super::pattern;
use super::program::{Language, Role};

const OPTION: &str = "(?:--features|-F)[= ](<word>)";
const NO_DEFAULT: &str = "--no-default-features";

pub fn condensed(mut candidates: Vec<Candidate>, files: &Files) -> Vec<Candidate> {
    let typed = candidates.clone();
    candidates.retain(|check| !typed.iter().any(|other| is_compiled_by(check, other)));
    let runs: Vec<&Candidate> = typed.iter().filter(|it| tests_with_defaults(it)).collect();
    for candidate in candidates.iter_mut().filter(|it| tests_with_defaults(it)) {
        let counts = || {
            let alike =
                runs.iter().filter(|it| (&it.dir, &it.env) == (&candidate.dir, &candidate.env));
            alike.map(|it| count(it))
        };
        let is_leanest = counts().min() == Some(count(candidate));
        let is_outdone = counts().any(|it| it > count(candidate) && it < usize::MAX);
        // Code for when a feature is off is compiled only by the leanest run.
        if is_leanest && is_outdone && has_code_for_absence(&candidate.dir, files) {
            candidate.parts[0].variant.insert("fewest features".into());
            continue;
        }
        if !features(candidate).is_empty() {
            unite(candidate, &runs);
        }
    }
    candidates
}

fn is_cargo(candidate: &Candidate) -> bool {
    matches!(&candidate.parts[..], [part] if part.language == Language::Rust)
        && candidate.run.starts_with("cargo ")
}

/// Whether it is a `cargo check` with a set of features.
pub fn is_check_of_features(candidate: &Candidate) -> bool {
    candidate.parts[0].name() == Some("cargo-check")
}

fn tests_with_defaults(candidate: &Candidate) -> bool {
    is_cargo(candidate) && candidate.role() == Role::Tests && !candidate.run.contains(NO_DEFAULT)
}

fn features(candidate: &Candidate) -> BTreeSet<&str> {
    let lists = pattern::capture_all(OPTION, &candidate.run).into_iter();
    lists.flat_map(|list| pattern::capture_all(r"([\w/-]+)", list)).collect()
}

fn packages(candidate: &Candidate) -> BTreeSet<&str> {
    pattern::capture_all(" (?:-p|--package)[= ](<word>)", &candidate.run).into_iter().collect()
}

fn count(candidate: &Candidate) -> usize {
    if candidate.run.contains(ALL_FEATURES) { usize::MAX } else { features(candidate).len() }
}

fn has_code_for_absence(dir: &str, files: &Files) -> bool {
    files.remembered(format!("absent features {dir}"), || {
        let folder = files.at(dir);
        let mut sources = folder.matching("**/src/**/*.rs").take(200);
        sources.any(|file| folder.mentions(file, r"not\((any\()?feature"))
    })
}

/// Whether it is a `cargo check` of code that a test run or clippy compiles anyway.
pub fn is_compiled_by(check: &Candidate, other: &Candidate) -> bool {
    let has_same_features = || match [check, other].map(|it| it.run.contains(NO_DEFAULT)) {
        [true, true] => features(check) == features(other),
        [false, false] if other.run.contains(ALL_FEATURES) => true,
        [false, false] => {
            !check.run.contains(ALL_FEATURES) && features(check).is_subset(&features(other))
        }
        _ => false,
    };
    let takes_its_crates = || {
        let part = &other.parts[0];
        let (own, its) = (packages(check), packages(other));
        (part.takes_workspace || (other.dir == check.dir && !check.parts[0].takes_workspace))
            && (its.is_empty() || (!own.is_empty() && own.is_subset(&its)))
    };
    is_cargo(check)
        && is_cargo(other)
        && is_check_of_features(check)
        && [Role::Tests, Role::Lint].contains(&other.role())
        && folder::is_within(&check.dir, &other.dir)
        && takes_its_crates()
        && has_same_features()
}

/// Features only add to a crate, so a run with all of them stands for a run with each.
fn unite(candidate: &mut Candidate, runs: &[&Candidate]) {
    let without_features = |it: &Candidate| pattern::without_words(&[OPTION.into()], &it.run);
    let plain = without_features(candidate);
    let alike = runs.iter().filter(|it| {
        (&it.dir, &it.env) == (&candidate.dir, &candidate.env) && without_features(it) == plain
    });
    let enabled = alike.clone().flat_map(|it| it.parts[0].enabled.clone()).collect();
    let names: BTreeSet<&str> = alike.flat_map(|it| features(it)).collect();
    let (own, passed_on) = plain.split_at(plain.find(" -- ").unwrap_or(plain.len()));
    candidate.run = format!("{own} --features {}{passed_on}", Vec::from_iter(names).join(","));
    candidate.parts[0].enabled = enabled;
}
