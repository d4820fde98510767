//! What GitHub Actions makes of our output.

use crate::common::Project;

/// The lines that the runner would obey, other than our own annotations.
fn commands(output: &str) -> Vec<&str> {
    let is_ours = |line: &str| line.starts_with("::") && line.contains("title=notyet");
    let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
    output.split(['\n', '\r']).filter(|line| is_command(line) && !is_ours(line)).collect()
}

#[test]
fn nobodys_text_becomes_a_workflow_command() {
    let policy = "[check.tests]\nrun = 'cat output; exit 1'\n[check.other]\nrun = 'cat plain; exit 1'\n\
                  [check.todo]\ngrep = 'TODO'\nmax = 0\npaths = ['*.txt']\n";
    let output = "TAP version 13\nnot ok 1 - ::error::x\n1..1\n# tests 1\n# pass 0\n# fail 1\n";
    let files = [
        ("output", output),
        ("plain", "::stop-commands::x\n  ::add-mask::y\na ##[error]z\n"),
        ("::warning::a.txt", "TODO ##[group]b\n"),
    ];
    let mut project = Project::new(policy, &files);
    project.env.push(("GITHUB_ACTIONS".into(), "true".into()));
    for format in ["text", "json", "github"] {
        let output = project.notyet(&["check", "--format", format]);
        output.exits(1).prints("::warning::a.txt").prints("::error::x");
        assert_eq!(commands(&output.stdout), [""; 0], "{format}");
    }
    let log = project.notyet(&["log", "other"]);
    assert_eq!(commands(&log.prints("add-mask").stdout), [""; 0]);
    let error = project.notyet(&["check", "--base", "##[error]"]);
    assert_eq!(commands(&error.exits(2).stderr), [""; 0]);
    let json = project.notyet(&["check", "--format", "json"]).json();
    assert!(json.to_string().contains("TODO ##[group]b"));
}

#[test]
fn every_annotation_fits_githubs_limit() {
    let policy = "[check.todo]\ngrep = 'TODO'\nmax = 0\npaths = ['*.txt']\n";
    let lines: String = (0..300).map(|n| format!("TODO {n} {}\n", "é%".repeat(30))).collect();
    let project = Project::new(policy, &[("a.txt", &lines)]);
    let output = project.notyet(&["check", "--format", "github"]);
    output.exits(1).prints("The job summary has the rest.");
    assert!(output.stdout.lines().all(|line| line.len() < 4096), "{}", output.stdout);
}
