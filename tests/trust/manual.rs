//! What the manual and the examples show is true.

use std::fs;
use std::path::{Path, PathBuf};

use notyet::policy::{Accepted, Policy};

use crate::common::{NOTYET, Output, Project};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_below(dir: &Path, extension: &str) -> Vec<PathBuf> {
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
fn the_completions_are_current() {
    for (shell, file) in [("bash", "notyet.bash"), ("zsh", "_notyet"), ("fish", "notyet.fish")] {
        let generated =
            Project::without_git().notyet(&["completions", shell]).exits(0).stdout.clone();
        let path = Path::new(ROOT).join("completions").join(file);
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        assert!(
            fs::read_to_string(path).unwrap() == generated,
            "run `UPDATE_GENERATED=1 cargo test`"
        );
    }
}

#[test]
fn the_demo_is_blocked_caught_and_passed_as_the_readme_shows() {
    let demo = Output::of(
        Project::without_git()
            .command("sh")
            .arg(format!("{ROOT}/examples/demo/run.sh"))
            .env("NOTYET", NOTYET)
            .envs(toolchain()),
    );
    demo.exits(0).prints("attempt 1 of 5").prints("#[ignore]").prints("notyet: passed");
    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let block = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    block.lines().for_each(|line| _ = demo.prints(line));
}

/// With a throwaway HOME, rustup must be told where the toolchain is.
fn toolchain() -> impl Iterator<Item = (&'static str, String)> {
    ["RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var(name).ok()?)))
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

/// Imports go down the rows of docs/architecture.md.
#[test]
fn a_module_imports_only_from_rows_below_it() {
    let rows = [
        "error text",
        "policy process store",
        "tree",
        "check",
        "gate",
        "host report",
        "setup",
        "cli",
    ];
    let row = |module: &str| rows.iter().position(|row| row.split(' ').any(|name| name == module));
    let source = Path::new(ROOT).join("src");
    for file in files_below(&source, "rs") {
        let module = file
            .strip_prefix(&source)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let text = fs::read_to_string(&file).unwrap();
        for rest in text.split("crate::").skip(1) {
            let names = rest.strip_prefix('{').map_or_else(
                || rest.split(|c: char| !c.is_alphabetic()).next().unwrap(),
                |list| list.split('}').next().unwrap(),
            );
            for imported in names.split(',').map(str::trim).filter(|name| *name != module) {
                assert!(row(imported) < row(module), "{} imports {imported}", file.display());
            }
        }
    }
}
