//! What the manual and the examples show is true.

use std::fs;
use std::path::{Path, PathBuf};

use notyet::policy::{Accepted, Policy};

use crate::common::Project;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn files_below(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| {
        if path.is_dir() { files_below(&path, extension) } else { vec![path] }
    };
    paths
        .flat_map(below)
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    [
        files_below(&root.join("docs"), "md"),
        files_below(&root.join("examples"), "md"),
        vec![root.join("README.md")],
    ]
    .concat()
}

#[test]
fn every_policy_in_the_manual_and_the_examples_loads() {
    let mut shown: Vec<(PathBuf, String)> = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        shown.extend(
            text.split("```toml\n")
                .skip(1)
                .map(|block| (page.clone(), block.split("```").next().unwrap().to_owned())),
        );
    }
    let examples = files_below(&Path::new(ROOT).join("examples"), "toml");
    shown
        .extend(examples.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())));
    assert!(shown.len() > 12);
    for (path, text) in shown {
        let is_acceptances = text.lines().any(|line| line == "version = 1");
        let loaded = if is_acceptances {
            Accepted::parse(&text).map(drop)
        } else {
            Policy::parse(&text, &path.display().to_string()).map(drop)
        };
        loaded.unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.contains("://") && !target.contains(' ')) {
            assert!(page.parent().unwrap().join(target).exists(), "{}: {target}", page.display());
        }
    }
}

#[test]
fn each_shell_gets_completions_for_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Project::without_git().notyet(&["completions", shell]).exits(0).prints("restore");
    }
}

#[test]
fn each_example_goal_blocks_until_it_is_met() {
    let long = "line\n".repeat(301);
    for (example, goal, fix) in [
        ("green", "green", "echo fixed > src/app.js"),
        ("migrate", "migrate", "echo 'fixed Client' > src/app.js"),
        ("split", "split", "echo fixed > src/app.js; echo short > src/long.js"),
    ] {
        let policy = fs::read_to_string(format!("{ROOT}/examples/goals/{example}.toml")).unwrap();
        let project = Project::new(
            &policy,
            &[("src/app.js", "LegacyApi"), ("src/long.js", &long), ("test/app.test.js", "")],
        );
        project.install("npm", "grep -q fixed src/app.js");
        let session = project.session();
        session.slash(&format!("goal {goal}"));
        session.stop().blocks("attempt 1");
        project.sh(fix);
        session.stop().tells(&format!("The goal ({goal}) is met."));
    }
}
