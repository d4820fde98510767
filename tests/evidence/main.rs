//! What a command's output does to a verdict, through the real binary.

#[path = "../common/mod.rs"]
mod common;

mod accepting;
mod early_stops;
mod fingerprints;
mod following;
mod hollow;
mod reasons;
mod renames;
mod reports;
mod task_runners;
mod tools;

use std::path::Path;

use common::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/runners");

/// A project whose `tests` check prints `output.txt` and exits with the number in `code.txt`.
fn replaying(more_policy: &str) -> Project {
    let project = Project::new(&format!("[check.tests]\nrun = 'replay'\n{more_policy}"), &[]);
    project.install("replay", "cat output.txt; exit $(cat code.txt)");
    project
}

/// A recording's exit code and output, as if it had been made in this project.
fn recording(project: &Project, name: &str) -> (String, String) {
    let text = std::fs::read_to_string(Path::new(FIXTURES).join(format!("{name}.txt"))).unwrap();
    let text = text.replace("/home/user/project", project.root.to_str().unwrap());
    let (header, output) = text.split_once('\n').unwrap();
    let code = header.strip_prefix("exit ").unwrap().split(':').next().unwrap();
    let output = match output.split_once("<<<\n") {
        Some((before, rest)) => {
            let (record, after) = rest.split_once(">>>\n").unwrap();
            format!("{before}{}{after}", record.repeat(2000))
        }
        None => output.to_owned(),
    };
    (code.to_owned(), output)
}

fn replay(project: &Project, name: &str) {
    let (code, output) = recording(project, name);
    print(project, &code, &output);
}

fn print(project: &Project, code: &str, output: &str) {
    project.write("code.txt", code).write("output.txt", output);
}

/// A project with real `node --test` tests: each `(name, value)` asserts that the value is 1.
fn node_project(tests: &[(&str, u32)]) -> Project {
    let lines: String = tests
        .iter()
        .map(|(name, value)| format!("it('{name}', () => equal({value}, 1));\n"))
        .collect();
    let imports =
        "const { it } = require('node:test'), { strictEqual: equal } = require('node:assert');";
    Project::new(
        "[check.tests]\nrun = 'node --test'\n",
        &[("shelf.test.js", &format!("{imports}\n{lines}"))],
    )
}

/// A project whose only check is `run`, and that ignores what real runners leave behind.
fn running(run: &str, files: &[(&str, &str)]) -> Project {
    let ignored =
        "node_modules\n__pycache__\n.*_cache\n*.cache\n.turbo\n.nx\n.gradle\nbuild\ntarget\n";
    let policy = format!("[check.tests]\nrun = '''{run}'''\n");
    Project::new(&policy, &[files, &[(".gitignore", ignored)]].concat())
}

fn accept_and_commit(project: &Project) {
    project.notyet(&["accept", "--save"]).exits(0).never_prints("cannot be accepted");
    project.commit();
}

#[track_caller]
fn refuses_to_accept(project: &Project, why: &str) {
    project.notyet(&["accept", "--save"]).prints("cannot be accepted").prints(why);
    assert!(!project.root.join("notyet.accepted.toml").exists());
}

/// A turn that changes something harmless, and is blocked for what already fails.
#[track_caller]
fn blocked_turn<'a>(project: &'a Project, failure: &str) -> common::Session<'a> {
    let agent = project.turn();
    project.write("touched", "");
    agent.stop().blocks(failure);
    agent
}

/// With a throwaway HOME, every test would compile Go's standard library again.
fn go_cache() -> (String, String) {
    ("GOCACHE".into(), common::runners().join("go-cache").display().to_string())
}
