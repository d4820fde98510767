//! A check judges its own checkout, whatever another one or an installed copy holds.

use crate::common::{Project, runners};
use crate::growth::{node_test, set_up};
use crate::journey::installed;
use crate::written::{CI, running};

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
    project.write("node_modules/.vite/results.json", "{}");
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
fn what_fails_in_a_worktree_below_does_not_block_the_main_checkout() {
    let test = "test('fee', () => { expect(require('./fee').fee).toBe(10) })\n";
    let project = set_up(installed(&[
        ("package.json", r#"{"scripts": {"test": "jest", "lint": "eslint ."}}"#),
        ("eslint.config.js", "module.exports = [{ rules: { 'no-unused-vars': 'error' } }]\n"),
        ("fee.js", "exports.fee = 10\n"),
        ("fee.test.js", test),
        (".gitignore", "node_modules\n.claude/worktrees\n"),
    ]));
    project.sh("git worktree add -q .claude/worktrees/other");
    let broken = "const unused = 1\nexports.fee = 11\n";
    project.write(".claude/worktrees/other/fee.js", broken);
    let turn = project.turn();
    turn.write("fee.js", "exports.fee = 5 + 5\n");
    turn.stop().passes();
    turn.write("fee.js", broken);
    turn.stop().blocks("fee.test.js").blocks("unused").never_prints("worktrees/other");
}

#[test]
#[ignore = "needs .ci/runners"]
fn gofmt_reads_only_the_files_of_the_checkout() {
    let untidy = "package a\nfunc  f() {}\n";
    let project = set_up(installed(&[
        (CI, &running(&["test -z \"$(gofmt -l .)\""])),
        ("go.mod", "module a\n\ngo 1.21\n"),
        ("a.go", "package a\n"),
        ("b.go", "package a\n"),
        ("testdata/c.go", untidy),
        (".gitignore", ".claude/worktrees\n"),
    ]));
    project.write(".claude/worktrees/other/a.go", untidy);
    let turn = project.turn();
    turn.shell("rm b.go");
    turn.stop().passes();
    turn.write("new file.go", untidy);
    turn.stop().blocks("new file.go");
}
