//! What a job of CI gives its commands, and a check must keep or stay clear of.

use crate::common::Project;
use crate::journey::installed;
use crate::written::{CI, PYTEST, checks, checks_in, running, workflow};

#[test]
#[ignore = "needs .ci/runners"]
fn pylint_on_gits_list_of_files_sees_new_ones_and_not_deleted_ones() {
    let ci = running(&["pylint $(git ls-files '*.py') --disable=C,R"]);
    let project = installed(&[(CI, &ci), ("a.py", "A = 1\n"), ("b.py", "B = 1\n")]);
    project.notyet(&["init"]).exits(0);
    assert_eq!(
        checks_in(&project),
        ["pylint --disable=C,R $(git grep -l --untracked '' '*.py') []"]
    );
    project.commit();
    project.sh("rm b.py");
    project.notyet(&["check"]).exits(0);
    project.write("new.py", "print(missing)\n");
    project.notyet(&["check"]).exits(1).prints("missing");
}

#[test]
#[ignore = "needs .ci/runners"]
fn a_cmake_target_that_only_the_tests_need_is_built() {
    let ci = running(&[
        "cmake -B build && cmake --build build",
        "cmake --build ${{ steps.a.outputs.dir }} --target test_data",
        "ctest --test-dir build",
    ]);
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nenable_testing()\n\
                 add_custom_target(test_data COMMAND touch data)\nadd_test(NAME reads COMMAND cat data)\n";
    let project = installed(&[(CI, &ci), ("CMakeLists.txt", lists), (".gitignore", "build\n")]);
    project.notyet(&["init"]).exits(0);
    project.commit();
    project.notyet(&["check"]).exits(0);
}

#[test]
fn automake_gets_the_options_of_the_projects_own_first_configure() {
    let ci = running(&[
        "cd modules/lib && ./configure --enable-static",
        "./configure && make check",
        "./configure --enable-devel",
    ]);
    let files = [(CI, &*ci), ("configure.ac", "AM_INIT_AUTOMAKE"), ("Makefile.am", "TESTS = a\n")];
    let written = checks(&files);
    assert!(written[0].contains("./configure))"), "{written:?}");
}

#[test]
fn a_rake_task_of_another_name_is_followed_unless_it_has_settings() {
    let ci = workflow("env: {TEST_PLUGINS: true}, steps: [{run: bundle exec rake rspec}]");
    let written = |rakefile| {
        let spec = ("spec/a_spec.rb", "ENV['TEST_PLUGINS']\n");
        checks(&[(CI, &ci), ("Gemfile", ""), (".rspec", ""), ("Rakefile", rakefile), spec])
    };
    let followed = ["TEST_PLUGINS=true bundle exec rspec [rspec]"];
    assert_eq!(written("RSpec::Core::RakeTask.new(:rspec)\n"), followed);
    let by_convention = ["bundle exec rspec [rspec]"];
    assert_eq!(
        written("RSpec::Core::RakeTask.new(:rspec) { |t| t.pattern = 'a' }\n"),
        by_convention
    );
}

#[test]
fn a_gemfile_is_kept_unless_it_is_one_of_a_matrix() {
    for (value, kept) in
        [("gemfiles/all", "BUNDLE_GEMFILE=gemfiles/all "), ("${{ matrix.gems }}", "")]
    {
        let ci = workflow(&format!(
            "strategy: {{matrix: {{gems: [a, b]}}}}, env: {{BUNDLE_GEMFILE: '{value}'}}, steps: [{{run: bundle exec rspec}}]"
        ));
        let written = checks(&[(CI, &ci), ("Gemfile", ""), ("spec/a_spec.rb", "")]);
        assert_eq!(written, [format!("{kept}bundle exec rspec [rspec]")]);
    }
}

#[test]
fn a_variable_is_kept_if_the_code_puts_its_name_together() {
    let ci = workflow("env: {APP_SALT: salt, OTHER_SALT: salt}, steps: [{run: pytest}]");
    let code =
        ("app.py", "def setting(name):\n    name = f'APP_{name}'\n    return os.getenv(name)\n");
    assert_eq!(checks(&[(CI, &ci), PYTEST, code]), ["APP_SALT=salt pytest [pytest]"]);
}

#[test]
fn a_lock_file_from_before_the_project_left_poetry_does_not_count() {
    let written = |version: &str| {
        let lock = format!("[metadata]\nlock-version = \"{version}\"\n");
        checks(&[("pyproject.toml", "[project]\nname = 'a'\n"), ("poetry.lock", &lock), PYTEST])
    };
    assert_eq!(written("1.1"), ["python3 -m pytest [pytest]"]);
    assert_eq!(written("2.1"), ["poetry run python -m pytest [pytest]"]);
}

