//! Commands that reach `init` through a project's own scripts and settings.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running, workflow};

#[test]
fn a_script_with_subcommands_gives_the_arm_that_ci_calls() {
    let script = "#!/bin/sh\nexport PYTHONPATH=\".:$PYTHONPATH\"\nCMD=\"$1\"\nshift\ncase \"$CMD\" in\n\
                  test) pytest tests \"$@\" ;;\n types) mypy app $@ ;;\n *) flake8 ;;\nesac\n";
    let ci = running(&["./run.sh test -s", "./run.sh types"]);
    assert_eq!(
        checks(&[(CI, &ci), ("run.sh", script), ("app/a.py", ""), PYTEST]),
        ["PYTHONPATH=. pytest tests -s [pytest]", "PYTHONPATH=. mypy app [mypy]"]
    );
}

#[test]
fn a_linter_made_of_shell_utilities_is_a_check_and_an_inline_script_is_not() {
    let script = "#!/bin/sh\nif grep -r TODO src; then exit 1; fi\n";
    let lint = "#!/bin/sh\nuv run --script - <<'END'\nimport a\nEND\nruff check\n";
    let ci = running(&["pytest", "hack/lint-todo", "scripts/lint"]);
    let mut written =
        checks(&[(CI, &ci), ("hack/lint-todo", script), ("scripts/lint", lint), PYTEST]);
    written.sort();
    assert_eq!(written, ["bash hack/lint-todo []", "pytest [pytest]", "ruff check [ruff]"]);
}

#[test]
fn a_manual_hook_counts_where_ci_runs_that_stage() {
    let hooks = (".pre-commit-config.yaml", "repos:\n- hooks: [{id: mypy, stages: [manual]}]\n");
    let ci = running(&["pytest", "pre-commit run --hook-stage manual mypy"]);
    assert_eq!(
        checks(&[(CI, &ci), hooks, PYTEST]),
        ["pytest [pytest]", "pre-commit run mypy --hook-stage manual --all-files [mypy]"]
    );
    assert_eq!(checks(&[(CI, &running(&["pytest"])), hooks, PYTEST]), ["pytest [pytest]"]);
}

#[test]
fn a_tox_environment_inherits_from_its_base() {
    let tox = "[testenv]\ncommands = pytest tests\n[testenv:meta]\ncommands = {[testenv]commands} -s\n\
               [testenv:new]\nbase = meta\n";
    let ci = running(&["tox -e new"]);
    assert_eq!(checks(&[(CI, &ci), ("tox.ini", tox), PYTEST]), ["pytest tests -s [pytest]"]);
}

#[test]
fn tests_in_the_docs_and_the_time_zone_of_an_action_are_kept() {
    let ci = workflow(
        "steps: [{uses: szenius/set-timezone@v2, with: {timezoneLinux: Asia/Tokyo}}, \
         {run: pytest tests}, {run: pytest docs}]",
    );
    assert_eq!(
        checks(&[(CI, &ci), ("docs/conftest.py", ""), PYTEST]),
        ["TZ=Asia/Tokyo pytest docs [pytest]", "TZ=Asia/Tokyo pytest tests [pytest]"]
    );
}

#[test]
fn a_build_that_writes_beside_the_source_comes_first() {
    let manifest = r#"{"scripts": {"build": "tsc", "test": "node index.test.js"}}"#;
    let ci = running(&["npm run build", "npm test"]);
    let written = checks(&[(CI, &ci), ("package.json", manifest), ("src/index.test.ts", "")]);
    assert_eq!(written[0], "npm run build && npm test []");
}

