//! The policy that `init` writes for some files, in a form that is easy to compare.

use notyet::policy::Policy;

use crate::common::Project;

pub type Files<'a> = &'a [(&'a str, &'a str)];

pub fn checks(files: Files) -> Vec<String> {
    let project = Project::with_files(files);
    project.notyet(&["init"]).exits(0);
    checks_in(&project)
}

/// Each as `dir: VARIABLE=value command [tools]`, with `later` after one that no stop runs.
pub fn checks_in(project: &Project) -> Vec<String> {
    let policy = Policy::parse(&project.read("notyet.toml"), "notyet.toml").unwrap();
    let describe = |check: &notyet::policy::Check| {
        let run = check.command().expect("init writes only commands");
        let dir = if run.dir.is_empty() { String::new() } else { format!("{}: ", run.dir) };
        let env: String = run.env.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        let tools: Vec<&str> = run.tools.iter().map(|tool| tool.name).collect();
        let later = if check.at_stop { "" } else { " later" };
        format!("{dir}{env}{} [{}]{later}", run.command, tools.join(" "))
    };
    policy.checks.iter().map(describe).collect()
}

/// A workflow for pull requests with one job. `job` is YAML in flow style, without its braces.
pub fn workflow(job: &str) -> String {
    format!("on: [pull_request]\njobs:\n  main: {{ runs-on: ubuntu-latest, {job} }}\n")
}

/// A workflow that runs each of these in a step.
pub fn running(commands: &[&str]) -> String {
    let steps: Vec<_> = commands.iter().map(|run| serde_json::json!({ "run": run })).collect();
    workflow(&format!("steps: {}", serde_json::Value::from(steps)))
}

pub const CI: &str = ".github/workflows/ci.yml";
pub const PYTEST: (&str, &str) = ("tests/test_a.py", "def test_a():\n    assert a\n");
pub const GOFMT: &str =
    "git grep -lz --untracked '' -- '*.go' ':!vendor' ':!*testdata/*' | xargs -0 gofmt -l []";