#[test]
fn integration_tests_that_get_keys_run_at_no_stop() {
    let manifest = ("package.json", r#"{"scripts": {"test:integration": "mocha it"}}"#);
    for (name, expected) in [
        ("BUCKET_KEY", "npm run test:integration [mocha] later"),
        ("CODECOV_TOKEN", "npm run test:integration [mocha]"),
    ] {
        let step =
            format!("run: 'npm run test:integration', env: {{{name}: '${{{{ secrets.A }}}}'}}");
        assert_eq!(
            checks(&[(CI, &workflow(&format!("steps: [{{{step}}}]"))), manifest]),
            [expected]
        );
    }
}

#[test]
fn another_repositorys_workflow_is_named_and_a_cargo_alias_stands_in_for_it() {
    let ci = "on: push\njobs:\n  ci: {uses: org/shared/.github/workflows/rust.yml@v1}\n";
    let aliases = (".cargo/config.toml", "[alias]\nlint = 'clippy --all-targets -- -D warnings'\n");
    let project =
        Project::with_files(&[(CI, ci), ("Cargo.toml", "[package]\nname = 'a'\n"), aliases]);
    project
        .notyet(&["init"])
        .exits(0)
        .prints("org/shared/.github/workflows/rust.yml, which is in another");
    let written = checks_in(&project);
    assert!(written.iter().any(|it| it.contains("-- -D warnings")), "{written:?}");
}

#[test]
fn the_types_of_browser_tests_that_ci_never_checks_are_left_out() {
    let manifest = r#"{"devDependencies": {"typescript": "7"}, "scripts": {"test": "jest"}}"#;
    let written = checks(&[
        (CI, &running(&["npm test"])),
        ("package.json", manifest),
        ("e2e/package.json", r#"{"devDependencies": {"typescript": "7"}}"#),
        ("e2e/tsconfig.json", "{}"),
        ("e2e/a.ts", ""),
    ]);
    assert_eq!(written, ["npm test [jest]"]);
}

#[test]
#[ignore = "needs .ci/runners"]
fn phps_settings_are_kept_but_for_those_of_coverage() {
    let ci = running(&["php -d zend.assertions=1 -d pcov.enabled=1 vendor/bin/phpunit tests"]);
    let test = "<?php\nclass ATest extends PHPUnit\\Framework\\TestCase {\n  \
                function testIt() { assert(1 < 2); $this->assertTrue(true); }\n}\n";
    let project = installed(&[
        (CI, &ci),
        ("composer.json", "{}"),
        ("tests/ATest.php", test),
        (".gitignore", "vendor\n"),
    ]);
    project.sh("mkdir -p vendor/bin && ln -s \"$(command -v phpunit)\" vendor/bin/");
    project.notyet(&["init"]).exits(0).never_prints("Warning");
    assert_eq!(
        checks_in(&project),
        ["php -d zend.assertions=1 vendor/bin/phpunit tests [phpunit]"]
    );
    project.commit();
    project.notyet(&["check"]).exits(0);
    project.edit("tests/ATest.php", "1 < 2", "2 < 1");
    project.notyet(&["check"]).exits(1).prints("testIt");
}

#[test]
fn a_coverage_threshold_in_the_settings_is_kept_unless_ci_lifts_it() {
    let settings = ("pyproject.toml", "[tool.coverage.report]\nfail_under = 90\n");
    for (step, expected) in [
        ("pytest --cov=a --cov-report=xml", "pytest --cov=a [pytest]"),
        ("pytest --cov=a --cov-fail-under=0", "pytest [pytest]"),
    ] {
        assert_eq!(checks(&[(CI, &running(&[step])), settings, PYTEST]), [expected]);
    }
}

#[test]
fn what_only_a_coverage_run_of_cargo_understands_is_dropped() {
    let step = "RUSTFLAGS='--cfg coverage_nightly' cargo llvm-cov --branch --fail-under-lines 50 --summary-only";
    let written = checks(&[(CI, &running(&[step])), ("Cargo.toml", "[package]\nname = 'a'\n")]);
    assert_eq!(written, ["cargo test --no-fail-fast [cargo]"]);
}

#[test]
fn a_projects_own_script_counts_if_it_is_a_test_file_or_is_told_to_check() {
    let steps =
        ["python tests/test_data.py", "python tests/test_live.py", "python tools/api.py --check"];
    let written = checks(&[
        (CI, &running(&steps)),
        ("tests/test_data.py", ""),
        ("tests/test_live.py", ""),
        ("tools/api.py", ""),
    ]);
    assert_eq!(written, ["python3 tests/test_data.py []", "python3 tools/api.py --check []"]);
}

#[test]
fn a_cmake_preset_gives_its_options_and_those_that_it_inherits() {
    let presets = r#"{"configurePresets": [
        {"name": "base", "inherits": "ci", "cacheVariables": {"A_CHECKS": true, "A_GUI": "ON"}},
        {"name": "ci", "inherits": ["base"], "cacheVariables": {"A_GUI": {"type": "BOOL", "value": "OFF"}}}]}"#;
    let written = checks(&[
        (CI, &running(&["cmake --preset ci", "ctest --preset ci"])),
        ("CMakePresets.json", presets),
        ("CMakeLists.txt", "option(A_CHECKS \"\")\noption(A_GUI \"\" ON)\n"),
    ]);
    assert!(written[0].contains("build/notyet -DA_CHECKS=ON -DA_GUI=OFF && "), "{written:?}");
}

