//! One check for the packages of a workspace.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running};

const VITEST: &str = r#"{"scripts": {"test": "vitest run"}}"#;
const PACKAGES: [(&str, &str); 2] =
    [("packages/a/package.json", VITEST), ("packages/b/package.json", VITEST)];

fn with_root(script: &str, more: &[(&str, &str)]) -> Vec<String> {
    let root = format!(r#"{{"workspaces": ["packages/*"], "scripts": {{"test": "{script}"}}}}"#);
    checks(&[&[("package.json", root.as_str())], &PACKAGES[..], more].concat())
}

#[test]
fn a_recursive_script_becomes_the_command_of_each_package() {
    assert_eq!(with_root("npm test --workspaces", &[]), ["packages/*: npm test [vitest]"]);
    assert_eq!(with_root("pnpm -r test", &[]), ["packages/*: pnpm test [vitest]"]);
    assert_eq!(
        with_root("yarn workspaces foreach -A run test", &[]),
        ["packages/*: yarn test [vitest]"]
    );
    assert_eq!(
        with_root("pnpm -r test", &[("packages/c/package.json", "{}")]),
        ["packages/*: pnpm run --if-present test [vitest]"]
    );
}

#[test]
fn one_runner_for_all_packages_and_turbo_are_left_alone() {
    assert_eq!(with_root("vitest run", &[]), ["npm test [vitest]"]);
    assert_eq!(
        with_root("turbo run test", &[]),
        ["npx --no-install turbo run test --continue [vitest]"]
    );
    let ci = running(&["npx nx affected -t test --base=origin/main"]);
    assert_eq!(with_root("true", &[(CI, &ci)]), ["npx --no-install nx run-many -t test [vitest]"]);
}

#[test]
fn crates_are_tested_one_by_one_unless_features_make_that_differ() {
    let root = ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\n");
    let with_second = |manifest| {
        checks(&[root, ("crates/a/Cargo.toml", "[package]\n"), ("crates/b/Cargo.toml", manifest)])
    };
    assert_eq!(
        with_second("[package]\n"),
        [
            "crates/*: cargo test --no-fail-fast [cargo]",
            "cargo test --no-fail-fast --workspace [cargo]"
        ]
    );
    assert_eq!(
        with_second("[package]\n[features]\n"),
        ["cargo test --no-fail-fast --workspace [cargo]"]
    );
}

#[test]
fn each_go_module_and_uv_member_runs_its_own_tests() {
    let modules = [
        ("svc/a/go.mod", ""),
        ("svc/a/a_test.go", ""),
        ("svc/b/go.mod", ""),
        ("svc/b/b_test.go", ""),
    ];
    assert_eq!(checks(&modules), ["svc/*: go test -v ./... [go]", "svc/*: go vet ./... [go-vet]"]);
    let members = [
        (
            "pyproject.toml",
            "[dependency-groups]\ndev = ['pytest']\n[tool.uv.workspace]\nmembers = ['libs/*']\n",
        ),
        ("libs/a/pyproject.toml", ""),
        ("libs/a/tests/test_a.py", PYTEST.1),
        ("libs/b/pyproject.toml", ""),
        ("libs/b/tests/test_b.py", PYTEST.1),
    ];
    let run = "uv run --all-packages python -m pytest [pytest]";
    assert_eq!(checks(&members), [&format!("libs/*: {run}"), run]);
}

#[test]
fn a_build_comes_first_unless_every_import_of_a_neighbour_leads_to_its_source() {
    let of = |paths: &str| {
        checks(&[
            (CI, &running(&["nr build", "nr typecheck", "nr test"])),
            (
                "package.json",
                r#"{"workspaces": ["p/*"], "scripts": {"build": "unbuild", "typecheck": "tsc", "test": "vitest run"}}"#,
            ),
            ("vitest.config.ts", "tsconfigPaths: true"),
            (
                "tsconfig.json",
                &format!(r#"{{"compilerOptions": {{"noEmit": true, "paths": {{{paths}}}}}}}"#),
            ),
            (
                "p/a/package.json",
                r#"{"name": "a", "exports": {".": "./dist/a.js", "./b": "./dist/b.js"}}"#,
            ),
            ("p/c/package.json", r#"{"name": "c", "devDependencies": {"a": "*"}}"#),
        ])
    };
    assert_eq!(
        of(r#""a": ["p/a/src"]"#),
        ["npm run build && npm test [vitest]", "npm run build && npm run typecheck [tsc]"]
    );
    assert_eq!(
        of(r#""a": ["p/a/src"], "a/b": ["p/a/src/b"]"#),
        ["npm test [vitest]", "npm run typecheck [tsc]"]
    );
}

#[test]
fn a_script_that_runs_in_every_package_after_a_build_is_named_for_itself() {
    let package = r#"{"name": "a", "main": "dist/a.js", "devDependencies": {"a": "*"}, "scripts": {"types": "tsc"}}"#;
    let project = Project::with_files(&[
        (CI, &running(&["npm run build", "npm run types --workspaces", "mypy"])),
        ("package.json", r#"{"workspaces": ["p/*"], "scripts": {"build": "unbuild"}}"#),
        ("p/a/package.json", package),
    ]);
    project
        .notyet(&["init", "--dry-run"])
        .exits(0)
        .prints("[check.types]\nrun = \"npm run build &&");
}

#[test]
#[ignore = "needs .ci/runners"]
fn no_task_cache_answers_for_a_file_outside_the_packages() {
    let turbo = ("turbo run test", ("turbo.json", r#"{"tasks": {"test": {}}}"#));
    let nx =
        ("nx run-many -t test", ("nx.json", r#"{"targetDefaults": {"test": {"cache": true}}}"#));
    for (script, settings) in [turbo, nx] {
        for import in ["vectors/sum.json", "sum"] {
            let test = format!(
                "require('node:test')('adds', () => require('assert').equal(require('../../{import}'), 3));\n"
            );
            let manifest = format!(
                r#"{{"name": "all", "packageManager": "npm@11.0.0", "workspaces": ["packages/*"],
                    "scripts": {{"test": "{script}"}}}}"#
            );
            let data = &format!("{}.json", import.trim_end_matches(".json"));
            let mut project = crate::journey::installed(&[
                ("package.json", &manifest),
                settings,
                ("packages/a/package.json", r#"{"name": "a", "scripts": {"test": "node --test"}}"#),
                ("packages/a/a.test.js", &test),
                (data, "3\n"),
                (".gitignore", "node_modules\n.turbo\n.nx\n"),
            ]);
            for (name, value) in
                [("TURBO_TELEMETRY_DISABLED", "1"), ("NX_DAEMON", "false"), ("NX_NO_CLOUD", "true")]
            {
                project.env.push((name.into(), value.into()));
            }
            project.notyet(&["init"]).exits(0);
            project.commit();
            project.notyet(&["check"]).exits(0);
            let turn = project.turn();
            project.write(data, "4\n");
            turn.stop().blocks("uncached");
            project.write(data, "3 \n");
            turn.stop().passes();
        }
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn nextest_passes_in_a_crate_that_has_no_tests() {
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let project = installed(&[
        (CI, &*running(&["cargo nextest run"])),
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '3'\n"),
        ("a/Cargo.toml", &manifest("a")),
        ("a/src/lib.rs", "#[test]\nfn adds() { assert_eq!(2 + 2, 4) }\n"),
        ("b/Cargo.toml", &manifest("b")),
        ("b/src/lib.rs", ""),
        (".gitignore", "target\nCargo.lock\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(
        checks_in(&project),
        [
            "*: cargo nextest run --no-tests=pass --no-fail-fast [nextest]",
            "cargo nextest run --no-fail-fast [nextest]"
        ]
    );
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("a/src/lib.rs", "2 + 2", "2 + 3");
    project.notyet(&["check"]).exits(1).prints("adds");
}
