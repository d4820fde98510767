//! `init` takes its lead from CI.

use crate::common::Project;
use crate::written::{CI, GOFMT, PYTEST, checks, running, workflow};

const GO: [(&str, &str); 2] = [("go.mod", ""), ("a_test.go", "")];
const CRATE: (&str, &str) = ("Cargo.toml", "[package]\n");

#[test]
fn what_serves_only_ci_is_dropped_from_its_commands() {
    let ci = running(&[
        "pip install -r requirements.txt",
        "flake8 . --exit-zero",
        "python -m pyright src/",
        "API_TOKEN=abc MODE=strict coverage run -m pytest -x -m 'not slow' --junitxml=$RUNNER_TEMP/r.xml -n ${{ env.JOBS }} | tee log",
    ]);
    assert_eq!(
        checks(&[(CI, &ci), PYTEST, ("src/a.py", "")]),
        [
            "MODE=strict python3 -m pytest -m 'not slow' [pytest]",
            "python3 -m pyright src/ [pyright]"
        ]
    );
}

#[test]
fn a_shard_is_never_taken_for_the_suite() {
    let ci = workflow(
        "strategy: {matrix: {n: [1, 2]}}, steps: [{run: 'npm test -- --shard=${{ matrix.n }}/2'}]",
    );
    assert_eq!(
        checks(&[(CI, &ci), ("package.json", r#"{"scripts": {"test": "jest"}}"#)]),
        ["npm test [jest]"]
    );
}

#[test]
fn a_matrix_gives_each_of_its_tasks_and_folders() {
    let ci = workflow(
        "strategy: {matrix: {task: [test, lint], dir: [web]}}, defaults: {run: {working-directory: '${{ matrix.dir }}'}}, \
         steps: [{run: 'yarn ${{ matrix.task }}'}]",
    );
    let manifest = ("web/package.json", r#"{"scripts": {"test": "vitest", "lint": "oxlint"}}"#);
    assert_eq!(
        checks(&[(CI, &ci), manifest]),
        ["web: yarn test [vitest]", "web: yarn lint [oxlint]"]
    );
}

#[test]
fn actions_and_the_projects_own_workflows_are_followed() {
    let files = [
        (
            CI,
            "on: {push: {branches: [main]}}\njobs:\n  a: {uses: ./.github/workflows/go.yml, with: {tags: sqlite}}\n",
        ),
        (
            ".github/workflows/go.yml",
            "on: {workflow_call: {inputs: {tags: {}}}}\njobs:\n  a:\n    steps:\n\
             \x20   - {uses: ./.github/actions/test, with: {tags: '${{ inputs.tags }}'}}\n\
             \x20   - {uses: golangci/golangci-lint-action@v8}\n",
        ),
        (
            ".github/actions/test/action.yml",
            "inputs: {tags: {}}\nruns: {steps: [{run: 'go test -tags ${{ inputs.tags }} ./...'}]}\n",
        ),
        GO[0],
        GO[1],
    ];
    assert_eq!(
        checks(&files),
        ["go test -v -tags sqlite ./... [go]", "golangci-lint run [golangci-lint]"]
    );
}

#[test]
fn what_a_change_need_not_pass_is_not_adopted() {
    let ci = workflow(
        "steps: [{run: cargo test}, {run: cargo clippy, continue-on-error: true}, {run: 'cargo fmt --check || true'}, \
         {run: cargo test --doc, if: \"runner.os == 'Windows'\"}, {run: cargo test --target wasm32-wasip1}]",
    );
    let nightly = "on: {schedule: [], push: {tags: ['*']}}\njobs:\n  a: {steps: [{run: cargo nextest run}]}\n";
    assert_eq!(
        checks(&[(CI, &ci), (".github/workflows/a.yml", nightly), CRATE]),
        ["cargo test --no-fail-fast [cargo]"]
    );
}

#[test]
fn of_several_runs_the_widest_is_taken_and_disjoint_ones_are_all_taken() {
    let ci = running(&["cargo test", "cargo test --all-features", "cargo test --lib"]);
    assert_eq!(checks(&[(CI, &ci), CRATE]), ["cargo test --no-fail-fast --all-features [cargo]"]);
    let ci = running(&[
        "pytest tests/a",
        "pytest tests/b",
        "pytest tests/b/test_a.py",
        "pytest tests/e2e",
    ]);
    let tests =
        ["tests/a/test_a.py", "tests/b/test_a.py", "tests/e2e/test_a.py"].map(|it| (it, ""));
    assert_eq!(
        checks(&[(CI, &ci), tests[0], tests[1], tests[2]]),
        ["pytest tests/a [pytest]", "pytest tests/b [pytest]", "pytest tests/e2e [pytest] later"]
    );
}

#[test]
fn operands_that_are_worked_out_in_ci_give_way_to_the_whole_project() {
    let ci = running(&[
        "for p in $(go list ./...); do go test -coverprofile=c.out $p; done",
        "test -z \"$(gofmt -l .)\"",
    ]);
    assert_eq!(checks(&[(CI, &ci), GO[0], GO[1]]), ["go test -v ./... [go]", GOFMT]);
}

#[test]
fn tests_of_what_a_build_writes_come_after_that_build() {
    let ci = running(&["npm run build", "npm test"]);
    let manifest = (
        "package.json",
        r#"{"scripts": {"build": "rollup -c && npm run build:man", "build:man": "man", "test": "mocha"}}"#,
    );
    let with_import = |from: &str| {
        checks(&[
            (CI, &ci),
            manifest,
            (".gitignore", "dist\n"),
            ("test/a.js", &format!("require('../{from}')")),
        ])
    };
    assert_eq!(with_import("dist/a"), ["npm run build && npm test [mocha]"]);
    assert_eq!(with_import("src/a"), ["npm test [mocha]"]);
}

#[test]
fn code_that_only_a_tag_or_feature_compiles_is_tested_too() {
    let ci = running(&["go test ./...", "go test -tags binary ./...", "go test -tags e2e ./..."]);
    assert_eq!(
        checks(&[(CI, &ci), GO[0], GO[1]]),
        [
            "go test -v ./... [go]",
            "go test -v -tags binary ./... [go]",
            "go test -v -tags e2e ./... [go] later"
        ]
    );
    let ci = running(&["cargo test", "cargo test --features a", "cargo test --features b"]);
    assert_eq!(checks(&[(CI, &ci), CRATE]), ["cargo test --no-fail-fast --features a,b [cargo]"]);
}

#[test]
fn an_option_goes_with_its_empty_value() {
    let ci = running(&["go test -tags '${{ matrix.tags }}' -coverpkg= -race $(go list ./...)"]);
    assert_eq!(checks(&[(CI, &ci), GO[0], GO[1]]), ["go test -v -race ./... [go]"]);
}

#[test]
fn a_task_keeps_the_environment_that_ci_starts_it_in() {
    let tasks = (
        "pyproject.toml",
        "[dependency-groups]\ndev = ['pytest']\n[tool.poe.tasks]\ntest = 'pytest'\n",
    );
    assert_eq!(
        checks(&[(CI, &running(&["uv run poe test"])), tasks, PYTEST]),
        ["uv run pytest [pytest]"]
    );
}

#[test]
fn a_tox_environment_whose_outcome_is_ignored_is_no_check() {
    let tox = "[testenv]\ncommands = coverage run runtests.py\n[testenv:w]\nignore_outcome = True\ncommands = python runtests.py\n";
    let ci = running(&["tox -e w", "tox -e py"]);
    assert_eq!(
        checks(&[(CI, &ci), ("tox.ini", tox), ("runtests.py", "")]),
        ["python3 runtests.py []"]
    );
}

#[test]
fn a_suite_with_settings_of_its_own_does_not_stand_for_the_main_one() {
    let manifest = r#"{"scripts": {"test": "vitest", "test:esm": "vitest -c esm.config.ts"}}"#;
    assert_eq!(
        checks(&[
            (CI, &running(&["npm run test:esm"])),
            ("package.json", manifest),
            ("a.test.js", "")
        ]),
        ["npm run test:esm [vitest]", "npm test [vitest]"]
    );
}

#[test]
fn steps_in_folders_that_ci_works_out_leave_each_project_its_conventions() {
    let ci = workflow("steps: [{run: pytest, working-directory: 'src/${{ needs.a.outputs.b }}'}]");
    let files =
        [(CI, ci.as_str()), ("src/a/pyproject.toml", ""), ("src/a/tests/test_a.py", PYTEST.1)];
    assert_eq!(checks(&files), ["src/a: python3 -m pytest [pytest]"]);
}

#[test]
fn mavens_default_goal_is_followed_and_nothing_is_installed() {
    let pom =
        ("pom.xml", "<defaultGoal>clean install checkstyle:check javadoc:javadoc</defaultGoal>");
    assert_eq!(
        checks(&[(CI, &running(&["mvn -B"])), pom]),
        ["mvn -B checkstyle:check test [maven]"]
    );
}

#[test]
fn gitlab_is_read_too() {
    let pipeline =
        ".base: {before_script: [cd api]}\ntest: {extends: .base, script: [bundle exec rake]}\n";
    let rakefile =
        "RSpec::Core::RakeTask.new(:spec)\nRuboCop::RakeTask.new\ntask default: %i[spec rubocop]\n";
    assert_eq!(
        checks(&[(".gitlab-ci.yml", pipeline), ("api/Gemfile", ""), ("api/Rakefile", rakefile)]),
        ["api: bundle exec rspec [rspec]", "api: bundle exec rubocop [rubocop]"]
    );
}

#[test]
fn a_broken_workflow_leaves_the_conventions() {
    assert_eq!(checks(&[(CI, "on: [push\njobs: {"), PYTEST]), ["python3 -m pytest [pytest]"]);
}

#[test]
fn init_ends_with_what_ci_runs_and_no_check_does() {
    let ci =
        running(&["rustup update", "cargo test", "cargo doc --no-deps", "./audit '\u{1b}[2J'"]);
    let output = Project::with_files(&[(CI, &ci), CRATE]).notyet(&["init"]);
    output
        .exits(0)
        .prints("  `cargo doc --no-deps` (ci.yml)\n  `./audit")
        .never_prints("rustup")
        .never_prints("\u{1b}");
}

#[test]
fn pythons_options_that_make_warnings_fail_are_kept() {
    let of = |line: &str| checks(&[(CI, &running(&[line])), PYTEST]);
    assert_eq!(
        of("python -X dev -W error -m coverage run -m unittest discover"),
        ["python3 -X dev -W error -m unittest discover [unittest]"]
    );
    assert_eq!(of("python -b -m coverage run -m pytest"), ["python3 -b -m pytest [pytest]"]);
    assert_eq!(of("python -Ibbm pytest"), ["python3 -bb -m pytest [pytest]"]);
    assert_eq!(of("python -Im pytest"), ["python3 -m pytest [pytest]"]);
}

#[test]
fn of_runs_for_several_versions_the_oldest_is_taken() {
    let ci = running(&["mypy --python-version=3.14 a.py", "mypy --python-version=3.10 a.py"]);
    assert_eq!(checks(&[(CI, &ci), ("a.py", "")]), ["mypy --python-version=3.10 a.py [mypy]"]);
}

#[test]
fn an_action_that_is_named_after_a_linter_runs_it() {
    let ci = workflow(
        "steps: [{run: phpunit}, {uses: 'docker://vimeo/psalm-github-actions:4.9'}, {uses: a/setup-phpstan@v1}]",
    );
    assert_eq!(
        checks(&[(CI, &ci), ("composer.json", r#"{"require-dev": {"vimeo/psalm": "4"}}"#)]),
        ["vendor/bin/phpunit [phpunit]", "vendor/bin/psalm []"]
    );
}

#[test]
fn a_build_that_an_install_runs_comes_before_the_tests_that_read_it() {
    let manifest = r#"{"scripts": {"prepare": "husky && npm run build", "build": "rollup -c", "test": "mocha"}}"#;
    assert_eq!(
        checks(&[
            (CI, &running(&["npm ci", "npm test"])),
            ("package.json", manifest),
            (".gitignore", "dist\n"),
            ("test/a.js", "require('../dist/a')"),
        ]),
        ["npm run build && npm test [mocha]"]
    );
}

#[test]
fn a_threshold_on_several_runs_is_listed_and_features_that_are_tested_are_not() {
    let ci = running(&[
        "coverage run -m pytest && coverage combine && coverage report --fail-under=100",
        "cargo test --features b,a",
        "cargo test --features c",
    ]);
    Project::with_files(&[(CI, &ci), CRATE, PYTEST])
        .notyet(&["init"])
        .prints("`coverage report --fail-under=100` (ci.yml)")
        .never_prints("`cargo test");
}

#[test]
fn a_program_goes_by_its_own_name() {
    let manifest = ("package.json", r#"{"scripts": {"test": "tap"}}"#);
    let project = Project::with_files(&[(CI, &running(&["npm test", "npx xo"])), manifest]);
    project.notyet(&["init"]).prints("(tap, xo)");
}

#[test]
fn task_runs_its_default_or_each_name_that_it_is_given() {
    let tasks = "tasks:\n  default: {cmds: [{task: a}]}\n  a: {cmds: [go test -race .]}\n  b: {cmds: [staticcheck .]}\n";
    let of = |line: &str| checks(&[(CI, &running(&[line])), ("Taskfile.yml", tasks), GO[0], GO[1]]);
    assert_eq!(of("task"), ["go test -v -race . [go]"]);
    assert_eq!(of("task b a"), ["go test -v -race . [go]", "staticcheck . []"]);
}

#[test]
fn the_run_that_looks_for_races_is_taken() {
    let ci = running(&["GOARCH=386 go test ./...", "go test -race ./..."]);
    assert_eq!(checks(&[(CI, &ci), GO[0], GO[1]]), ["go test -v -race ./... [go]"]);
}

#[test]
fn an_option_that_the_project_defines_makes_another_suite() {
    let ci = running(&["pytest", "pytest --strict-markers", "pytest --autocommit"]);
    let conftest = ("tests/conftest.py", "parser.addoption(\n    '--autocommit')");
    assert_eq!(
        checks(&[(CI, &ci), PYTEST, conftest]),
        ["pytest [pytest]", "pytest --autocommit [pytest]"]
    );
}

#[test]
fn a_second_check_of_a_program_is_named_for_how_it_differs() {
    let ci = running(&["pyright", "pyright --verifytypes fees --ignoreexternal"]);
    let project = Project::with_files(&[(CI, &ci)]);
    project.notyet(&["init", "--dry-run"]).prints("[check.pyright-verifytypes-fees]");
}

#[test]
fn a_task_is_found_in_a_folder_above() {
    let ci = workflow("steps: [{run: poe check, working-directory: app}]");
    let tasks = ("pyproject.toml", "[tool.poe.tasks]\ncheck = 'basedpyright ${PWD}'\n");
    assert_eq!(
        checks(&[(CI, &ci), tasks, ("app/pyproject.toml", "")]),
        ["basedpyright . [pyright]"]
    );
}

#[test]
fn what_a_step_sets_for_itself_is_kept() {
    let ci = workflow(
        "env: {LOG: all}, steps: [{run: pytest, env: {BACKEND: sqlite, FORCE_COLOR: 1, RUN: '${{ github.run_id }}'}}]",
    );
    assert_eq!(checks(&[(CI, &ci), PYTEST]), ["BACKEND=sqlite pytest [pytest]"]);
}

#[test]
fn a_test_script_gets_the_build_that_comes_before_it() {
    let ci = running(&["cmake .", "make -j2", "python3 scripts/run-tests.py"]);
    let project =
        Project::with_files(&[(CI, &ci), ("CMakeLists.txt", ""), ("scripts/run-tests.py", "")]);
    project
        .notyet(&["init", "--dry-run"])
        .prints(r#"run = "cmake . && make -j2 && python3 scripts/run-tests.py""#)
        .prints(r#""./scripts/run-tests.py"]"#)
        .never_prints("`make -j2`");
}

#[test]
fn a_package_named_browser_has_unit_tests() {
    let ci = workflow("steps: [{run: npm test, working-directory: browser}]");
    let manifest = ("browser/package.json", r#"{"scripts": {"test": "jest"}}"#);
    assert_eq!(checks(&[(CI, &ci), manifest]), ["browser: npm test [jest]"]);
}

#[test]
fn a_formatter_that_maven_would_run_is_skipped() {
    let pom = "<artifactId>spotless-maven-plugin</artifactId>\n<goal>apply</goal>";
    assert_eq!(
        checks(&[(CI, &running(&["mvn -B test"])), ("pom.xml", pom)]),
        ["mvn -B test -Dspotless.apply.skip [maven]"]
    );
}

#[test]
fn all_that_is_left_out_behind_uv_is_listed() {
    let left_out =
        ["uv run coverage report --fail-under 98", "uv run x a", "uv run x b", "uv run x c"];
    let ci = running(&[&["pytest"], &left_out[..]].concat());
    let project = Project::with_files(&[(CI, &ci), PYTEST]);
    project.notyet(&["init"]).prints(left_out[0]).prints(left_out[3]);
}

#[test]
fn a_plugin_that_hides_the_totals_is_switched_off() {
    let needs = ("requirements-dev.txt", "pytest-pretty\n");
    assert_eq!(
        checks(&[(CI, &running(&["pytest"])), PYTEST, needs]),
        ["pytest -p no:pretty [pytest]"]
    );
}
