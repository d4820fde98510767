//! The policy that `init` wrote still holds as the project grows, and in another checkout.

use crate::common::{Project, runners};
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running};

const NODE_TESTS: &str = r#"{"scripts": {"test": "node --test"}}"#;

fn node_test(condition: &str) -> String {
    format!("require('node:test')('holds', () => require('assert').ok({condition}));\n")
}

fn crate_named(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2024'\n")
}

fn set_up(project: Project) -> Project {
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
fn a_worktree_does_not_pass_on_the_packages_of_the_main_checkout() {
    let project = Project::with_files(&[
        ("package.json", r#"{"workspaces": ["libs/*"], "scripts": {"test": "npm test -ws"}}"#),
        (
            "libs/core/package.json",
            r#"{"name": "@s/core", "version": "1.0.0", "scripts": {"test": "node --test"}}"#,
        ),
        ("libs/core/index.js", "exports.fee = 10;\n"),
        (
            "libs/cli/package.json",
            r#"{"name": "cli", "version": "1.0.0", "scripts": {"test": "node --test"}}"#,
        ),
        ("libs/cli/a.test.js", &node_test("require('@s/core').fee === 10")),
        (".gitignore", "node_modules\npackage-lock.json\n.claude/worktrees\n"),
    ]);
    const INSTALL: &str = "npm install --offline --no-audit --no-fund";
    project.sh(INSTALL);
    let mut project = set_up(project);
    project.sh("git worktree add -q .claude/worktrees/fee");
    project.root.push(".claude/worktrees/fee");
    let turn = project.turn();
    turn.edit("libs/core/index.js", "10", "11");
    turn.stop().blocks("libs/core of another checkout");
    turn.shell(INSTALL);
    turn.stop().blocks("holds");
    turn.edit("libs/core/index.js", "11", "5 + 5");
    turn.stop().passes();
}

#[test]
#[ignore = "needs .ci/runners"]
fn python_tests_try_the_checkout_and_not_an_installed_copy() {
    for package in ["src/shop", "shop"] {
        let source = &format!("{package}/__init__.py");
        let project = Project::with_files(&[
            (CI, &running(&["pip install .", "pytest"])),
            ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
            (source, "FEE = 10\n"),
            ("tests/test_a.py", "import shop\n\ndef test_fee():\n    assert shop.FEE == 10\n"),
            (".gitignore", "__pycache__\n"),
        ]);
        project.sh(&format!(
            "python3 -m venv --without-pip ../venv && site=$(echo ../venv/lib/*/site-packages) && cp -r {package} $site \
             && echo {}/python/lib/*/site-packages > $site/runners.pth",
            runners().display()
        ));
        let python = project.root.join("../venv/bin/python");
        project.install("pytest", &format!(r#"exec '{}' -P -m pytest "$@""#, python.display()));
        let project = set_up(project);
        let turn = project.turn();
        turn.edit(source, "10", "111");
        turn.stop().blocks("test_fee");
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_lock_file_that_ci_holds_fixed_is_not_rewritten() {
    let ci = running(&["uv sync --locked", "uv run python -m unittest"]);
    let mut project = Project::with_files(&[
        (CI, &ci),
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
        (
            "test_a.py",
            "import unittest\n\nclass A(unittest.TestCase):\n    def test_a(self): pass\n",
        ),
        (".gitignore", "__pycache__\n.venv\n"),
    ]);
    project.env.push(("UV_OFFLINE".into(), "1".into()));
    project.sh("uv lock");
    let project = set_up(project);
    let turn = project.turn();
    turn.edit("pyproject.toml", "'1'", "'2'");
    turn.stop().blocks("uv.lock");
    assert_eq!(project.sh("git status --porcelain uv.lock"), "");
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