#[test]
fn a_linter_keeps_its_options_where_ci_runs_only_on_windows() {
    let ci = running(&["cargo test", "cargo clippy -- -D warnings"]).replace("ubuntu", "windows");
    let written = checks(&[(CI, &ci), ("Cargo.toml", "[package]\nname = 'a'\n")]);
    assert_eq!(
        written,
        ["cargo test --no-fail-fast [cargo]", "cargo clippy -- -D warnings [clippy]"]
    );
}

#[test]
fn tests_lose_their_sudo_and_a_script_that_waits_is_none() {
    let ci = running(&["ruby spec/wait_for_db.rb", "sudo go test -race ./..."]);
    let written = checks(&[(CI, &ci), ("go.mod", ""), ("spec/wait_for_db.rb", "")]);
    assert_eq!(written, ["go test -v -race ./... [go]"]);
}

#[test]
fn a_job_that_tests_and_does_more_is_one_that_a_change_must_pass() {
    let other = (".github/workflows/b.yml", &*running(&["pytest unit"]));
    let both = ["pytest api [pytest]", "pytest unit [pytest]"];
    for (job, expected) in
        [("test-and-deploy", &both[..]), ("build-test-publish", &both), ("test-docs", &both[1..])]
    {
        let ci = running(&["pytest api"]).replace("main", job);
        let files = [(CI, &*ci), other, ("api/test_a.py", ""), ("unit/test_a.py", "")];
        assert_eq!(checks(&files), expected, "{job}");
    }
}

#[test]
fn ctests_action_and_a_shells_syntax_check_are_adopted() {
    let ci = workflow("steps: [{uses: threeal/ctest-action@v1}, {run: bash -n a.sh}]");
    let written = checks(&[(CI, &ci), ("CMakeLists.txt", ""), ("a.sh", "sudo reboot\n")]);
    assert!(written[0].ends_with("[ctest]"), "{written:?}");
    assert_eq!(written[1..], ["bash -n a.sh []"]);
}

#[test]
fn uv_gets_the_extra_that_ci_names_with_the_project() {
    let project = "[project.optional-dependencies]\ndev = ['pytest', 'ruff']\ntest = ['pytest']\n";
    let ci = running(&["uv run --with '.[test]' pytest"]);
    let written = checks(&[(CI, &ci), ("pyproject.toml", project), PYTEST]);
    assert_eq!(written, ["uv run --extra test pytest [pytest]"]);
}

#[test]
fn a_search_path_in_the_checkout_is_kept_however_ci_sets_it() {
    for steps in [
        &["export PYTHONPATH=$PYTHONPATH:$(pwd)/src; pytest"][..],
        &[r#"echo "PYTHONPATH=$GITHUB_WORKSPACE/src:$PYTHONPATH" >> $GITHUB_ENV"#, "pytest"],
    ] {
        assert_eq!(checks(&[(CI, &running(steps)), PYTEST]), ["PYTHONPATH=./src pytest [pytest]"]);
    }
}

#[test]
fn a_variable_that_holds_the_tests_back_is_kept_even_beside_services() {
    let code = "import os\n[os.getenv('SKIP_LIVE'), os.getenv('TESTING'), os.getenv('RUN_LIVE')]\n";
    let files = |ci| [(CI, ci), PYTEST, ("conftest.py", code)];
    let job = "env: {SKIP_LIVE: 1, TESTING: 1, RUN_LIVE: 1}, steps: [{run: pytest}]";
    let jobs =
        [job.to_owned(), format!("services: {{redis: {{}}}}, {job}")].map(|it| workflow(&it));
    for ci in &jobs {
        assert_eq!(checks(&files(ci)), ["SKIP_LIVE=1 TESTING=1 pytest [pytest]"]);
    }
    let waiver = workflow("steps: [{run: pytest, env: {DISABLE_DATABASE_ENVIRONMENT_CHECK: 1}}]");
    assert_eq!(checks(&files(&waiver)), ["pytest [pytest]"]);
    let off = workflow("env: {RUN_LIVE: 0}, steps: [{run: pytest}]");
    assert_eq!(checks(&files(&off)), ["RUN_LIVE=0 pytest [pytest]"]);
}

#[test]
fn pipenv_starts_only_what_it_installs() {
    let ci = running(&["pytest", "flake8 a.py"]);
    let files = [(CI, &*ci), PYTEST, ("a.py", ""), ("Pipfile", "[dev-packages]\npytest = '*'\n")];
    assert_eq!(checks(&files), ["pipenv run pytest [pytest]", "flake8 a.py [flake8]"]);
}