#[test]
fn builds_of_c_and_java_take_the_folder_and_options_that_ci_gives() {
    let ignored = (".gitignore", "build\n");
    let ci = running(&["cmake -Stest -Bbuild", "cmake --build build", "cd build && ctest"]);
    let lists = ["CMakeLists.txt", "test/CMakeLists.txt"].map(|it| (it, "project(a)\n"));
    let written = checks(&[(CI, &ci), lists[0], lists[1], ignored]);
    assert!(
        written[0].starts_with(
            "test: rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet &&"
        ),
        "{written:?}"
    );

    let ci = running(&["meson setup b -Dcpp_std=c++17", "meson test -C b"]);
    let written = checks(&[(CI, &ci), ("meson.build", ""), ignored]);
    assert!(written[0].contains(" -Dcpp_std=c++17 &&"), "{written:?}");

    let make = ("Makefile", "all: test\ntest: a.c\n\t$(CC) -o $@ a.c\n\t./$@\n");
    assert_eq!(checks(&[(CI, &running(&["make all"])), make]), ["make test []"]);

    let ci = running(&["gradle wrapper", "./gradlew test"]);
    assert_eq!(checks(&[(CI, &ci), ("build.gradle", "")]), ["gradle test --continue [gradle]"]);
    assert_eq!(checks(&[("pom.xml", "<goal>check</goal>")]), ["mvn -B verify [maven]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_threshold_that_one_run_must_reach_fails_an_untested_function() {
    let ci = running(&["python -m pytest --cov=app --cov-report=xml --cov-fail-under=100"]);
    let project = installed(&[
        (CI, &ci),
        ("app.py", "def one():\n    return 1\n"),
        ("test_app.py", "import app\n\ndef test_one():\n    assert app.one() == 1\n"),
        (".gitignore", ".coverage\n"),
    ]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(checks_in(&project), ["python3 -m pytest --cov=app --cov-fail-under=100 [pytest]"]);
    project.notyet(&["check"]).exits(0);
    project.write("app.py", "def one():\n    return 1\n\ndef two():\n    return 2\n");
    project.notyet(&["check"]).exits(1).prints("Required test coverage");
}

#[test]
fn pnpm_runs_a_script_of_the_workspace_root_from_a_package() {
    let ci = running(&["cd packages/a && pnpm -w run lint"]);
    let files = [
        (CI, &*ci),
        ("package.json", r#"{"scripts": {"lint": "eslint ."}}"#),
        ("pnpm-workspace.yaml", "packages: ['packages/*']\n"),
        ("packages/a/package.json", "{}"),
    ];
    assert_eq!(checks(&files), ["pnpm run lint [eslint]"]);
}

#[test]
fn cmake_keeps_what_ci_switches_off_and_starts_a_test_program_in_a_subfolder() {
    let ci = running(&["cmake -Bbuild -DGPU=OFF", "cmake --build build", "./build/tests/tests"]);
    let files = [
        (CI, &*ci),
        ("CMakeLists.txt", "project(a)\n"),
        ("cmake/options.cmake", "option(GPU \"\" ON)\n"),
        (".gitignore", "build\n"),
    ];
    assert_eq!(
        checks(&files),
        [
            "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet -DGPU=OFF && cmake --build build/notyet --parallel 4 \
          && build/notyet/tests/tests []"
        ]
    );
}

#[test]
fn tox_follows_a_label_and_a_value_that_names_another() {
    let tox = "[tox]\nlabels =\n  all = lint\n[vars]\ncode = src\npaths = {[vars]code} tests\n\
               [testenv:lint]\ncommands = ruff check {[vars]paths}\n";
    let ci = running(&["pytest", "runuser -u ci -- tox -m all"]);
    assert_eq!(
        checks(&[(CI, &ci), ("tox.ini", tox), ("src/a.py", ""), PYTEST]),
        ["pytest [pytest]", "ruff check src tests [ruff]"]
    );
}

#[test]
fn preks_own_settings_are_read_and_a_hook_on_all_files_outdoes_a_step_on_some() {
    let hooks = ("prek.toml", "[[repos]]\nhooks = [{ id = 'ruff-check', args = ['--fix'] }]\n");
    let project = ("pyproject.toml", "[dependency-groups]\ndev = ['pytest', 'ruff', 'prek']\n");
    let ci = running(&["uv run pytest", "uv run ruff check src", "uv run prek run --all-files"]);
    assert_eq!(
        checks(&[(CI, &ci), hooks, project, ("src/a.py", ""), PYTEST]),
        ["uv run pytest [pytest]", "uv run ruff check [ruff]"]
    );
}

#[test]
fn of_two_jobs_with_one_command_the_one_that_builds_is_followed() {
    let manifest = r#"{"scripts": {"build": "vite build", "e2e": "playwright test"}}"#;
    let ci = "on: push\njobs:\n  a: {steps: [{run: npm run e2e}]}\n  \
              b: {steps: [{run: npm run build}, {run: npm run e2e}]}\n";
    assert_eq!(
        checks(&[(CI, ci), ("package.json", manifest)]),
        ["npm run build && npm run e2e [] later"]
    );
}

#[test]
fn tests_of_a_live_service_and_a_browser_suite_that_ci_never_runs_are_no_checks() {
    let manifest = r#"{"scripts": {"test": "vitest run", "test:live": "vitest run -c live.ts",
        "test:e2e": "playwright test"}}"#;
    let ci = running(&["npm test", "npm run test:live"]);
    let project = Project::with_files(&[(CI, &ci), ("package.json", manifest)]);
    project.notyet(&["init"]).exits(0).prints("`npm run test:live` (ci.yml)");
    assert_eq!(checks_in(&project), ["npm test [vitest]"]);
}

#[test]
fn cpp_modules_are_built_with_ninja() {
    let lists = "project(a)\ntarget_sources(a PUBLIC FILE_SET CXX_MODULES)\nenable_testing()\n";
    let written = checks(&[("CMakeLists.txt", lists), (".gitignore", "build\n")]);
    assert!(
        written[0].starts_with(
            "rm -f build/notyet/CMakeCache.txt && cmake -S . -B build/notyet -G Ninja &&"
        ),
        "{written:?}"
    );
}

#[test]
fn the_address_of_a_service_that_the_tests_read_is_named_but_not_set() {
    let ci = workflow(
        "services: {db: {image: postgres}}, steps: [{run: pytest}], \
         env: {DATABASE_URL: 'postgres://localhost/a', UNREAD_URL: 'http://localhost'}",
    );
    let test = ("tests/conftest.py", "import os\nurl = os.environ.get('DATABASE_URL')\n");
    let project = Project::with_files(&[(CI, &ci), PYTEST, test]);
    project.notyet(&["init"]).exits(0).prints("and sets DATABASE_URL. Without that");
    assert!(!project.read("notyet.toml").contains("DATABASE_URL"));
}

#[test]
fn the_language_standard_that_ci_asks_for_is_kept() {
    let ci = running(&["cmake -B build -DCMAKE_CXX_STANDARD=20", "ctest --test-dir build"]);
    let lists = ("CMakeLists.txt", "project(a)\nenable_testing()\n");
    let written = checks(&[(CI, &ci), lists, (".gitignore", "build\n")]);
    assert!(written[0].contains("build/notyet -DCMAKE_CXX_STANDARD=20 &&"), "{written:?}");
}

#[test]
fn cis_commands_are_listed_even_where_none_is_adopted() {
    let project = Project::with_files(&[(CI, &running(&["frobnicate --all"]))]);
    project.notyet(&["init"]).exits(1).prints("`frobnicate --all` (ci.yml)");
}

#[test]
fn a_file_that_bun_runs_keeps_its_interpreter() {
    for step in ["bun scripts/lint.ts", "bun run scripts/lint.ts"] {
        let files = [(CI, &*running(&[step])), ("package.json", "{}"), ("scripts/lint.ts", "")];
        assert_eq!(checks(&files), ["bun scripts/lint.ts []"]);
    }
}

#[test]
fn a_smoke_test_waits_for_notyet_check() {
    let scripts = r#"{"scripts": {"test": "jest", "smoke": "node smoke.js"}}"#;
    let ci = running(&["npm test", "npm run smoke"]);
    assert_eq!(
        checks(&[(CI, &ci), ("package.json", scripts), ("smoke.js", "")]),
        ["npm test [jest]", "npm run smoke [] later"]
    );
}

#[test]
fn the_list_has_a_script_with_a_verdict_and_no_arithmetic_or_step_that_cannot_fail() {
    let ci = running(&["pytest", "sh drift.sh", "((tries++))", "flake8 --exit-zero"]);
    let script = ("drift.sh", "diff a b || exit 1\n");
    let project = Project::with_files(&[(CI, &ci), script, PYTEST]);
    project
        .notyet(&["init"])
        .exits(0)
        .prints("`sh drift.sh`")
        .never_prints("tries")
        .never_prints("flake8");
}

#[test]
fn a_file_that_is_named_as_a_test_is_one_whatever_it_tests() {
    let ci = running(&["python bin/test-upload.py", "python bin/test-deploy.py"]);
    let files = [(CI, &*ci), ("bin/test-upload.py", ""), ("bin/test-deploy.py", "")];
    assert_eq!(checks(&files), ["python3 bin/test-upload.py []"]);
}

#[test]
fn a_script_that_starts_many_test_files_is_one_check() {
    let names = ["A", "B", "C", "D", "E"].map(|it| format!("tests/unit/{it}Test.php"));
    let script: String = names.iter().map(|it| format!("php {it}\n")).collect();
    let ci = running(&["bash ci_checks.sh"]);
    let mut files = vec![(CI, &*ci), ("ci_checks.sh", &script)];
    files.extend(names.iter().map(|it| (it.as_str(), "")));
    assert_eq!(checks(&files), ["bash ci_checks.sh []"]);
}

#[test]
fn a_sample_module_is_tested_only_where_ci_wants_it_to_pass() {
    let modules = [("go.mod", ""), ("examples/a/go.mod", "")];
    let with = |step| checks(&[&modules[..], &[(CI, &running(&["go test ./...", step]))]].concat());
    assert_eq!(with("cd examples/a && go test ./...").len(), 2);
    assert_eq!(with("if (cd examples/a && go test ./...); then exit 1; fi").len(), 1);
    assert_eq!(with("cd examples/a; ! go test ./...").len(), 1);
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_loop_over_test_scripts_takes_new_ones_too() {
    let ci = running(&["for f in tests/test_*.py; do\n  echo $f\n  python \"$f\"\ndone"]);
    let project = installed(&[(CI, &ci), ("tests/test_a.py", "assert True\n")]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(
        checks_in(&project),
        [r#"for file in tests/test_*.py; do python3 "$file" || exit 1; done []"#]
    );
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.write("tests/test_b.py", "assert False\n").write("tests/test_c.py", "");
    project.notyet(&["check"]).exits(1).prints("test_b.py");
}

#[test]
fn pnpm_runs_the_scripts_that_a_regex_chooses() {
    let manifest = r#"{"scripts": {"test": "pnpm run --parallel '/^test:(?!e2e$).*/'",
        "test:unit": "vitest", "test:types": "tsc --noEmit", "test:e2e": "cypress run"}}"#;
    assert_eq!(
        checks(&[(CI, &running(&["pnpm test"])), ("package.json", manifest)]),
        ["pnpm run test:unit [vitest]", "pnpm run test:types [tsc]"]
    );
}

#[test]
fn a_suite_for_a_cluster_or_a_live_service_is_not_adopted() {
    let ci = workflow(
        "steps: [{run: pytest tests}, {run: bats a.bats}, {name: Pay on the live net, run: pytest pay}]",
    );
    let files = [(CI, &*ci), ("a.bats", "kubectl delete ns a"), ("pay/test_a.py", ""), PYTEST];
    assert_eq!(checks(&files), ["pytest tests [pytest]"]);
}

#[test]
fn a_file_of_tests_is_run_whatever_it_tests() {
    for (step, check) in [
        ("python test_format.py", "python3 test_format.py []"),
        ("uv run fixup_tests.py", "python3 fixup_tests.py []"),
        ("php tests/test-db-report.php", "php tests/test-db-report.php []"),
    ] {
        let files = [
            (CI, &*running(&[step])),
            ("test_format.py", ""),
            ("fixup_tests.py", ""),
            ("tests/test-db-report.php", ""),
        ];
        assert_eq!(checks(&files), [check]);
    }
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_threshold_that_a_later_step_checks_fails_an_untested_function() {
    for steps in [
        ["coverage run --source=app -m pytest", "coverage report --fail-under=100"],
        ["python -m pytest --cov=app", "coverage report --fail-under 100"],
        ["coverage run -m unittest", "coverage report -m"],
    ] {
        let test = "import app, unittest\n\nclass A(unittest.TestCase):\n    def test_one(self):\n        assert app.one() == 1\n";
        let settings = if steps[1].contains("100") { "" } else { "[report]\nfail_under = 100\n" };
        let project = installed(&[
            (CI, &running(&steps)),
            ("app.py", "def one():\n    return 1\n"),
            ("test_app.py", test),
            (".coveragerc", settings),
            (".gitignore", ".coverage\n__pycache__\n"),
        ]);
        project.notyet(&["init"]).exits(0).never_prints("(ci.yml)");
        project.commit();
        project.notyet(&["check"]).exits(0);
        project.write("app.py", "def one():\n    return 1\n\ndef two():\n    return 2\n");
        project.notyet(&["check"]).exits(1).prints("is less than fail-under");
    }
    let combined =
        running(&["coverage run -m pytest", "coverage combine", "coverage report --fail-under=9"]);
    assert_eq!(checks(&[(CI, &combined)]), ["python3 -m pytest [pytest]"]);
}

#[test]
fn the_functions_of_a_script_and_of_what_it_sources_are_followed() {
    let library = "step() {\n  echo \"$1\"\n  shift\n  \"$@\"\n}\ntidy() { black .; }\n";
    let script = "#!/bin/bash\n. \"$(dirname \"$0\")/lib.sh\"\nstep 'The types' mypy src\nstep Tests pytest -m 'not slow'\n";
    for step in ["bash ci/all.sh", ". ci/lib.sh\nstep a mypy src\nstep b pytest -m 'not slow'"] {
        let files = [
            (CI, &*running(&[step])),
            ("ci/lib.sh", library),
            ("ci/all.sh", script),
            ("src/a.py", ""),
        ];
        assert_eq!(checks(&files), ["pytest -m 'not slow' [pytest]", "mypy src [mypy]"]);
    }
}
