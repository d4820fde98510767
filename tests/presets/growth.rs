//! The policy that `init` wrote still holds as the project grows.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running};

const NODE_TESTS: &str = r#"{"scripts": {"test": "node --test"}}"#;

pub fn node_test(condition: &str) -> String {
    format!("require('node:test')('holds', () => require('assert').ok({condition}));\n")
}

pub fn crate_named(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2024'\n")
}

pub fn set_up(project: Project) -> Project {
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
    project
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_package_that_gains_its_first_test_is_tested() {
    let root =
        r#"{"workspaces": ["apps/*", "libs/*"], "scripts": {"test": "npm test -ws --if-present"}}"#;
    let project = set_up(installed(&[
        ("package.json", root),
        ("apps/web/package.json", NODE_TESTS),
        ("apps/web/a.test.js", &node_test("true")),
        ("libs/ui/package.json", "{}"),
        (".gitignore", "node_modules\n"),
    ]));
    assert_eq!(checks_in(&project), ["{apps/*,libs/*}: npm run --if-present test [node]"]);
    let turn = project.turn();
    turn.write("libs/ui/package.json", NODE_TESTS).write("libs/ui/a.test.js", &node_test("false"));
    turn.stop().blocks("libs/ui/a.test.js");
}

#[test]
fn a_package_that_ci_leaves_out_stays_out() {
    let files = [
        (CI, &*running(&["npm test -w apps/web", "npm test -w libs/ui"])),
        ("package.json", r#"{"workspaces": ["apps/*", "libs/*"]}"#),
        ("apps/web/package.json", NODE_TESTS),
        ("libs/ui/package.json", NODE_TESTS),
        ("examples/a/package.json", NODE_TESTS),
    ];
    assert_eq!(checks(&files), ["{apps/*,libs/*}: npm test [node]"]);
    let lint = r#"{"scripts": {"lint": "eslint ."}}"#;
    let files = [
        (CI, &*running(&["npm run lint -w apps/web"])),
        files[1],
        ("apps/web/package.json", lint),
        ("libs/ui/package.json", lint),
    ];
    assert_eq!(checks(&files), ["apps/web: npm run lint [eslint]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_crate_outside_the_folders_of_the_others_is_tested() {
    let project = set_up(installed(&[
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\nresolver = '3'\n"),
        ("crates/a/Cargo.toml", &crate_named("a")),
        ("crates/a/src/lib.rs", "#[test]\nfn adds() { assert_eq!(2 + 2, 4) }\n"),
        ("crates/b/Cargo.toml", &crate_named("b")),
        ("crates/b/src/lib.rs", ""),
        (".gitignore", "target\nCargo.lock\n"),
    ]));
    let turn = project.turn();
    turn.write("crates/b/src/lib.rs", "pub fn b() {}\n");
    turn.stop().passes().never_prints("workspace").never_prints("crates/a");

    let turn = project.turn();
    turn.edit("Cargo.toml", "'crates/*'", "'crates/*', 'xtask'");
    turn.write("xtask/Cargo.toml", &crate_named("xtask")).write("xtask/src/lib.rs", "");
    turn.stop().passes();
    project.commit();
    project.notyet(&["doctor"]).prints("this workspace's xtask");
    let turn = project.turn();
    turn.write("xtask/src/lib.rs", "oops(");
    turn.stop().blocks("xtask/src/lib.rs");
}

#[test]
fn crates_that_ask_for_other_features_of_a_dependency_are_built_together() {
    let of = |second: &str| {
        checks(&[
            ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\n"),
            ("a/Cargo.toml", "[dependencies]\nx = { version = '1', features = ['y'] }\n"),
            ("b/Cargo.toml", &format!("[dependencies]\n{second}\n")),
        ])
    };
    assert_eq!(of("x = '1'"), ["cargo test --no-fail-fast --workspace [cargo]"]);
    assert!(of("z = '1'").contains(&"*: cargo test --no-fail-fast [cargo]".into()));
}

#[test]
fn a_uv_member_whose_test_names_a_file_from_the_top_is_tested_from_there() {
    let files = [
        (
            "pyproject.toml",
            "[dependency-groups]\ndev = ['pytest']\n[tool.uv.workspace]\nmembers = ['libs/*']\n",
        ),
        ("libs/a/pyproject.toml", ""),
        ("libs/a/tests/test_a.py", PYTEST.1),
        ("libs/b/pyproject.toml", ""),
        ("libs/b/tests/test_b.py", "def test_b():\n    open('libs/b/data.json')\n"),
    ];
    assert_eq!(checks(&files), ["uv run --all-packages python -m pytest [pytest]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_project_with_no_test_passes_until_it_has_one_that_does_not_run() {
    let rust = [
        ("Cargo.toml", &*crate_named("a")),
        ("src/lib.rs", "pub fn a() {}\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ];
    let go = [("go.mod", "module a\n\ngo 1.21\n"), ("a.go", "package a\n")];
    let hidden_go_test =
        "//go:build never\n\npackage a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {}\n";
    let cases = [
        (&rust[..], "src/unused.rs", "#[test]\nfn a() {}\n"),
        (&go[..], "a_test.go", hidden_go_test),
    ];
    for (files, test_file, test) in cases {
        let project = set_up(installed(files));
        let (source, text) = files[1];
        let turn = project.turn();
        turn.write(source, &format!("{text}// More.\n"));
        turn.stop().passes();
        turn.write(test_file, test);
        turn.stop().blocks("ran no test");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn deleting_every_test_is_no_way_to_have_none() {
    let code = "pub fn two() -> u8 { 2 }\n";
    let project = set_up(installed(&[
        ("Cargo.toml", &crate_named("a")),
        ("src/lib.rs", &format!("{code}\n#[test]\nfn counts() {{ assert_eq!(two(), 2) }}\n")),
        (".gitignore", "target\nCargo.lock\n"),
    ]));
    let turn = project.turn();
    turn.write("src/lib.rs", &code.replace("2 }", "3 }"));
    turn.stop().blocks("counts");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_readme_that_cargo_names_is_tested() {
    let project = set_up(installed(&[
        ("Cargo.toml", &format!("{}readme = 'README.md'\n", crate_named("a"))),
        ("src/lib.rs", "#![doc = include_str!(concat!(\"../\", env!(\"CARGO_PKG_README\")))]\n"),
        ("README.md", "```\nassert!(true);\n```\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ]));
    let turn = project.turn();
    turn.edit("README.md", "true", "false");
    turn.stop().blocks("README.md");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_test_script_that_ci_would_run_is_run_once_it_exists() {
    let ci = running(&["npm test --if-present"]);
    let project =
        set_up(installed(&[(CI, &ci), ("package.json", "{}"), (".gitignore", "node_modules\n")]));
    let turn = project.turn();
    turn.write("package.json", NODE_TESTS).write("a.test.js", &node_test("false"));
    turn.stop().blocks("a.test.js");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_helper_that_a_runner_has_made_is_no_test() {
    let project = installed(&[("lib/a.rb", "A = 1\n")]);
    project.sh("rspec --init");
    let project = set_up(project);
    assert_eq!(checks_in(&project), ["rspec [rspec]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn the_failure_of_a_package_goes_with_it() {
    let project = set_up(installed(&[
        ("package.json", r#"{"workspaces": ["p/*"], "scripts": {"test": "npm test -ws"}}"#),
        ("p/a/package.json", NODE_TESTS),
        ("p/a/a.test.js", &node_test("true")),
        ("p/b/package.json", NODE_TESTS),
        (".gitignore", "node_modules\n"),
    ]));
    let turn = project.turn();
    turn.write("p/b/b.test.js", &node_test("false"));
    turn.stop().blocks("p/b");
    turn.hand_over();
    project.notyet(&["status"]).exits(1).prints("p/b");
    project.sh("rm -r p/b");
    project.commit();
    project.notyet(&["check"]).exits(0);
    assert_eq!(project.status()["open"], serde_json::json!([]));
}

#[test]
fn a_program_is_not_taken_for_a_script_that_a_package_may_lack() {
    let files = [
        (CI, &*running(&["cd p/a && bun test", "cd p/b && bun test"])),
        ("package.json", r#"{"workspaces": ["p/*"]}"#),
        ("p/a/package.json", "{}"),
        ("p/b/package.json", "{}"),
        ("p/c/package.json", "{}"),
    ];
    assert_eq!(checks(&files), ["p/a: bun test [bun]", "p/b: bun test [bun]"]);
}

#[test]
fn pnpm_gets_no_option_with_which_a_script_would_skip_its_program() {
    let of = |script: &str| {
        checks(&[
            (CI, &running(&["pnpm -r lint"])),
            ("pnpm-workspace.yaml", "packages: ['p/*']\n"),
            ("p/a/package.json", &format!(r#"{{"scripts": {{"lint": "{script}"}}}}"#)),
            ("p/b/package.json", "{}"),
        ])
    };
    assert_eq!(of("pnpm exec eslint ."), ["p/*: pnpm run --if-present lint [eslint]"]);
    assert_eq!(of("pnpm eslint ."), ["p/a: pnpm run lint [eslint]"]);
}
