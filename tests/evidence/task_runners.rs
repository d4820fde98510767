//! Tests that a task runner starts in several packages.

use crate::common::{Project, runners};
use crate::{accept_and_commit, blocked_turn, refuses_to_accept, running};

const TEST: &str = "const { test } = require('node:test');\n\
                    test('works', () => require('assert').strictEqual(require('./value'), 1));\n";

/// Packages `a` and `b` with one test of the same name. `b` depends on `a`, whose test fails.
fn workspace(run: &str) -> Project {
    // turbo needs a package manager to be named, and pnpm refuses to work for another.
    let manager = if run.starts_with("pnpm") { "" } else { r#""packageManager": "npm@11.0.0", "# };
    let root =
        format!(r#"{{"name": "all", "private": true, {manager}"workspaces": ["packages/*"]}}"#);
    let package = |name: &str, more: &str| {
        format!(
            r#"{{"name": "@x/{name}", "version": "1.0.0", "scripts": {{"test": "node --test"}}{more}}}"#
        )
    };
    let mut project = running(
        run,
        &[
            ("package.json", &root),
            (
                "pnpm-workspace.yaml",
                "packages: [packages/*]\nlinkWorkspacePackages: true\nverifyDepsBeforeRun: false\n",
            ),
            ("turbo.json", r#"{"tasks": {"test": {"dependsOn": ["^test"], "cache": false}}}"#),
            ("nx.json", r#"{"targetDefaults": {"test": {"dependsOn": ["^test"]}}}"#),
            ("packages/a/package.json", &package("a", "")),
            ("packages/a/a.test.js", TEST),
            ("packages/a/value.js", "module.exports = 2;\n"),
            ("packages/b/package.json", &package("b", r#", "dependencies": {"@x/a": "*"}"#)),
            ("packages/b/a.test.js", TEST),
            ("packages/b/value.js", "module.exports = 1;\n"),
        ],
    );
    for (name, value) in [
        ("TURBO_TELEMETRY_DISABLED", "1"),
        ("TURBO_NO_UPDATE_NOTIFIER", "1"),
        ("NX_DAEMON", "false"),
        ("NX_NO_CLOUD", "true"),
        ("npm_config_update_notifier", "false"),
    ] {
        project.env.push((name.into(), value.into()));
    }
    if run.contains("nx ") {
        let installed = runners().join("node/node_modules");
        project.link("node_modules", &installed);
    }
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn failures_are_named_with_their_package_and_excused_one_by_one() {
    for run in [
        "pnpm -r --no-bail --parallel test",
        "pnpm -r --no-bail --no-sort --stream --workspace-concurrency=1 test",
        "npm test --workspaces",
        "turbo run test --continue",
        "turbo run test --continue --log-order=grouped --log-prefix=none",
    ] {
        let project = workspace(run);
        accept_and_commit(&project);
        let saved = project.read("notyet.accepted.toml");
        assert!(saved.ends_with("\n\"packages/a/a.test.js > works\" = 1\n"), "{run}: {saved}");
        project.edit("packages/b/value.js", "1", "3");
        let checked = project.notyet(&["check"]);
        checked.exits(1).prints("packages/b/a.test.js:2 works: expected 1, got 3");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_package_that_never_ran_cannot_hide_behind_an_accepted_failure() {
    for (run, why) in [
        ("pnpm -r test", "add --no-bail"),
        ("pnpm -r --no-bail test", "add --no-sort --stream"),
        ("pnpm -r --no-bail --no-sort --workspace-concurrency=1 test", "add --no-sort --stream"),
        ("turbo run test", "add --continue"),
        ("turbo run test --continue=dependencies-successful", "add --continue"),
        ("nx run-many -t test", "nx left out"),
        ("CLAUDECODE=1 nx run-many -t test", "nx left out"),
    ] {
        refuses_to_accept(&workspace(run), why);
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_task_that_fails_without_naming_a_test_is_not_excused() {
    for run in
        ["pnpm -r --no-bail --parallel test", "npm test --workspaces", "turbo run test --continue"]
    {
        let project = workspace(run);
        accept_and_commit(&project);
        project.edit("packages/b/package.json", "node --test", "exit 1");
        project.notyet(&["check"]).exits(1).prints("failed too, and its output names no failure");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_fix_passes_although_the_task_runner_hides_what_passed() {
    for run in ["nx run-many -t test", "turbo run test --output-logs=errors-only"] {
        let project = workspace(run);
        project.edit("packages/b/value.js", "1", "3").commit();
        let agent = blocked_turn(&project, "packages/a/a.test.js:2 works");
        project.edit("packages/a/value.js", "2", "1");
        agent.stop().blocks("packages/b/a.test.js:2 works").never_prints("failed earlier");
        project.edit("packages/b/value.js", "3", "1");
        agent.stop().passes();
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn an_entry_without_its_package_excuses_one_package_only() {
    let project = workspace("npm test --workspaces");
    project.write("notyet.accepted.toml", "[check.tests]\n\"a.test.js > works\" = 1\n").commit();
    project.notyet(&["check"]).exits(0);
    project.edit("packages/b/value.js", "1", "3");
    project.notyet(&["check"]).exits(1);
}
