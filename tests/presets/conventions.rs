//! What a project's names and settings add, with or without CI.

use crate::common::Project;
use crate::written::{CI, PYTEST, checks, checks_in, running};

const JEST: (&str, &str) = ("package.json", r#"{ "scripts": { "test": "jest" } }"#);

#[test]
fn the_whole_policy_is_a_few_lines_a_check() {
    let pyproject = "[build-system]\n[dependency-groups]\ndev = ['pytest', 'mypy>=1']\n[tool.mypy]\nfiles = 'src'\n";
    let project = Project::with_files(&[PYTEST, ("pyproject.toml", pyproject), ("uv.lock", "")]);
    project.notyet(&["init"]).exits(0).prints("(pytest, mypy)");
    let policy = project.read("notyet.toml");
    insta::assert_snapshot!(policy.split_once("\n\n").unwrap().1, @r#"
    [check.tests]
    run = "uv run pytest"
    tool = "pytest"

    [check.types]
    run = "uv run mypy"
    tool = "mypy"
    "#);
}

#[test]
fn scripts_run_with_the_projects_package_manager() {
    assert_eq!(checks(&[JEST]), ["npm test [jest]"]);
    assert_eq!(checks(&[JEST, ("pnpm-lock.yaml", "")]), ["pnpm test [jest]"]);
    assert_eq!(checks(&[JEST, ("yarn.lock", "")]), ["yarn test [jest]"]);
    assert_eq!(checks(&[JEST, ("bun.lock", "")]), ["bun run test [jest]"]);
    assert_eq!(
        checks(&[("package.json", "{}"), ("bun.lock", ""), ("a.test.ts", "")]),
        ["bun test [bun]"]
    );
}

#[test]
fn a_script_is_what_it_runs_and_not_what_it_is_called() {
    let manifest = r#"{"scripts": {"test": "pnpm fmt", "fmt": "prettier --check ."}, "devDependencies": {"typescript": "5"}}"#;
    assert_eq!(
        checks(&[("package.json", manifest), ("tsconfig.json", "{}"), ("pnpm-lock.yaml", "")]),
        ["pnpm exec tsc --noEmit [tsc]", "pnpm test [prettier]"]
    );
}

#[test]
fn a_script_that_only_calls_other_checks_becomes_those() {
    let manifest = r#"{"scripts": {"test": "run-s test:*", "test:lint": "eslint .", "test:unit": "c8 mocha", "test:e2e": "playwright test"}}"#;
    assert_eq!(
        checks(&[("package.json", manifest)]),
        ["npm run test:unit [mocha]", "npm run test:lint [eslint]", "npm run test:e2e [] later"]
    );
}

#[test]
fn a_runner_that_is_no_tool_still_has_its_tests_guarded() {
    let project = Project::with_files(&[
        ("package.json", r#"{"scripts": {"test": "ava"}}"#),
        ("test/a.js", ""),
        ("src/b.test.js", ""),
    ]);
    project.notyet(&["init"]).exits(0);
    let policy = project.read("notyet.toml");
    assert!(
        policy.ends_with("defined_by = [\"./test\", \"./**/*.test.*\", \"./package.json\"]\n"),
        "{policy}"
    );
}

#[test]
fn the_runner_behind_a_script_that_we_cannot_follow_is_the_one_that_is_set_up() {
    let manifest = ("package.json", r#"{"scripts": {"test": "team-scripts test"}}"#);
    assert_eq!(checks(&[manifest, ("jest.config.js", ""), ("a.test.js", "")]), ["npm test [jest]"]);
}

#[test]
fn python_runs_in_the_projects_environment() {
    assert_eq!(checks(&[PYTEST]), ["python3 -m pytest [pytest]"]);
    assert_eq!(checks(&[PYTEST, ("poetry.lock", "")]), ["poetry run python -m pytest [pytest]"]);
    let extras = "[project.optional-dependencies]\ntest = ['pytest']\n[dependency-groups]\nlint = ['ruff']\n[tool.ruff]\n";
    assert_eq!(
        checks(&[PYTEST, ("pyproject.toml", extras), ("uv.lock", "")]),
        ["uv run --extra test python -m pytest [pytest]", "uv run --group lint ruff check [ruff]"]
    );
}

#[test]
fn django_and_unittest_are_not_taken_for_pytest() {
    let django =
        [("manage.py", "import django\n"), ("shop/tests.py", "from django.test import TestCase\n")];
    assert_eq!(checks(&django), ["python3 manage.py test --noinput [django]"]);
    let plugin = ("requirements.txt", "pytest-django\n");
    assert_eq!(checks(&[django[0], django[1], plugin]), ["python3 -m pytest [pytest]"]);
    assert_eq!(
        checks(&[("tests/test_a.py", "import unittest\n")]),
        ["python3 -m unittest discover -s tests [unittest]"]
    );
}

#[test]
fn a_target_that_we_cannot_follow_yields_to_a_known_runner() {
    let make = ("Makefile", "test: demo\n\t./demo\n");
    assert_eq!(checks(&[make]), ["make test []"]);
    let cmake =
        ("CMakeLists.txt", "project(a)\noption(A_BUILD_TESTS \"Tests\" OFF)\nenable_testing()\n");
    let written = checks(&[make, cmake, (".gitignore", "build/\n")]);
    assert!(
        matches!(&written[..], [only] if only.starts_with("rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet -DA_BUILD_TESTS=ON && ")),
        "{written:?}"
    );
}

#[test]
fn each_kind_of_task_file_is_followed() {
    let expected = ["pytest tests [pytest]"];
    for tasks in [
        (
            "Makefile",
            "PY ?= pytest\r\nDIR := tests\r\ntest: deps\r\n\t@$(PY) -x $(DIR) $(ARGS)\r\ndeps:\r\n\tpip install .\r\n",
        ),
        ("justfile", "dir := 'tests'\n[group('a')]\ntest *args:\n    pytest {{ dir }} {{args}}\n"),
        (
            "tox.ini",
            "\u{feff}[tox]\nenvlist = py3{11,12}\n[testenv]\ncommands =\n  docs: sphinx-build\n  !docs: pytest {posargs:tests}\n",
        ),
        (
            "pyproject.toml",
            "[tool.tox.env_run_base]\ncommands = [['pytest', { replace = 'posargs', default = ['tests'] }]]\n",
        ),
        (
            "noxfile.py",
            "@nox.session(python=ALL)\ndef tests(session):\n    session.run(\n        'pytest', 'tests', *session.posargs, env={'A': 'b'}\n    )\n",
        ),
        (
            "Taskfile.yml",
            "tasks:\n  test:\n    cmds: [{task: unit}]\n  unit:\n    cmds: ['pytest tests {{.CLI_ARGS}}']\n",
        ),
        ("pyproject.toml", "[tool.poe.tasks]\ntest = 'pytest tests'\n"),
    ] {
        assert_eq!(checks(&[PYTEST, tasks]), expected, "{}", tasks.0);
    }
}

#[test]
fn tasks_that_call_each_other_in_a_circle_end() {
    let manifest = r#"{"scripts": {"test": "npm run a && npm run a", "a": "npm test && jest"}}"#;
    assert_eq!(checks(&[("package.json", manifest)]), ["npm run a [jest]"]);
    let make = (
        "Makefile",
        "A = $(A) $(A) $(A) $(A) $(A) $(A) $(A) $(A) $(A) $(A)\ntest: test\n\tpytest $(A)\n",
    );
    assert_eq!(checks(&[PYTEST, make]), ["pytest [pytest]"]);
}

#[test]
fn each_stack_runs_in_its_own_folder_and_samples_do_not_run() {
    let files = [
        ("web app/package.json", JEST.1),
        ("services/api/pyproject.toml", ""),
        ("services/api/tests/test_a.py", PYTEST.1),
        ("examples/hello/package.json", JEST.1),
        ("scripts/test_release.py", PYTEST.1),
    ];
    assert_eq!(
        checks(&files),
        ["services/api: python3 -m pytest [pytest]", "web app: npm test [jest]"]
    );
}

#[test]
fn files_count_before_they_are_committed_and_without_git() {
    let project = Project::without_git();
    project.write(JEST.0, JEST.1).notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["npm test [jest]"]);
    project.sh("rm notyet.toml && git init -q");
    project.notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["npm test [jest]"]);
}

#[test]
fn a_suite_of_one_language_does_not_stand_for_another() {
    let ci = running(&["swift test"]);
    let files = [(CI, &*ci), ("go.mod", ""), ("a_test.go", "")];
    assert_eq!(checks(&files), ["swift test []", "go test -v ./... [go]"]);
}

#[test]
fn stray_python_files_are_no_suite_where_ci_shows_the_tests() {
    let ci = running(&["cargo test"]);
    let helper = ("test/testing.py", "import unittest\n");
    assert_eq!(
        checks(&[(CI, &ci), ("Cargo.toml", "[package]"), helper]),
        ["cargo test --no-fail-fast [cargo]"]
    );
}

#[test]
fn go_is_not_run_above_its_modules() {
    let ci = running(&["cd $API && golangci-lint run && go test ./..."]);
    let written = checks(&[(CI, &ci), ("api/go.mod", ""), ("api/a_test.go", "")]);
    assert_eq!(written, ["api: go test -v ./... [go]", "api: go vet ./... [go-vet]"]);
}

#[test]
fn the_android_shell_of_an_app_gets_no_check() {
    let shell = [
        ("android/settings.gradle", ""),
        ("android/app/build.gradle", ""),
        ("android/app/src/test/A.java", ""),
    ];
    assert_eq!(checks(&[&shell[..], &[JEST]].concat()), ["npm test [jest]"]);
}

#[test]
fn what_ci_checks_among_the_examples_is_adopted() {
    let ci = running(&["shellcheck examples/a.sh", "pytest examples"]);
    let files = [(CI, &*ci), ("examples/a.sh", ""), ("pytest.ini", ""), PYTEST];
    assert_eq!(checks(&files), ["pytest examples [pytest]", "shellcheck examples/a.sh []"]);
}

#[test]
fn tests_that_only_their_files_show_get_the_build_that_they_read() {
    let test = "require('node:test'); require('../dist/a.js');\n";
    let files = [
        ("package.json", "{}"),
        ("plugine2e/package.json", r#"{"scripts": {"build": "node build.js"}}"#),
        ("plugine2e/test/a.test.js", test),
        ("example-app/Cargo.toml", "[package]\n"),
    ];
    assert_eq!(checks(&files), ["plugine2e: npm run build && node --test [node]"]);
}

#[test]
fn the_top_gets_no_run_of_the_tests_that_its_packages_run() {
    let ci = running(&["cd api && pytest"]);
    let files = [
        (CI, &*ci),
        ("pyproject.toml", ""),
        ("api/pyproject.toml", ""),
        ("api/tests/test_a.py", PYTEST.1),
    ];
    assert_eq!(checks(&files), ["api: pytest [pytest]"]);
}

#[test]
fn a_runner_that_is_installed_and_has_tests_needs_no_script() {
    for (runner, check) in [("vitest", "vitest run [vitest]"), ("jest", "jest [jest]")] {
        let manifest = format!(r#"{{"devDependencies": {{"{runner}": "1"}}}}"#);
        let files = [("package.json", &*manifest), ("src/a.test.js", "test('a', () => expect(1))")];
        assert_eq!(checks(&files), [format!("npx --no-install {check}")]);
    }
}

#[test]
fn with_no_ci_a_bundler_is_a_check() {
    let manifest = ("package.json", r#"{"scripts": {"build": "vite build", "lint": "eslint ."}}"#);
    let files = [manifest, (".gitignore", "dist\n")];
    assert_eq!(checks(&files), ["npm run lint [eslint]", "npm run build []"]);
    assert_eq!(checks(&[manifest]), ["npm run lint [eslint]"]);
}

#[test]
fn a_virtual_environment_in_a_folder_above_is_used() {
    let files =
        [("api/requirements.txt", "pytest"), ("api/test_a.py", ""), (".venv/pyvenv.cfg", "")];
    assert_eq!(
        checks(&files),
        [r#"api: PATH="$PWD/../.venv/bin:$PATH" python3 -m pytest [pytest]"#]
    );
}
