//! A check that reads a build makes that build first, so that it cannot pass on stale output.

use crate::written::{CI, PYTEST, checks, running};

const BUILT: (&str, &str) = (
    "packages/a/package.json",
    r#"{"name": "a", "main": "lib/index.js", "scripts": {"build": "tsc", "test": "mocha"}}"#,
);
const USER: (&str, &str) = (
    "packages/b/package.json",
    r#"{"name": "b", "dependencies": {"a": "1.0.0"}, "scripts": {"test": "mocha"}}"#,
);
const WORKSPACE: (&str, &str) = ("pnpm-workspace.yaml", "packages: ['packages/*']\n");

#[test]
fn a_workspace_is_built_before_its_tests_wherever_ci_builds_it() {
    let in_two_jobs = "on: push\njobs:\n  make: {steps: [{run: pnpm -r build}]}\n  \
                       test: {needs: make, steps: [{run: pnpm -r test}]}\n";
    for ci in [&running(&["pnpm -r build", "pnpm -r test"]), in_two_jobs] {
        let written = checks(&[(CI, ci), WORKSPACE, BUILT, USER]);
        assert_eq!(written[0], "pnpm -r build && pnpm -r --no-bail test [mocha]");
    }
    let ci = running(&["pnpm -r build", "cd packages/b && pnpm test"]);
    let written = checks(&[(CI, &ci), WORKSPACE, BUILT, USER]);
    let expected = "packages/b: (cd ../.. && pnpm -r build) && pnpm test [mocha]";
    assert!(written.iter().any(|it| it == expected), "{written:?}");
}

#[test]
fn only_a_check_that_reads_the_output_builds() {
    let manifest = r##"{"name": "a", "exports": "./dist/a.js", "imports": {"#a": "./dist/a.js"}, "scripts":
        {"build": "tsup", "build:docs": "typedoc", "test": "vitest run", "e2e": "playwright test"}}"##;
    let ci = running(&["npm run build", "npm run build:docs", "npm test", "npm run e2e"]);
    let shim = ("index.js", "module.exports = require('./dist/a')");
    for (import, tests) in [
        ("../src/a", "npm test [vitest]"),
        ("../dist/a.js", "npm run build && npm test [vitest]"),
        ("a", "npm run build && npm test [vitest]"),
        ("#a", "npm run build && npm test [vitest]"),
        ("../index", "npm run build && npm test [vitest]"),
    ] {
        let test = format!("import a from '{import}'");
        let files =
            [(CI, &*ci), ("package.json", manifest), ("src/a.js", ""), ("test/a.js", &test), shim];
        assert_eq!(checks(&files), [tests, "npm run build && npm run e2e [] later"]);
    }
}

#[test]
fn turbo_is_trusted_to_build_only_where_the_task_depends_on_that() {
    let root = ("package.json", r#"{"scripts": {"build": "turbo build", "test": "turbo test"}}"#);
    let ci = running(&["pnpm build", "pnpm test"]);
    for (rule, expected) in [
        (r#"{"dependsOn": ["^build"]}"#, "pnpm exec turbo test --continue [mocha]"),
        ("{}", "pnpm build && pnpm test [mocha]"),
    ] {
        let turbo = format!(r#"{{"tasks": {{"test": {rule}}}}}"#);
        let written = checks(&[(CI, &ci), root, ("turbo.json", &turbo), WORKSPACE, BUILT, USER]);
        assert_eq!(written[0], expected);
    }
}

#[test]
fn a_build_that_checks_the_types_of_each_package_is_one_check() {
    let ci = running(&["pnpm -r build"]);
    let written = checks(&[(CI, &ci), WORKSPACE, BUILT, USER]);
    assert_eq!(written[1..], ["pnpm -r --no-bail build [tsc]"]);
}

#[test]
fn uv_is_told_to_compile_an_extension_again() {
    let project = "[project]\nname = 'a'\n[build-system]\nbuild-backend = 'maturin'\n\
                   [dependency-groups]\ndev = ['pytest']\n";
    let files = [("pyproject.toml", project), ("uv.lock", ""), ("Cargo.toml", "[package]"), PYTEST];
    assert_eq!(checks(&files), ["uv run --reinstall-package a pytest [pytest]"]);
}

#[test]
fn a_test_script_that_cannot_be_read_gets_the_build_that_ci_makes() {
    let manifest = r#"{"scripts": {"build": "tsc", "test": "./run_tests.sh"}}"#;
    let ci = running(&["npm run build", "npm test"]);
    let files = [(CI, &*ci), ("package.json", manifest), ("run_tests.sh", "node cli.js a.txt\n")];
    assert_eq!(checks(&files)[0], "npm run build && npm test []");
}

#[test]
fn tests_that_are_themselves_built_are_built_first() {
    let manifest =
        r#"{"scripts": {"build": "node build.js", "test": "mocha 'dist/**/*_spec.js'"}}"#;
    assert_eq!(checks(&[("package.json", manifest)]), ["npm run build && npm test [mocha]"]);
}

#[test]
fn an_addon_that_the_install_compiles_is_built_before_its_tests() {
    let manifest = r#"{"scripts": {"build": "node-gyp build", "test": "mocha"}}"#;
    let ci = running(&["npm ci", "npm test"]);
    let files = [(CI, &*ci), ("package.json", manifest), ("test/a.js", "")];
    assert_eq!(checks(&files), ["npm run build && npm test [mocha]"]);
}
